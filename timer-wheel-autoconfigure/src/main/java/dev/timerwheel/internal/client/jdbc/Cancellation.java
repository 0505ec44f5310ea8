package dev.timerwheel.internal.client.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Cancels what a connection is running at its deadline. Thread-safe.
 *
 * <p>A driver ignores a cancel that comes just before its statement starts, or between the parts of a batch, so the
 * cancel is repeated until the operation ends.
 */
final class Cancellation {

    private static final long FIRST_PAUSE_MILLIS = 20;
    private static final long LONGEST_PAUSE_MILLIS = 160;

    /** The SQL states of a cancelled statement: the standard's, then those of SQL Server, MySQL and Oracle. */
    private static final Set<String> CANCELLED = Set.of("57014", "HY008", "70100", "72000");

    private final ConnectionWatch watch;
    private final ConnectionWait operation;
    private final Rule rule;
    private final @Nullable Statement statement;
    private final long endNanos;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();

    // Guarded by the lock.
    private boolean over;
    private boolean sending;

    // Written by the thread that cancels.
    private volatile boolean unacknowledged;
    private volatile @Nullable Throwable failure;

    /** @param sending whether the first cancel is due even if the caller has left the driver by then */
    Cancellation(
            ConnectionWatch watch,
            ConnectionWait operation,
            Rule rule,
            @Nullable Statement statement,
            boolean sending) {
        this.watch = watch;
        this.operation = operation;
        this.rule = rule;
        this.statement = statement;
        this.sending = sending;
        this.endNanos = System.nanoTime() + watch.graces.grace.toNanos();
    }

    /** Blocks until there is nothing more to cancel. */
    void repeat() {
        // Most results are in memory and close at once, which is not worth a cancel.
        long pauseMillis = rule == Rule.DISCARD ? FIRST_PAUSE_MILLIS : 0;
        for (int attempt = 0; awaitTurn(pauseMillis); attempt++) {
            send(attempt);
            pauseMillis = Math.min(Math.max(2 * pauseMillis, FIRST_PAUSE_MILLIS), LONGEST_PAUSE_MILLIS);
        }
    }

    /** Returns why the latest cancel failed, if it did. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Sends no further cancel. */
    void giveUp() {
        lock.lock();
        try {
            over = true;
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /**
     * Waits for a cancel that is being sent, but no longer than the grace. If one may still arrive, the connection serves
     * nobody else.
     *
     * @param thrown what the driver threw
     */
    void finish(@Nullable SQLException thrown) {
        giveUp();
        if (!awaitSent(endNanos - System.nanoTime())) {
            watch.abort(rule, failure);
        }
        if (unacknowledged && !usedUpTheCancel(thrown)) {
            watch.discard();
        }
    }

    /** Waits for the cancel that is being sent, and heeds no interrupt. Returns false if it still is. */
    boolean awaitSent(long nanos) {
        long untilNanos = System.nanoTime() + nanos;
        boolean interrupted = false;
        lock.lock();
        try {
            while (sending && !watch.isAborted() && untilNanos - System.nanoTime() > 0) {
                interrupted |= !pause(untilNanos - System.nanoTime());
            }
            return !sending;
        } finally {
            lock.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean awaitTurn(long pauseMillis) {
        lock.lock();
        try {
            for (long millis = pauseMillis; !sending && !over; millis = LONGEST_PAUSE_MILLIS) {
                over |= millis > 0 && !pause(MILLISECONDS.toNanos(millis));
                sending = !over && !watch.isAborted() && operation.needsStopping();
                if (!operation.coversDriverObjects() || endNanos - System.nanoTime() < 0) {
                    break;
                }
            }
            return sending;
        } finally {
            lock.unlock();
        }
    }

    /** Returns false if the thread was interrupted. */
    @SuppressWarnings("WaitNotInLoop") // its callers loop
    private boolean pause(long nanos) {
        try {
            changed.awaitNanos(nanos);
            return true;
        } catch (InterruptedException e) {
            return false;
        }
    }

    private void send(int attempt) {
        boolean acknowledged = false;
        try {
            if (Drivers.isQueuedInPooler(watch.connection, attempt)) {
                watch.abort(rule, null);
            } else {
                acknowledged = Drivers.cancel(watch.connection, statement, watch.runsAutoCommittedBatch());
            }
            failure = null;
        } catch (SQLException | RuntimeException | LinkageError e) {
            // The next attempt may work, as when the server has had no connection to spare.
            LogFactory.getLog(Cancellation.class).debug("Could not cancel a statement", e);
            failure = e;
        } finally {
            noteSent(acknowledged);
        }
    }

    private void noteSent(boolean acknowledged) {
        lock.lock();
        try {
            sending = false;
            if (!acknowledged) {
                unacknowledged = true;
            }
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    /** A batch proves nothing: some drivers go on to its next part, which draws another cancel. */
    private boolean usedUpTheCancel(@Nullable SQLException thrown) {
        return thrown != null
                && rule != Rule.BATCH
                && !(thrown instanceof BatchUpdateException)
                && thrown.getSQLState() != null
                && CANCELLED.contains(thrown.getSQLState());
    }
}
