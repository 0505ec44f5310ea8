package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What is in force for one method, once properties have overridden its annotation.
 *
 * @param total null if the limit is lifted, or if a stream has only an idle limit
 * @param origin where {@code total} comes from: {@code annotation} or {@code property}
 * @param describedMode the mode and, if a property sets it, that property, for messages
 */
record Limits(
        String name,
        @Nullable Duration total,
        @Nullable Duration idle,
        TimeoutMode mode,
        String origin,
        String describedMode) {

    Limits withTotal(Duration other) {
        return new Limits(name, other, idle, mode, origin, describedMode);
    }

    Policy policy() {
        return new Policy(total, idle, mode, origin, false);
    }
}
