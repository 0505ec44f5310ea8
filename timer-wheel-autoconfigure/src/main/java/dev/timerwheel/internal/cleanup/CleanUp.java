package dev.timerwheel.internal.cleanup;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import org.jspecify.annotations.Nullable;

/** Runs work that no deadline may refuse or interrupt. */
final class CleanUp {

    private CleanUp() {}

    static <T extends @Nullable Object, E extends Exception> T run(TimedCall<T, E> work) throws E {
        if (Deadline.current().isEmpty()) {
            return work.call();
        }
        return Deadline.detached(() -> {
            // Detaching takes back the deadline's own interrupt, but not one that the body has raised again.
            boolean interrupted = Thread.interrupted();
            try {
                return work.call();
            } finally {
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        });
    }
}
