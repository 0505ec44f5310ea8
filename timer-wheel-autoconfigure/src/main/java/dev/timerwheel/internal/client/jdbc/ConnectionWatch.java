package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.SQLWarning;
import java.sql.Statement;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Applies the calling thread's deadline to one borrowed connection. Like the connection, it serves one thread at a time.
 *
 * <p>While the driver talks to the server, the deadline's interrupt is held. It would end no read on a platform thread;
 * on a virtual thread it would close the socket, and leave the server running the statement and the rollback failing.
 */
final class ConnectionWatch {

    private static final Log LOG = LogFactory.getLog(ConnectionWatch.class);

    /** The pool's own. */
    final Connection connection;

    final Graces graces;
    final ConnectionTransaction transaction = new ConnectionTransaction(this);

    private final SessionState session = new SessionState();

    // The waits of the operations that may be refused, and of those that may not.
    private @Nullable ConnectionWait work;
    private @Nullable ConnectionWait release;

    /** The wait of the borrow, which stays open until the connection is given back. */
    private @Nullable Wait loan;

    /** Armed while it is not known whether a call that timed out has left the connection to anybody. */
    private @Nullable TimerHandle reclaim;

    /** Whether the latest work met its deadline. Then its clean-up is bounded even outside the timed call. */
    private boolean late;

    /** Whether an operation is running. The driver makes calls within it when it reads a large object that it was given. */
    private boolean inCall;

    private boolean givenBack;
    private boolean serverIsKnown = !MySqlSession.MAY_BE_USED;

    // Also used by the stops.
    private volatile boolean autoCommittedBatch;
    private volatile @Nullable String exposed;
    private volatile boolean discarded;
    private volatile boolean aborted;

    ConnectionWatch(Connection connection, Graces graces) {
        this.connection = connection;
        this.graces = graces;
    }

    /** Returns what the driver threw, or else an exception as a driver's would be, so that code which handles those does. */
    static SQLException asSqlException(WheelTimeoutException timeout) {
        return timeout.getCause() instanceof SQLException failure && !(failure instanceof SQLWarning)
                ? failure
                : new SQLTimeoutException("The deadline has passed", "HYT00", timeout);
    }

    /** {@code Thread.isVirtual} is not in Java 17. */
    static boolean isVirtualThread() {
        return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
    }

    /**
     * Makes a call under its rule.
     *
     * @param statement the pool's own statement that the call belongs to, if any
     * @param execution what that statement runs, or has run
     */
    <T extends @Nullable Object> @Nullable T call(
            Rule rule, @Nullable Statement statement, @Nullable Execution execution, DriverCall<T> call)
            throws SQLException {
        return switch (rule) {
            case LOCAL -> call.call();
            case FETCH -> fetch(statement, execution, call);
            case COMMIT -> transaction.commit(call);
            default -> send(rule, statement, execution, call);
        };
    }

    /** Like {@link #call}, but leaves the transaction's bookkeeping of a commit or a rollback to the caller. */
    <T extends @Nullable Object> T send(
            Rule rule, @Nullable Statement statement, @Nullable Execution execution, DriverCall<T> call)
            throws SQLException {
        if (inCall) {
            return call.call();
        }
        late &= !rule.refuses();
        ConnectionWait shared = reusable(rule, statement);
        Wait wait = shared != null ? shared.wait : open(rule);
        if (shared == null && isOutsideAnyCall(wait)) {
            return sendWithoutLimit(wait, rule, execution, call);
        }
        SQLException failure = null;
        boolean[] sent = {false};
        try {
            wait.operation(identity(rule, execution));
            if (shared == null) {
                shared = share(wait, rule, statement);
            }
            inCall = true;
            T result = wait.call(() -> {
                sent[0] = true;
                beforeSending(wait, rule, execution);
                return call.call();
            });
            SQLWarning unreplicated =
                    wait.wasStopped() && rule.executes() ? Drivers.stoppedReplication(statement) : null;
            if (unreplicated != null) {
                wait.check(unreplicated);
            }
            return result;
        } catch (WheelTimeoutException timeout) {
            late = true;
            session.noteStopped(sqlOf(execution), sent[0], wait.isCleanUp());
            failure = asSqlException(timeout);
            throw failure;
        } catch (SQLException e) {
            failure = e;
            throw e;
        } finally {
            inCall = false;
            if (shared != null && (rule == Rule.COMMIT || wait.wasStopped())) {
                close(shared, failure);
            }
            if (failure != null && sent[0] && rule.refuses()) {
                workFailed(failure, wait.wasStopped(), rule.executes() ? sqlOf(execution) : null);
            }
        }
    }

    /** Follow it with the driver's call, and then {@link Wait#end}. Returns null outside a timed call. */
    @Nullable
    Wait beginFetch(@Nullable Statement statement, @Nullable Execution execution) throws SQLException {
        if (inCall) {
            return null;
        }
        ConnectionWait shared = reusable(Rule.FETCH, statement);
        Wait wait = shared != null ? shared.wait : open(Rule.FETCH);
        if (shared == null && isOutsideAnyCall(wait)) {
            return null;
        }
        try {
            wait.operation(identity(Rule.FETCH, execution));
            if (shared == null) {
                share(wait, Rule.FETCH, statement);
            }
            wait.begin();
            return wait;
        } catch (WheelTimeoutException timeout) {
            late = true;
            session.noteStopped(null, false, wait.isCleanUp());
            throw asSqlException(timeout);
        }
    }

    /** Returns the exception for a fetch that has failed. */
    SQLException fetchFailed(@Nullable Wait wait, SQLException failure) {
        if (wait != null) {
            wait.end();
            // An interrupt closes a virtual thread's socket, which not every pool notices.
            aborted |= Thread.currentThread().isInterrupted() && isVirtualThread();
            try {
                wait.check(failure);
            } catch (WheelTimeoutException timeout) {
                session.noteStopped(null, true, wait.isCleanUp());
                close(work, failure);
            }
        }
        if (!inCall) {
            workFailed(failure, wait != null && wait.wasStopped(), null);
        }
        return failure;
    }

    /**
     * Makes a call that has nothing left to do if the connection was lost to a timeout, since the server then rolls back
     * and frees everything. Its failure would only hide the timeout from the caller.
     */
    void cleanUp(Rule rule, @Nullable Statement statement, DriverCall<?> call) throws SQLException {
        try {
            send(rule, statement, null, call);
        } catch (SQLException e) {
            if (transaction.isCommitInDoubt() || !(aborted || (late && connection.isClosed()))) {
                throw e;
            }
            LOG.debug("While cleaning up a connection that was lost to a timeout", e);
        }
    }

    void close() throws SQLException {
        // Another thread may close the connection to end an operation, whose stops must then go on.
        boolean interrupting = inCall;
        try {
            cleanUp(Rule.BOUNDED, null, () -> release == null ? giveBack() : Deadline.detached(this::giveBack));
        } finally {
            transaction.close();
            if (!interrupting) {
                close(work, null);
                close(release, null);
            }
            if (loan != null) {
                loan.close();
            }
        }
    }

    /** Takes the connection back if the timed call that has borrowed it from a pool times out and leaves it open. */
    void reclaimIfLeaked(Wait borrow) {
        Thread borrower = Thread.currentThread();
        loan = borrow.onLeak(() -> {
            if (Thread.currentThread() != borrower
                    || (Libraries.SPRING_JDBC && SpringDataSources.mayHoldConnections())) {
                return;
            }
            late = true;
            if (discarded || session.mayBeDirty()) {
                close();
            } else {
                // Somebody outside the call may own it, as a session of Hibernate does that connects on first use.
                reclaim = graces.afterGrace(() -> Eviction.reclaim(connection));
            }
        });
    }

    /** Notes an object of the driver's that the application has got, and may use past our proxies. */
    void expose(Object own) {
        String name = own.getClass().getName();
        int vendorEnd = name.indexOf('.', name.indexOf('.') + 1);
        if (vendorEnd > 0 && !name.startsWith("java.") && !name.startsWith("jdk.")) {
            exposed = name.substring(0, vendorEnd + 1);
        }
    }

    /** Returns how the names of the driver's classes begin, or null if the application has none of its objects. */
    @Nullable
    String exposed() {
        return exposed;
    }

    /** Returns whether the latest operation was in a timed call. */
    boolean isInTimedCall() {
        return work != null;
    }

    boolean runsAutoCommittedBatch() {
        return autoCommittedBatch;
    }

    boolean isAborted() {
        return aborted;
    }

    void noteLate() {
        late = true;
    }

    /** Keeps the connection from going back into its pool. For any thread. */
    void discard() {
        discarded = true;
    }

    /** Closes the connection under the operation that is running. For any thread. */
    void abort(Rule rule, @Nullable Throwable cancelFailure) {
        if (!aborted) {
            aborted = true;
            LOG.warn(
                    rule == Rule.COMMIT
                            ? "A commit has outlasted its deadline and timer-wheel.jdbc.commit-grace. Aborting its"
                                    + " connection; the transaction may or may not have committed"
                            : "A call to the database could not be cancelled at its deadline, or has outlasted"
                                    + " timer-wheel.jdbc.grace. Aborting its connection; the server may still be"
                                    + " working on it",
                    cancelFailure);
            Eviction.abort(connection);
        }
    }

    /** Runs detached under a limit, so that a wrapper of the connection may still reset the session. */
    private boolean giveBack() throws SQLException {
        // At a second close the session may be another borrower's.
        if (!givenBack && (discarded || aborted || session.mayBeDirty() || transaction.isOpenUnknownToPool())) {
            Eviction.evict(connection);
        } else {
            connection.close();
        }
        givenBack = true;
        return true;
    }

    private <T extends @Nullable Object> T fetch(
            @Nullable Statement statement, @Nullable Execution execution, DriverCall<T> call) throws SQLException {
        if (inCall) {
            return call.call();
        }
        Wait wait = beginFetch(statement, execution);
        try {
            inCall = true;
            return call.call();
        } catch (SQLException e) {
            inCall = false;
            throw fetchFailed(wait, e);
        } finally {
            inCall = false;
            if (wait != null) {
                wait.end();
            }
        }
    }

    private <T extends @Nullable Object> T sendWithoutLimit(
            Wait wait, Rule rule, @Nullable Execution execution, DriverCall<T> call) throws SQLException {
        TimerHandle alarm = late && rule != Rule.COMMIT ? graces.afterGrace(() -> abort(rule, null)) : null;
        try {
            beforeSending(wait, rule, execution);
            return call.call();
        } catch (SQLException e) {
            if (rule.refuses()) {
                workFailed(e, false, null);
            }
            throw e;
        } finally {
            if (alarm != null) {
                alarm.cancel();
            }
        }
    }

    private void beforeSending(Wait wait, Rule rule, @Nullable Execution execution) throws SQLException {
        if (!serverIsKnown && rule.refuses()) {
            serverIsKnown = MySqlSession.identifyServer(connection);
        }
        String sql = sqlOf(execution);
        if (rule.executes()) {
            transaction.beforeWork(wait, sql);
        } else if (sql != null && rule == Rule.BOUNDED) {
            transaction.beforeCommand(sql);
        }
        if (rule.executes() || (sql != null && !rule.refuses())) {
            session.noteSent(sql);
        }
        boolean batch = rule == Rule.BATCH && connection.getAutoCommit();
        if (batch != autoCommittedBatch) {
            autoCommittedBatch = batch;
        }
    }

    private void workFailed(SQLException failure, boolean stopped, @Nullable String sql) {
        if (stopped && sql != null && SessionState.callsProcedure(sql)) {
            try {
                cleanUp(Rule.BOUNDED, null, () -> Drivers.endProceduresTransaction(connection));
            } catch (SQLException e) {
                failure.addSuppressed(e);
            }
        }
        transaction.workFailed(failure, stopped);
    }

    private @Nullable ConnectionWait reusable(Rule rule, @Nullable Statement statement) {
        ConnectionWait shared = rule.refuses() ? work : rule == Rule.COMMIT ? null : release;
        if (shared == null || !shared.wait.isReusable()) {
            return null;
        }
        shared.prepareFor(rule, statement);
        return shared;
    }

    private Wait open(Rule rule) {
        if (work != null && !work.wait.isReusable()) {
            close(work, null);
        }
        if (release != null && !release.wait.isReusable()) {
            close(release, null);
        }
        if (reclaim != null) {
            reclaim.cancel();
            reclaim = null;
        }
        Wait wait = Deadline.waitFor(rule == Rule.COMMIT ? "commit" : "jdbc");
        return rule.refuses() ? wait.holdInterrupt() : wait.neverRefuse();
    }

    private ConnectionWait share(Wait wait, Rule rule, @Nullable Statement statement) {
        try {
            // First, since the stops of a wait that is late would run at once.
            wait.check();
        } catch (WheelTimeoutException refused) {
            wait.close();
            throw refused;
        }
        ConnectionWait shared = new ConnectionWait(this, wait, rule, statement);
        if (rule.refuses()) {
            work = shared;
        } else if (rule != Rule.COMMIT) {
            release = shared;
        }
        return shared;
    }

    private void close(@Nullable ConnectionWait shared, @Nullable SQLException failure) {
        if (shared != null) {
            work = work == shared ? null : work;
            release = release == shared ? null : release;
            shared.close(failure);
            late |= shared.wait.wasStopped();
        }
    }

    private static boolean isOutsideAnyCall(Wait opened) {
        return !opened.isLimited() && !opened.isReusable();
    }

    /** A text alone identifies nothing, since clean-up may prepare the same one for other parameters. */
    private static @Nullable Execution identity(Rule rule, @Nullable Execution execution) {
        return execution == null || execution.parameters() == null || !rule.refuses() ? null : execution;
    }

    private static @Nullable String sqlOf(@Nullable Execution execution) {
        return execution == null ? null : execution.sql();
    }
}
