package dev.timerwheel;

import dev.timerwheel.internal.guard.Provenance;
import dev.timerwheel.internal.guard.Timeouts;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Lets the floor below make and recognise a {@link WheelTimeoutException}. */
enum TimeoutFactory implements Timeouts {
    INSTANCE;

    @Override
    public RuntimeException create(
            String name, Duration limit, Duration elapsed, @Nullable Throwable cause, Provenance provenance) {
        return new WheelTimeoutException(name, limit, elapsed, cause, provenance);
    }

    @Override
    public @Nullable Provenance provenanceOf(Throwable failure) {
        return failure instanceof WheelTimeoutException timeout ? timeout.provenance : null;
    }
}
