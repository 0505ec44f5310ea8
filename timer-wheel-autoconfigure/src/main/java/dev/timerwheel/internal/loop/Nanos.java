package dev.timerwheel.internal.loop;

import java.time.Duration;

/** Arithmetic on nanoseconds that saturates at 292 years, which stands for never. */
public final class Nanos {

    static final long PER_TICK = 1_000_000;

    private static final long PER_SECOND = 1_000_000_000;
    private static final long MAX_SECONDS = Long.MAX_VALUE / PER_SECOND;

    private Nanos() {}

    /** Converts a duration; a negative one becomes zero. */
    public static long of(Duration duration) {
        long seconds = duration.getSeconds();
        if (seconds < 0) {
            return 0;
        }
        return seconds >= MAX_SECONDS ? Long.MAX_VALUE : seconds * PER_SECOND + duration.getNano();
    }

    /** Adds two amounts that are not negative. */
    public static long add(long nanos, long moreNanos) {
        long sum = nanos + moreNanos;
        return sum < 0 ? Long.MAX_VALUE : sum;
    }

    /** Returns the last tick that has begun at this time. */
    static long floorTick(long nanos) {
        return nanos / PER_TICK;
    }

    /** Returns the first tick by which the delay has passed, or the current tick if there is no delay. */
    static long deadlineTick(long nowNanos, long delayNanos) {
        return delayNanos <= 0 ? floorTick(nowNanos) : (add(nowNanos, delayNanos) - 1) / PER_TICK + 1;
    }

    static long ofTick(long tick) {
        return tick > Long.MAX_VALUE / PER_TICK ? Long.MAX_VALUE : tick * PER_TICK;
    }
}
