package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTimeoutException;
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
@SuppressWarnings("try") // a registration does its work by being open
final class ConnectionWatch {

    private static final Log LOG = LogFactory.getLog(ConnectionWatch.class);

    /** The pool's own. */
    final Connection connection;

    final Rescuers rescuers;

    private @Nullable Exchange latest;

    /** Whether the latest work met its deadline. Then its clean-up is bounded even outside the timed call. */
    private boolean late;

    /** Whether a cancel may still be on its way to the connection. */
    private boolean tainted;

    /** Whether there is work that switching to auto-commit would commit. */
    private boolean pending;

    /** Whether a commit or a rollback came after the latest change of the auto-commit mode. */
    private boolean transactionEnded;

    private boolean commitInDoubt;

    /** Whether a call is running. The driver makes calls within it when it reads a large object that it was given. */
    private boolean inCall;

    private volatile boolean aborted; // written by a rescue

    ConnectionWatch(Connection connection, Rescuers rescuers) {
        this.connection = connection;
        this.rescuers = rescuers;
    }

    /** @param statement the pool's own statement that the call belongs to, if any */
    <T extends @Nullable Object> T call(Rule rule, @Nullable Statement statement, DriverCall<T> call)
            throws SQLException {
        return switch (rule) {
            case LOCAL -> call.call();
            case FETCH -> fetch(statement, call);
            case COMMIT -> commit(call);
            case EXECUTE, AUTO_COMMITTED_BATCH, REQUEST, DISCARD, BOUNDED -> exchange(rule, statement, call);
        };
    }

    /** Follow it with the driver's call, and then {@link Exchange#leave}. Returns null outside a deadline. */
    @Nullable
    Exchange enterFetch(@Nullable Statement statement) throws SQLException {
        Deadline deadline = Deadline.current().orElse(null);
        return deadline == null || inCall ? null : enter(Rule.FETCH, statement, deadline);
    }

    /** Call it when a fetch has failed. An interrupt closes a virtual thread's socket, which not every pool notices. */
    SQLException fetchFailed(SQLException failure) {
        if (latest != null && Thread.currentThread().isInterrupted() && isVirtualThread()) {
            aborted = true;
        }
        return failure;
    }

    /** {@code Thread.isVirtual} is not in Java 17. */
    static boolean isVirtualThread() {
        return Thread.currentThread().getClass().getName().equals("java.lang.VirtualThread");
    }

    void setAutoCommit(boolean on) throws SQLException {
        DriverCall<Boolean> call = () -> {
            connection.setAutoCommit(on);
            return true;
        };
        boolean changes = pending && connection.getAutoCommit() != on;
        if (changes && on) {
            commit(call);
        } else {
            cleanUp(Rule.BOUNDED, null, call);
        }
        pending &= !changes;
        transactionEnded = false;
    }

    void rollback() throws SQLException {
        cleanUp(Rule.BOUNDED, null, () -> {
            connection.rollback();
            commitInDoubt = false;
            return true;
        });
        pending = false;
        transactionEnded = true;
    }

    void close() throws SQLException {
        cleanUp(Rule.BOUNDED, null, () -> {
            if (tainted || aborted) {
                tainted = false;
                Eviction.evict(connection);
            } else {
                connection.close();
            }
            return true;
        });
        // Another thread may close the connection to stop a call, whose rescue must then go on.
        if (!inCall) {
            endExchange(null);
        }
    }

    /**
     * Makes a call that has nothing left to do if the connection was lost to a timeout, since the server then rolls back
     * and frees everything. Its failure would only hide the timeout from the caller.
     */
    void cleanUp(Rule rule, @Nullable Statement statement, DriverCall<?> call) throws SQLException {
        try {
            exchange(rule, statement, call);
        } catch (SQLException e) {
            // After a commit that was never answered, a rollback must not claim to have worked.
            if (commitInDoubt || !(aborted || (late && connection.isClosed()))) {
                throw e;
            }
            LOG.debug("While cleaning up a connection that was lost to a timeout", e);
        }
    }

    void noteAborted() {
        aborted = true;
    }

    private <T extends @Nullable Object> T fetch(@Nullable Statement statement, DriverCall<T> call)
            throws SQLException {
        Exchange exchange = enterFetch(statement);
        if (exchange == null) {
            return call.call();
        }
        inCall = true;
        try {
            return call.call();
        } catch (SQLException e) {
            throw fetchFailed(e);
        } finally {
            inCall = false;
            exchange.leave();
        }
    }

    private <T extends @Nullable Object> T commit(DriverCall<T> call) throws SQLException {
        Deadline deadline = Deadline.current().orElse(null);
        try {
            if (deadline != null) {
                Refusal.throwIfExpired(deadline);
            }
            if (aborted) {
                throw new SQLNonTransientConnectionException(
                        "Cannot commit: the connection was aborted after a timeout", "08003");
            }
        } catch (SQLException refused) {
            late = true;
            try {
                rollback();
            } catch (SQLException e) {
                refused.addSuppressed(e);
            }
            throw refused;
        }
        commitInDoubt = true;
        T result = exchange(Rule.COMMIT, null, call);
        commitInDoubt = false;
        pending = false;
        transactionEnded = true;
        return result;
    }

    private <T extends @Nullable Object> T exchange(Rule rule, @Nullable Statement statement, DriverCall<T> call)
            throws SQLException {
        if (inCall) {
            return call.call();
        }
        Deadline deadline = Deadline.current().orElse(null);
        // Also outside a deadline, for the sake of limits that only report.
        try (var waiting = Deadline.blockedOn(rule == Rule.COMMIT ? "commit" : "jdbc")) {
            if (deadline == null) {
                endExchange(null);
            }
            if (rule.refuses()) {
                late = false;
                // What a completion callback writes is committed by the reset of the connection, which must not fail.
                pending |= deadline != null || !transactionEnded;
            }
            if (deadline == null && (!late || rule == Rule.COMMIT)) {
                return call.call();
            }
            try (var held = Deadline.holdInterrupt()) {
                return watched(enter(rule, statement, deadline), call);
            }
        }
    }

    private Exchange enter(Rule rule, @Nullable Statement statement, @Nullable Deadline deadline)
            throws SQLTimeoutException {
        Exchange exchange = latest;
        if (exchange != null && exchange.tryEnter(rule, statement, deadline)) {
            return exchange;
        }
        endExchange(null);
        exchange = new Exchange(this, rule, statement, deadline);
        latest = exchange;
        try {
            exchange.enter();
        } catch (SQLTimeoutException refused) {
            endExchange(null);
            throw refused;
        }
        return exchange;
    }

    private <T extends @Nullable Object> T watched(Exchange exchange, DriverCall<T> call) throws SQLException {
        SQLException failure = null;
        inCall = true;
        try {
            return call.call();
        } catch (SQLException e) {
            failure = e;
            throw e;
        } finally {
            inCall = false;
            exchange.leave();
            if (exchange.hasExpired()) {
                endExchange(failure);
            }
        }
    }

    private void endExchange(@Nullable SQLException failure) {
        Exchange exchange = latest;
        if (exchange != null) {
            latest = null;
            tainted |= !exchange.end(failure);
            late |= exchange.hasExpired();
        }
    }
}
