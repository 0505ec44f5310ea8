package dev.timerwheel.internal.endpoint;

import java.time.Duration;

/** Lets something happen a few times in a row, and from then on once in each interval. Thread-safe. */
final class Allowance {

    private final long intervalNanos;
    private final long burstNanos;

    private long paidOffNanos; // when all that was taken will have been earned again; guarded by the monitor

    Allowance(int burst, Duration interval) {
        this.intervalNanos = interval.toNanos();
        this.burstNanos = burst * intervalNanos;
    }

    /** Takes one from this allowance and from one that it shares with others, or else from neither. */
    synchronized boolean take(long nowNanos, Allowance shared) {
        return has(nowNanos) && shared.take(nowNanos) && take(nowNanos);
    }

    private synchronized boolean take(long nowNanos) {
        if (!has(nowNanos)) {
            return false;
        }
        paidOffNanos = Math.max(paidOffNanos, nowNanos) + intervalNanos;
        return true;
    }

    private boolean has(long nowNanos) {
        return paidOffNanos + intervalNanos - nowNanos <= burstNanos;
    }
}
