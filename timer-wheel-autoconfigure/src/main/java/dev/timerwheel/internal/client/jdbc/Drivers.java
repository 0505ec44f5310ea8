package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGStatement;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.postgresql.jdbc.AutoSave;

/** Cancels and aborts in the way that works for each driver. A driver's classes are touched only if it is there. */
final class Drivers {

    /** No process has a higher id, while PgBouncer makes one up at random. */
    private static final int HIGHEST_PID = 1 << 22;

    private Drivers() {}

    /** Returns the driver's own object, or null if it is another driver's. No watch of ours notices that. */
    static <T> @Nullable T unwrap(Connection connection, Class<T> type) throws SQLException {
        if (type.isInstance(connection)) {
            return type.cast(connection);
        }
        // A bean that wraps another one puts two watches on a connection. The inner one notices nothing outside a
        // limit.
        if (Deadline.current().isPresent() && connection.isWrapperFor(ConnectionWatch.class)) {
            return unwrap(connection.unwrap(ConnectionWatch.class).connection, type);
        }
        return connection.isWrapperFor(type) ? connection.unwrap(type) : null;
    }

    /**
     * Stops what the connection is running. Returns whether it is certain that no later statement can be hit.
     *
     * @param autoCommittedBatch MySQL may have its later parts already, and drops them only with the session
     */
    static boolean cancel(Connection connection, @Nullable Statement statement, boolean autoCommittedBatch)
            throws SQLException {
        MySqlSession session = MySqlSession.of(connection);
        if (session != null) {
            session.kill(autoCommittedBatch ? "CONNECTION" : "QUERY", statement);
            return !autoCommittedBatch;
        }
        if (Libraries.POSTGRES && Postgres.cancel(connection)) {
            return true;
        }
        if (statement != null) {
            statement.cancel();
        }
        return statement == null;
    }

    static void abort(Connection connection) throws SQLException {
        MySqlSession session = MySqlSession.of(connection);
        if (session != null) {
            session.abort();
        } else {
            connection.abort(Runnable::run);
        }
    }

    /** PgBouncer drops the cancel of a query that waits for a server, and runs it later unless its client has gone. */
    static boolean isQueuedInPooler(Connection connection, int unheededCancels) throws SQLException {
        return unheededCancels >= 2
                && Libraries.POSTGRES
                && MySqlSession.of(connection) == null
                && Postgres.isIdleBehindPooler(connection);
    }

    /** A write that is cancelled while it waits for a synchronous standby returns as a success, with this warning. */
    static @Nullable SQLWarning stoppedReplication(@Nullable Statement statement) throws SQLException {
        boolean postgres = Libraries.POSTGRES && statement != null && statement.isWrapperFor(PGStatement.class);
        SQLWarning warning = statement != null && postgres ? statement.getWarnings() : null;
        while (warning != null && !"01000".equals(warning.getSQLState())) {
            warning = warning.getNextWarning();
        }
        return warning;
    }

    /** A cancel leaves a procedure's own transaction open, and in auto-commit mode no driver knows of it. */
    static boolean endProceduresTransaction(Connection connection) throws SQLException {
        if (MySqlSession.of(connection) == null || !connection.getAutoCommit()) {
            return false;
        }
        try (Statement statement = connection.createStatement()) {
            return statement.execute("rollback");
        }
    }

    /** Returns whether a cancel would fail the whole transaction, unless there is a savepoint to go back to. */
    static boolean needsSavepoint(Connection connection) throws SQLException {
        return Libraries.POSTGRES && Postgres.needsSavepoint(connection);
    }

    static boolean hasFailedTransaction(Connection connection) throws SQLException {
        return Libraries.POSTGRES && Postgres.hasFailedTransaction(connection);
    }

    /**
     * Returns whether a cancel is known to undo no more than its statement, or else to show in {@link
     * #hasFailedTransaction}. SQLite rolls everything back for a write, and so may a database that we do not know.
     */
    static boolean keepsTransactionAfterCancel(Connection connection, boolean read) throws SQLException {
        return switch (String.valueOf(connection.getMetaData().getDatabaseProductName())) {
            case "MariaDB", "MySQL", "H2" -> true;
            case "SQLite" -> read;
            default -> Libraries.POSTGRES && unwrap(connection, Postgres.CONNECTION) != null;
        };
    }

    private static final class Postgres {

        static final Class<?> CONNECTION = BaseConnection.class;

        /** With {@code autosave=always} the driver takes one for each statement, and goes back to it. */
        static boolean needsSavepoint(Connection connection) throws SQLException {
            BaseConnection own = unwrap(connection, BaseConnection.class);
            return own != null && own.getAutosave() != AutoSave.ALWAYS;
        }

        static boolean hasFailedTransaction(Connection connection) throws SQLException {
            BaseConnection own = unwrap(connection, BaseConnection.class);
            return own != null && own.getTransactionState() == TransactionState.FAILED;
        }

        /** Its Statement.cancel acts only once for each execution, and not at all while a cursor fetches. */
        static boolean cancel(Connection connection) throws SQLException {
            BaseConnection own = unwrap(connection, BaseConnection.class);
            if (own != null) {
                own.getQueryExecutor().sendQueryCancel();
            }
            return own != null;
        }

        static boolean isIdleBehindPooler(Connection connection) throws SQLException {
            BaseConnection own = unwrap(connection, BaseConnection.class);
            int pid = own == null ? 0 : own.getQueryExecutor().getBackendPID();
            return own != null && (pid < 0 || pid > HIGHEST_PID) && own.getTransactionState() == TransactionState.IDLE;
        }
    }
}
