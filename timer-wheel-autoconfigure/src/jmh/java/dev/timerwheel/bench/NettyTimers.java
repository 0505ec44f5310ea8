package dev.timerwheel.bench;

import io.netty.util.HashedWheelTimer;
import io.netty.util.Timeout;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Netty's {@code HashedWheelTimer} at its finest tick. It runs callbacks on its own thread. */
final class NettyTimers implements Timers {

    /** Each lap visits every timer, so the default of 512 would have it walk the idle ones twice a second. */
    private static final int BUCKETS = 65_536;

    private final HashedWheelTimer timer;

    NettyTimers(ThreadFactory threads) {
        timer = new HashedWheelTimer(threads, 1, TimeUnit.MILLISECONDS, BUCKETS, false);
    }

    @Override
    public Object arm(Delay delay, Task task) {
        return timer.newTimeout(task, delay.millis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void cancel(Object handle) {
        ((Timeout) handle).cancel();
    }
}
