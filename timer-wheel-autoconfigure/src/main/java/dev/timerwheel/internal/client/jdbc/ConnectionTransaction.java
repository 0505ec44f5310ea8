package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import org.jspecify.annotations.Nullable;

/** What a borrowed connection knows of its transaction. Like the connection, it serves one thread at a time. */
final class ConnectionTransaction {

    private final ConnectionWatch watch;

    /** Whether there is work that switching to auto-commit would commit. */
    private boolean pending;

    /** Whether a commit or a rollback came after the latest change of the auto-commit mode. */
    private boolean ended;

    private boolean commitInDoubt;

    ConnectionTransaction(ConnectionWatch watch) {
        this.watch = watch;
    }

    /**
     * Called inside the wait, just before a statement is sent.
     *
     * @param sql null for work that has no text and may write
     */
    void beforeWork(Wait wait, @Nullable String sql) throws SQLException {
        // What a completion callback writes is committed by the reset of the connection, which must not fail.
        pending |= wait.isLimited() || !ended;
    }

    /**
     * Called when work or a fetch has failed, once its cancel has ended.
     *
     * @param stopped whether the deadline had passed
     */
    void workFailed(SQLException failure, boolean stopped) {}

    /** For {@code setSavepoint}, {@code releaseSavepoint} and a rollback to one, whose failure always counts. */
    <T extends @Nullable Object> T savepoint(Rule rule, String method, DriverCall<T> call) throws SQLException {
        return watch.send(rule, null, null, call);
    }

    /** After a commit that was never answered, a rollback must not claim to have worked. */
    boolean isCommitInDoubt() {
        return commitInDoubt;
    }

    void setAutoCommit(boolean on, DriverCall<?> call) throws SQLException {
        boolean changes = pending && watch.connection.getAutoCommit() != on;
        if (changes && on) {
            commit(call);
        } else {
            watch.cleanUp(Rule.BOUNDED, null, call);
        }
        pending &= !changes;
        ended = false;
    }

    void rollback(DriverCall<?> call) throws SQLException {
        watch.cleanUp(Rule.ROLLBACK, null, () -> {
            call.call();
            commitInDoubt = false;
            return true;
        });
        pending = false;
        ended = true;
    }

    <T extends @Nullable Object> T commit(DriverCall<T> call) throws SQLException {
        try {
            refuseIfLate();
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
        T result = watch.send(Rule.COMMIT, null, null, call);
        commitInDoubt = false;
        pending = false;
        ended = true;
        return result;
    }

    private void refuseIfLate() throws SQLException {
        try {
            Deadline.current().ifPresent(Deadline::check);
        } catch (WheelTimeoutException timeout) {
            throw ConnectionWatch.asSqlException(timeout);
        }
        if (watch.isAborted()) {
            throw new SQLNonTransientConnectionException(
                    "Cannot commit: the connection was aborted after a timeout", "08003");
        }
    }
}
