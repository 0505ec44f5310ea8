package dev.timerwheel.aspect;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * The one timer that watches the gaps of a stream. Its owner makes all calls under one lock. A pause leaves the timer
 * alone, and a firing may be overtaken by an element, so the owner confirms each firing with {@link #timeout}.
 */
final class IdleWatch {

    private final TimedMethod method;
    private final Duration limit;
    private final TimerHandle timer;

    private boolean waiting;
    private long sinceNanos;

    IdleWatch(TimedMethod method, Duration limit, Runnable fired) {
        this.method = method;
        this.limit = limit;
        this.timer = method.expiryTimers().schedule(ChronoUnit.FOREVER.getDuration(), fired);
    }

    /** Starts a gap, unless one is running. */
    void resume() {
        if (!waiting) {
            waiting = true;
            sinceNanos = method.nowNanos();
            timer.reset(limit);
        }
    }

    void pause() {
        waiting = false;
    }

    void close() {
        waiting = false;
        timer.cancel();
    }

    /** Returns the exception if the present gap has reached the limit. */
    @Nullable
    WheelTimeoutException timeout() {
        Duration gap = Duration.ofNanos(method.nowNanos() - sinceNanos);
        return waiting && gap.compareTo(limit) >= 0
                ? new WheelTimeoutException(method.limits.name(), limit, gap, null)
                : null;
    }
}
