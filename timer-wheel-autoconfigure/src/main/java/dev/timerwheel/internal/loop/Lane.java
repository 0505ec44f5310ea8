package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.Executor;

/** A context, one of its wheels and an executor: all that many timers share, behind one reference in each. */
public final class Lane {

    final WheelContext context;
    final Wheel wheel;
    final Executor executor;

    Lane(WheelContext context, Wheel wheel, Executor executor) {
        this.context = context;
        this.wheel = wheel;
        this.executor = executor;
    }

    long firingTick(long nowNanos, long delayNanos) {
        return wheel.firingTick(Nanos.floorTick(nowNanos), Nanos.deadlineTick(nowNanos, delayNanos));
    }
}
