package dev.timerwheel.internal.scheduling;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.function.LongSupplier;

/** A fixed rate or a fixed delay, in monotonic time. As with Spring's own schedulers, a fixed rate catches up. */
final class IntervalSchedule implements JobSchedule {

    private final LongSupplier nowNanos;
    private final Duration interval;
    private final boolean fixedRate;

    private volatile long dueNanos; // written by the run that has just ended

    IntervalSchedule(LongSupplier nowNanos, Duration initialDelay, Duration interval, boolean fixedRate) {
        this.nowNanos = nowNanos;
        this.interval = interval;
        this.fixedRate = fixedRate;
        this.dueNanos = plus(nowNanos.getAsLong(), initialDelay);
    }

    @Override
    public Duration untilDue() {
        return Duration.ofNanos(dueNanos - nowNanos.getAsLong());
    }

    @Override
    public boolean advance() {
        long fromNanos = fixedRate ? dueNanos : nowNanos.getAsLong();
        dueNanos = plus(fromNanos, interval);
        return true;
    }

    private static long plus(long nanos, Duration amount) {
        return nanos + Math.min(Math.max(0, NANOSECONDS.convert(amount)), Long.MAX_VALUE - nanos);
    }
}
