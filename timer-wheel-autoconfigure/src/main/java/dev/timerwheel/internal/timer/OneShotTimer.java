package dev.timerwheel.internal.timer;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Timer;
import java.time.Duration;
import java.util.Objects;

/** A timer that fires once for each arming. It adds no field: this is the object that there are millions of. */
public final class OneShotTimer extends Timer implements TimerHandle {

    private OneShotTimer(Lane lane, Runnable task) {
        super(lane, task);
    }

    public static OneShotTimer start(Route route, long delayNanos, Runnable task) {
        // In this order the processor overlaps the most work with reading the clock.
        Lane lane = route.lane();
        long nowNanos = route.nowNanos(lane, delayNanos);
        OneShotTimer timer = new OneShotTimer(lane, task);
        lane.arm(timer, nowNanos, delayNanos);
        return timer;
    }

    @Override
    public boolean reset(Duration delay) {
        long delayNanos = Nanos.of(Objects.requireNonNull(delay, "delay"));
        return rearm(nowNanos(delayNanos), delayNanos);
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
