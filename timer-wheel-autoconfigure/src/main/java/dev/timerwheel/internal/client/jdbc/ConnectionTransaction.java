package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.SqlText;
import dev.timerwheel.internal.tx.OpenTransaction;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.Savepoint;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a borrowed connection knows of its transaction, and whether that may commit. Like the connection, it serves one
 * thread at a time.
 */
final class ConnectionTransaction {

    /** Most databases commit the open transaction before they run one of these. */
    private static final Pattern MAY_COMMIT = Pattern.compile("(?i)\\s*(?:create|alter|drop|truncate|rename)\\b");

    /** Begins a transaction in auto-commit mode, and does not end it. */
    private static final Pattern BEGINS = Pattern.compile(
            "(?is)\\s*(?:begin\\s*(?:$|;|work|tran|isolation|read)|start\\s+transaction)(?!.*\\bcommit\\b)");

    private final ConnectionWatch watch;
    private final ReadSavepoint reads;

    private OpenTransaction state = OpenTransaction.begin();

    // What the open transaction has seen.
    private boolean begun;
    private boolean begunBySql;
    private boolean limited;
    private boolean written;
    private boolean latestWasRead;
    private @Nullable Deadline writtenUnder;

    /** Whether the server may have rolled back without saying so. A further write might then commit by itself. */
    private boolean lost;

    /** Whether there is work that switching to auto-commit would commit. */
    private boolean pending;

    /** Whether a commit or a rollback came after the latest change of the auto-commit mode. */
    private boolean ended;

    private boolean commitInDoubt;

    ConnectionTransaction(ConnectionWatch watch) {
        this.watch = watch;
        this.reads = new ReadSavepoint(watch);
    }

    /**
     * Called inside the wait, just before a statement is sent.
     *
     * @param sql null for work that has no text and may write
     */
    void beforeWork(Wait wait, @Nullable String sql) throws SQLException {
        if (lost) {
            throw rolledBack();
        }
        // What a completion callback writes is committed by the reset of the connection, which must not fail.
        pending |= wait.isLimited() || !ended;
        if (!begun) {
            begun = true;
            state = state.atFirstStatement();
        }
        if (!wait.isTimed() && !OpenTransaction.mayServeStream()) {
            written = true;
            reads.release();
        } else if (!watch.connection.getAutoCommit()) {
            limited |= wait.isLimited();
            if (sql != null && MAY_COMMIT.matcher(sql).lookingAt()) {
                wait.mayTakeEffect();
            }
            beforeTimedWork(sql, Deadline.current().orElse(null));
        } else if (!SqlText.isRead(sql)) {
            begunBySql |= wait.isLimited() && sql != null && BEGINS.matcher(sql).lookingAt();
            wait.mayTakeEffect();
        }
    }

    /** Called before a statement that is never refused, such as {@code SET} or {@code ROLLBACK TO}. */
    void beforeCommand(String sql) throws SQLException {
        if (reads.isHeld() && Rule.ofSql(sql) == Rule.BOUNDED) {
            reads.release();
        }
    }

    /**
     * Called when work or a fetch has failed, once its cancel has ended.
     *
     * @param stopped whether the deadline had passed
     */
    void workFailed(SQLException failure, boolean stopped) {
        limited |= stopped;
        try {
            if (!limited || watch.connection.getAutoCommit()) {
                return;
            }
            if (stopped) {
                reads.rollBack();
                lost |= !Drivers.keepsTransactionAfterCancel(watch.connection, latestWasRead);
            }
            if (!lost && !watch.isAborted() && !Drivers.hasFailedTransaction(watch.connection)) {
                return;
            }
        } catch (SQLException e) {
            failure.addSuppressed(e);
            lost |= stopped;
        }
        state.noteWrite();
    }

    /**
     * For {@code setSavepoint}, {@code releaseSavepoint} and a rollback to one, whose failure always counts.
     *
     * @param argument the first, if there is one
     */
    <T extends @Nullable Object> T savepoint(Rule rule, String method, @Nullable Object argument, DriverCall<T> call)
            throws SQLException {
        T result = watch.<T>send(rule, null, null, () -> {
            reads.release();
            return call.call();
        });
        if (result instanceof Savepoint taken) {
            state.savepoint(taken);
        } else if (method.equals("rollback") && argument != null) {
            state.savepointRollback(argument);
            writtenUnder = null;
        }
        return result;
    }

    /** After a commit that was never answered, a rollback must not claim to have worked. */
    boolean isCommitInDoubt() {
        return commitInDoubt;
    }

    void setAutoCommit(boolean on, DriverCall<?> call) throws SQLException {
        boolean changes = begun && watch.connection.getAutoCommit() != on;
        if (changes && on && pending) {
            commit(call);
        } else {
            watch.cleanUp(Rule.BOUNDED, null, call);
        }
        if (changes || !begun) {
            beginNext();
        }
        ended = false;
    }

    void rollback(DriverCall<?> call) throws SQLException {
        try {
            watch.cleanUp(Rule.ROLLBACK, null, () -> {
                call.call();
                commitInDoubt = false;
                return true;
            });
        } catch (SQLException e) {
            if (!lost || commitInDoubt) {
                lost |= limited && !watch.connection.isClosed() && !watch.connection.getAutoCommit();
                throw e;
            }
            // SQLite's driver finds nothing to roll back, and then begins no new transaction.
            watch.discard();
            state.end(false);
            pending = false;
            return;
        }
        beginNext();
        ended = true;
    }

    <T extends @Nullable Object> T commit(DriverCall<T> call) throws SQLException {
        try {
            checkCommit();
        } catch (SQLException refused) {
            watch.noteLate();
            try {
                rollback(() -> {
                    watch.connection.rollback();
                    return true;
                });
            } catch (SQLException e) {
                refused.addSuppressed(e);
            }
            throw refused;
        }
        commitInDoubt = true;
        state.noteCommitSent(written);
        T result = watch.send(Rule.COMMIT, null, null, call);
        commitInDoubt = false;
        beginNext();
        ended = true;
        return result;
    }

    /** The pool rolls back what is left, unless it takes the connection to be in auto-commit mode. */
    boolean isOpenUnknownToPool() {
        return begunBySql;
    }

    void close() {
        state.end(false);
    }

    private void beforeTimedWork(@Nullable String sql, @Nullable Deadline deadline) throws SQLException {
        latestWasRead = SqlText.isRead(sql);
        if (!latestWasRead) {
            written = true;
            writtenUnder = deadline;
            state.noteWrite();
        }
        // Once the call has written, its timeout dooms the transaction anyway.
        if (deadline != null && !deadline.equals(writtenUnder) && state.isJoinedBy(deadline)) {
            reads.holdFor(deadline, sql);
        } else {
            reads.release();
        }
    }

    private void checkCommit() throws SQLException {
        try {
            state.checkWriters();
            state.checkDeadline();
        } catch (WheelTimeoutException timeout) {
            throw ConnectionWatch.asSqlException(timeout);
        }
        if (watch.isAborted()) {
            throw new SQLNonTransientConnectionException(
                    "Cannot commit: the connection was aborted after a timeout", "08003");
        }
        // PostgreSQL answers the COMMIT of a failed transaction with a rollback, which its driver takes for a success.
        if (lost || (limited && Drivers.hasFailedTransaction(watch.connection))) {
            throw rolledBack();
        }
    }

    private void beginNext() {
        state.end(false);
        state = OpenTransaction.begin();
        reads.forget();
        begun = false;
        begunBySql = false;
        limited = false;
        written = false;
        writtenUnder = null;
        lost = false;
        pending = false;
    }

    private static SQLException rolledBack() {
        return new SQLException(
                "A statement was cancelled or has failed under a time limit, and the database has rolled the transaction"
                        + " back or may have. It can only be rolled back",
                "25000");
    }
}
