package dev.timerwheel.internal.client.feign;

import dev.timerwheel.Deadline;

/**
 * Interrupts this thread at the deadline, in every mode, for a back-off that nothing else ends. Closing it takes the
 * interrupt back, so the application's code never sees it.
 */
final class Wakeup implements AutoCloseable {

    private final Deadline.Registration hook;
    private volatile boolean given;

    Wakeup(Deadline deadline) {
        Thread sleeper = Thread.currentThread();
        this.hook = deadline.onExpiry(() -> {
            // An interrupt that is there already is another's, and not ours to take back.
            if (!sleeper.isInterrupted()) {
                given = true;
                sleeper.interrupt();
            }
        });
    }

    @Override
    public void close() {
        hook.close();
        if (given) {
            // An interrupt that the call's own mode asks for comes back when the hold ends.
            Deadline.Registration hold = Deadline.holdInterrupt();
            try (hold) {
                Thread.interrupted();
            }
        }
    }
}
