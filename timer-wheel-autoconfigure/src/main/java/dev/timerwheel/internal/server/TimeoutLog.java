package dev.timerwheel.internal.server;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Logs one kind of answer, with the name that the client is not told. An outage must not flood the log. Thread-safe. */
final class TimeoutLog {

    private static final Log LOG = LogFactory.getLog(TimeoutLog.class);
    private static final long GAP_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final String action;
    private final LongSupplier nowNanos;

    // Guarded by this object's monitor.
    private long nextLineNanos = Long.MIN_VALUE;
    private long unlogged;

    TimeoutLog(String action, LongSupplier nowNanos) {
        this.action = action;
        this.nowNanos = nowNanos;
    }

    void report(Throwable timeout) {
        long skipped = takeTurn();
        if (skipped >= 0) {
            LOG.warn(action + timeout.getMessage() + (skipped == 0 ? "" : " (" + skipped + " more were not logged)"));
        }
        LOG.debug(action, timeout);
    }

    /** Returns how many have gone unlogged since the last line, or -1 if this one does too. */
    private synchronized long takeTurn() {
        long now = nowNanos.getAsLong();
        if (now < nextLineNanos) {
            unlogged++;
            return -1;
        }
        nextLineNanos = now + GAP_NANOS;
        long skipped = unlogged;
        unlogged = 0;
        return skipped;
    }
}
