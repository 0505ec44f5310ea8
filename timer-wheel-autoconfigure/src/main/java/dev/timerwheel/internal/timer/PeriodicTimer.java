package dev.timerwheel.internal.timer;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Timer;
import dev.timerwheel.internal.loop.Waiter;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** A repeating task. It is out of the wheel from each firing until that run ends, so it cannot overlap itself. */
public final class PeriodicTimer extends Timer implements TimerHandle, Waiter {

    private final long periodNanos;
    private final boolean fixedRate;

    // Guarded by this object's monitor.
    private @Nullable Runnable work; // null once cancelled
    private long nextNanos;
    private boolean resetDuringRun;

    public PeriodicTimer(Lane lane, long periodNanos, boolean fixedRate, Runnable work) {
        super(lane);
        this.periodNanos = periodNanos;
        this.fixedRate = fixedRate;
        this.work = work;
    }

    public synchronized PeriodicTimer start(long delayNanos) {
        long nowNanos = nowNanos();
        nextNanos = Nanos.add(nowNanos, delayNanos);
        arm(nowNanos, delayNanos);
        return this;
    }

    @Override
    public void run() {
        try {
            Runnable current = begin();
            if (current != null) {
                current.run();
            }
        } finally {
            scheduleNext();
        }
    }

    @Override
    public void fail(Throwable cause) {
        if (cause instanceof CancellationException) {
            cancel();
        } else {
            begin();
            scheduleNext();
        }
    }

    @Override
    public synchronized boolean reset(Duration delay) {
        long delayNanos = Nanos.of(Objects.requireNonNull(delay, "delay"));
        if (isCancelled()) {
            return false;
        }
        long nowNanos = nowNanos();
        nextNanos = Nanos.add(nowNanos, delayNanos);
        resetDuringRun = !moveIfPending(nowNanos, delayNanos);
        return true;
    }

    @Override
    public boolean elapse() {
        return Deadline.detached(this::fireNow);
    }

    @Override
    public synchronized boolean cancel() {
        boolean live = !isCancelled();
        work = null;
        disarm();
        return live;
    }

    @Override
    public boolean isElapsed() {
        return false;
    }

    @Override
    public boolean isCancelled() {
        return isDisarmedOrClosed() || isEngineClosed();
    }

    @Override
    public void close() {
        cancel();
    }

    private synchronized @Nullable Runnable begin() {
        long lateNanos = nowNanos() - nextNanos;
        if (fixedRate && !resetDuringRun && lateNanos >= 0) {
            // This run stands for every point of the grid that has passed.
            nextNanos = Nanos.add(nextNanos + (lateNanos - lateNanos % periodNanos), periodNanos);
        }
        return work;
    }

    private synchronized void scheduleNext() {
        long nowNanos = nowNanos();
        if (!fixedRate && !resetDuringRun) {
            nextNanos = Nanos.add(nowNanos, periodNanos);
        }
        resetDuringRun = false;
        boolean armed = false;
        try {
            armed = rearm(nowNanos, nextNanos - nowNanos);
        } finally {
            // Also if memory ran out, so that the handle does not promise a run that will never come.
            if (!armed) {
                cancel();
            }
        }
    }
}
