package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.Executor;

/** A context, one of its wheels and an executor: all that many timers share, behind one reference in each. */
public final class Lane {

    final WheelContext context;
    final Wheel wheel;
    final Executor executor;

    // Copies of the engine's. Reading the clock waits for every load before it, so the way there must be short.
    private final TimeSource time;
    private final long originNanos;

    Lane(WheelContext context, Wheel wheel, Executor executor) {
        this.context = context;
        this.wheel = wheel;
        this.executor = executor;
        this.time = context.engine.time;
        this.originNanos = context.engine.originNanos;
    }

    long nowNanos() {
        return time.nanoTime() - originNanos;
    }

    long firingTick(long nowNanos, long delayNanos) {
        return wheel.firingTick(Nanos.floorTick(nowNanos), Nanos.deadlineTick(nowNanos, delayNanos));
    }
}
