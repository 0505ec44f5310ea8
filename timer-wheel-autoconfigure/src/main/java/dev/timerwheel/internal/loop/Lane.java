package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.CoarseWheel;
import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** A context, one of its wheels and an executor: all that many timers share, behind one reference in each. */
public final class Lane {

    final WheelContext context;
    final Wheel wheel;
    final Executor executor;

    private final boolean coarse;

    Lane(WheelContext context, Wheel wheel, Executor executor) {
        this.context = context;
        this.wheel = wheel;
        this.executor = executor;
        this.coarse = wheel instanceof CoarseWheel;
    }

    /**
     * Arms a new timer of this lane.
     *
     * @throws RejectedExecutionException if the context is full or closed
     */
    public void arm(Timer timer, long nowNanos, long delayNanos) {
        if (!context.add(timer, this, nowNanos, delayNanos)) {
            throw context.refuseClosed();
        }
    }

    /** See {@link Engine#nowNanos}. */
    public long nowNanos() {
        return context.engine.nowNanos();
    }

    long firingTick(long nowNanos, long delayNanos) {
        long deadlineTick = Nanos.deadlineTick(nowNanos, delayNanos);
        return coarse ? wheel.firingTick(Nanos.floorTick(nowNanos), deadlineTick) : deadlineTick;
    }
}
