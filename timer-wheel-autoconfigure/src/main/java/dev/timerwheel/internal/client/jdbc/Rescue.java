package dev.timerwheel.internal.client.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.TimerHandle;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Gets a caller out of the driver after its deadline. Thread-safe.
 *
 * <p>A driver ignores a cancel that comes just before its statement starts, or between the parts of a batch, so the
 * cancel is repeated until the call ends. If the call or a cancel outlasts the grace, the connection is aborted.
 */
final class Rescue {

    private static final Log LOG = LogFactory.getLog(Rescue.class);

    private static final long FIRST_PAUSE_MILLIS = 20;
    private static final long LONGEST_PAUSE_MILLIS = 160;

    /** The SQL states of a cancelled statement: the standard's, then those of SQL Server, MySQL and Oracle. */
    private static final Set<String> CANCELLED = Set.of("57014", "HY008", "70100", "72000");

    private final Exchange exchange;
    private final Rule rule;
    private final @Nullable Statement statement;
    private final Connection connection;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();

    private volatile @Nullable TimerHandle alarm;

    // Guarded by the lock.
    private boolean over;
    private boolean cancelling;
    private boolean unacknowledged;
    private @Nullable Exception cancelFailure;

    Rescue(Exchange exchange, Rule rule, @Nullable Statement statement) {
        this.rule = rule;
        this.statement = statement;
        this.exchange = exchange;
        this.connection = exchange.watch.connection;
    }

    void start() {
        Rescuers rescuers = exchange.watch.rescuers;
        try {
            if (rule.cancels()) {
                rescuers.cancels.execute(this::cancelUntilEnded);
            }
            Duration grace = rescuers.graceLeft(rule, exchange.deadline);
            if (grace != null) {
                alarm = rescuers.aborts.schedule(grace, this::abort);
            }
        } catch (RejectedExecutionException e) {
            LOG.debug("The application is closing or the wheel is full, so this call has no grace", e);
        }
    }

    /** See {@link Exchange#end}. */
    boolean end(@Nullable SQLException failure) {
        TimerHandle armed = alarm;
        lock.lock();
        try {
            // The cancel could otherwise hit the rollback, or the next statement.
            while (cancelling && !over && armed != null) {
                changed.awaitUninterruptibly();
            }
            over = true;
            changed.signalAll();
            return !cancelling && (!unacknowledged || usedUpTheCancel(failure));
        } finally {
            lock.unlock();
            if (armed != null) {
                armed.cancel();
            }
        }
    }

    private void cancelUntilEnded() {
        // Most results are in memory and close at once, which is not worth a cancel.
        long pauseMillis = rule == Rule.DISCARD ? FIRST_PAUSE_MILLIS : 0;
        try {
            while (awaitTurn(pauseMillis)) {
                cancel();
                pauseMillis = Math.min(Math.max(2 * pauseMillis, FIRST_PAUSE_MILLIS), LONGEST_PAUSE_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean awaitTurn(long pauseMillis) throws InterruptedException {
        lock.lock();
        try {
            long nanos = MILLISECONDS.toNanos(pauseMillis);
            while (nanos > 0 && !over) {
                nanos = changed.awaitNanos(nanos);
            }
            cancelling = !over && exchange.isInDriver();
            return cancelling;
        } finally {
            lock.unlock();
        }
    }

    private void cancel() {
        boolean acknowledged = false;
        Exception failure = null;
        try {
            acknowledged = Drivers.cancel(connection, statement, rule);
        } catch (SQLException | RuntimeException e) {
            // The next attempt may work, as when the server has had no connection to spare.
            LOG.debug("Could not cancel a statement", e);
            failure = e;
        } finally {
            noteCancel(acknowledged, failure);
        }
    }

    private void noteCancel(boolean acknowledged, @Nullable Exception failure) {
        lock.lock();
        try {
            cancelling = false;
            unacknowledged |= !acknowledged;
            cancelFailure = failure;
            changed.signalAll();
        } finally {
            lock.unlock();
        }
    }

    private void abort() {
        Exception cause;
        lock.lock();
        try {
            if (over || !(cancelling || exchange.isInDriver())) {
                return;
            }
            over = true;
            cause = cancelFailure;
            exchange.watch.noteAborted();
            changed.signalAll();
        } finally {
            lock.unlock();
        }
        LOG.warn(
                rule == Rule.COMMIT
                        ? "A commit has outlasted its deadline and timer-wheel.jdbc.commit-grace. Aborting its"
                                + " connection; the transaction may or may not have committed"
                        : "A call to the database has outlasted its deadline and timer-wheel.jdbc.grace. Aborting its"
                                + " connection; the server may still be working on it",
                cause);
        try {
            Eviction.mark(connection);
            Drivers.abort(connection);
        } catch (SQLException | RuntimeException e) {
            if (!isClosed()) {
                LOG.warn("Could not abort a connection", e);
            }
        }
    }

    private boolean isClosed() {
        try {
            return connection.isClosed();
        } catch (SQLException cannotTell) {
            return false;
        }
    }

    /** A batch proves nothing: some drivers go on to its next part, which draws another cancel. */
    private boolean usedUpTheCancel(@Nullable SQLException failure) {
        return failure != null
                && rule != Rule.AUTO_COMMITTED_BATCH
                && !(failure instanceof BatchUpdateException)
                && failure.getSQLState() != null
                && CANCELLED.contains(failure.getSQLState());
    }
}
