package dev.timerwheel.internal.guard;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Makes the exception for a call that ran out of time. Its class belongs to the API, a floor above. */
public interface Timeouts {

    RuntimeException create(
            String name, Duration limit, Duration elapsed, @Nullable Throwable cause, Provenance provenance);

    /** Returns null unless this very exception is one that {@link #create} has made. */
    @Nullable
    Provenance provenanceOf(Throwable failure);
}
