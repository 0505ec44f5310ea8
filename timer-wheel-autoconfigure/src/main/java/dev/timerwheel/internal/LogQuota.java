package dev.timerwheel.internal;

import java.time.Duration;

/** Allows so many log lines in each period and counts the rest, so that an outage does not flood the log. Thread-safe. */
public final class LogQuota {

    private final int linesPerPeriod;
    private final long periodNanos;

    // Guarded by this object's monitor.
    private long periodEndNanos = Long.MIN_VALUE;
    private long linesInPeriod;

    public LogQuota(int linesPerPeriod, Duration period) {
        this.linesPerPeriod = linesPerPeriod;
        this.periodNanos = period.toNanos();
    }

    /** Returns -1 if this line is to be left out, and otherwise how many were left out since the last that was not. */
    public synchronized long admit(long nowNanos) {
        if (nowNanos < periodEndNanos) {
            return ++linesInPeriod <= linesPerPeriod ? 0 : -1;
        }
        long leftOut = Math.max(0, linesInPeriod - linesPerPeriod);
        periodEndNanos = nowNanos + periodNanos;
        linesInPeriod = 1;
        return leftOut;
    }
}
