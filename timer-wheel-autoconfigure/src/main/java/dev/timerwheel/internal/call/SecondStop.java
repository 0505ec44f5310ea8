package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Timer;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** What stops a wait that has outlasted its deadline and a grace. Thread-safe. */
final class SecondStop {

    final long graceNanos;
    private final AutoCloseable stop;

    // Guarded by this object's monitor.
    private @Nullable GraceTimer timer;
    private boolean withdrawn;

    SecondStop(long graceNanos, AutoCloseable stop) {
        this.graceNanos = graceNanos;
        this.stop = stop;
    }

    synchronized void arm(Route route, long delayNanos) {
        try {
            timer = withdrawn ? null : new GraceTimer(route, delayNanos, this::fire);
        } catch (RejectedExecutionException ignored) {
            // The application is closing or the wheel is full, so the first stop has to do.
        }
    }

    synchronized void withdraw() {
        withdrawn = true;
        if (timer != null) {
            timer.cancel();
        }
    }

    private void fire() {
        synchronized (this) {
            if (withdrawn) {
                return;
            }
        }
        ClientWait.run(stop);
    }

    private static final class GraceTimer extends Timer {

        GraceTimer(Route route, long delayNanos, Runnable task) {
            super(route.lane(), task);
            arm(nowNanos(), delayNanos);
        }

        void cancel() {
            disarm();
        }
    }
}
