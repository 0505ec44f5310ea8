package dev.timerwheel.internal.observe;

import java.time.Duration;

/** Lets something happen a few times in a row, and from then on once in each interval. Thread-safe. */
final class TokenBucket {

    private final long intervalNanos;
    private final long burstNanos;

    private long fullAtNanos; // when the bucket will be full again; guarded by the monitor

    TokenBucket(int burst, Duration interval) {
        this.intervalNanos = interval.toNanos();
        this.burstNanos = burst * intervalNanos;
    }

    /** Takes a token from this bucket and from one that it shares with others, or else from neither. */
    synchronized boolean tryAcquire(long nowNanos, TokenBucket shared) {
        return hasToken(nowNanos) && shared.tryAcquire(nowNanos) && tryAcquire(nowNanos);
    }

    private synchronized boolean tryAcquire(long nowNanos) {
        if (!hasToken(nowNanos)) {
            return false;
        }
        fullAtNanos = Math.max(fullAtNanos, nowNanos) + intervalNanos;
        return true;
    }

    private boolean hasToken(long nowNanos) {
        return fullAtNanos + intervalNanos - nowNanos <= burstNanos;
    }
}
