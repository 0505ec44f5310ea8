package dev.timerwheel.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.springframework.util.ClassUtils;

/**
 * One call into the driver that runs a statement or fetches rows, and its cancellation at the deadline.
 *
 * <p>A driver ignores a cancel that comes just before its statement starts, or between the parts of a batch, so the
 * cancel is repeated until the call ends. If that takes too long, the connection is aborted.
 */
final class Execution {

    private static final Log LOG = LogFactory.getLog(Execution.class);

    private static final long FIRST_PAUSE_MILLIS = 20;
    private static final long LONGEST_PAUSE_MILLIS = 160;
    private static final long ABORT_AFTER_MILLIS = 2000;

    /** The SQL states of a cancelled statement: the standard's, then those of SQL Server, MySQL and Oracle. */
    private static final Set<String> CANCELLED = Set.of("57014", "HY008", "70100", "72000");

    private static final boolean POSTGRES_PRESENT =
            ClassUtils.isPresent("org.postgresql.PGConnection", Execution.class.getClassLoader());

    private final Thread caller = Thread.currentThread();
    private final CountDownLatch ended = new CountDownLatch(1);
    private final Statement statement;
    private final Connection connection;
    private final Executor cancelExecutor;
    private final Deadline.Registration hook;

    // Written by the hook and its cancelling thread; read by the caller once it has waited for the hook.
    private volatile boolean unacknowledged;
    private volatile boolean gaveUp;

    private Execution(Deadline scope, Statement statement, Executor cancelExecutor) throws SQLException {
        this.statement = statement;
        // Asked for now: some drivers lock this method while the statement runs.
        this.connection = statement.getConnection();
        this.cancelExecutor = cancelExecutor;
        this.hook = scope.onExpiry(this::stop);
    }

    /** Follow it on the same thread with the driver's call, and then {@link #end}. */
    static Execution begin(Deadline scope, Statement statement, Executor cancelExecutor) throws SQLException {
        Execution execution = new Execution(scope, statement, cancelExecutor);
        try {
            // After the hook is in place, so that an expiry either is seen here or runs the hook.
            refuseIfExpired(scope);
        } catch (SQLException e) {
            execution.end(e);
            throw e;
        }
        return execution;
    }

    /** Throws an SQLException, as a driver would, so that code which rolls back on those does. */
    static void refuseIfExpired(@Nullable Deadline scope) throws SQLTimeoutException {
        try {
            if (scope != null) {
                scope.check();
            }
        } catch (WheelTimeoutException timeout) {
            throw new SQLTimeoutException("The deadline has passed", "HYT00", timeout);
        }
    }

    Connection connection() {
        return connection;
    }

    /**
     * Waits for a cancel that is being sent.
     *
     * @param failure what the driver threw
     * @return whether no cancel can arrive later, so that the connection may serve someone else
     */
    boolean end(@Nullable Throwable failure) {
        ended.countDown();
        hook.close();
        return !gaveUp && (!unacknowledged || usedUpTheCancel(failure));
    }

    private void stop() throws InterruptedException, SQLException {
        // On the caller's own thread the statement has not begun, and is about to be refused.
        if (Thread.currentThread() == caller) {
            return;
        }
        // Stays set unless cancelling is seen to finish. That gets its own thread, as it hangs when the network does.
        gaveUp = true;
        CountDownLatch finished = new CountDownLatch(1);
        cancelExecutor.execute(() -> cancelUntilEnded(finished));
        if (finished.await(ABORT_AFTER_MILLIS, MILLISECONDS)) {
            gaveUp = false;
        } else {
            LOG.warn("A statement could not be cancelled within " + ABORT_AFTER_MILLIS
                    + " ms of its deadline. Aborting its connection; the server may still be running it");
            connection.abort(Runnable::run);
        }
    }

    private void cancelUntilEnded(CountDownLatch finished) {
        try {
            long pauseMillis = 0;
            while (!ended.await(pauseMillis, MILLISECONDS)) {
                cancel();
                pauseMillis = Math.min(Math.max(2 * pauseMillis, FIRST_PAUSE_MILLIS), LONGEST_PAUSE_MILLIS);
            }
            finished.countDown();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (SQLException | RuntimeException e) {
            LOG.warn("Could not cancel a statement at its deadline", e);
        }
    }

    private void cancel() throws SQLException {
        if (POSTGRES_PRESENT && connection.isWrapperFor(PGConnection.class)) {
            // Its Statement.cancel acts only once for each execution, and not at all while a cursor fetches.
            // This one always does, and returns when the server has taken the request.
            connection.unwrap(PGConnection.class).cancelQuery();
        } else {
            unacknowledged = true;
            statement.cancel();
        }
    }

    /** A batch proves nothing: some drivers go on to its next part, which draws another cancel. */
    private static boolean usedUpTheCancel(@Nullable Throwable failure) {
        return failure instanceof SQLException e
                && !(e instanceof BatchUpdateException)
                && e.getSQLState() != null
                && CANCELLED.contains(e.getSQLState());
    }
}
