package dev.timerwheel;

import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Timer;
import java.time.Duration;
import java.util.Objects;

/** A timer that fires once for each arming. It adds no field: this is the object that there are millions of. */
final class OneShotTimer extends Timer implements TimerHandle {

    OneShotTimer(Lane lane) {
        super(lane);
    }

    OneShotTimer start(long delayNanos, Runnable task) {
        arm(task, nowNanos(), delayNanos);
        return this;
    }

    @Override
    public boolean reset(Duration delay) {
        return rearm(nowNanos(), Nanos.of(Objects.requireNonNull(delay, "delay")));
    }

    @Override
    public boolean elapse() {
        // The executor may run the task on this thread, where it must not inherit a deadline.
        return Deadline.detached(this::fireNow);
    }

    @Override
    public boolean cancel() {
        return disarm();
    }

    @Override
    public boolean isElapsed() {
        return hasFired();
    }

    @Override
    public boolean isCancelled() {
        return isDisarmedOrClosed();
    }

    @Override
    public void close() {
        disarm();
    }
}
