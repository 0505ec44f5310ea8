package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.function.Function;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Decides on which connection, and in which transaction, our statements run. */
final class Database {

    private static final Log LOG = LogFactory.getLog(Database.class);
    private static final int ATTEMPTS = 10;

    private final DataSource dataSource;
    private final JdbcTemplate callers;

    Database(DataSource bean) {
        // Transaction managers bind their connection to the target of such a proxy.
        this.dataSource = bean instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource())
                : bean;
        this.callers = new JdbcTemplate(dataSource);
    }

    DataSource dataSource() {
        return dataSource;
    }

    /** Returns whether this thread is in a Spring transaction on this database. */
    boolean inTransaction() {
        // Synchronization ends before after-completion callbacks run, though the transaction still counts as active.
        // Under another database's transaction a connection may be bound too, but it commits each statement itself.
        return TransactionSynchronizationManager.isActualTransactionActive()
                && TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.hasResource(dataSource)
                && Boolean.FALSE.equals(callers.execute((ConnectionCallback<Boolean>) Connection::getAutoCommit));
    }

    /** Runs statements on the connection of this thread's transaction. */
    <T> T joined(Function<Sql, T> work) {
        return Objects.requireNonNull(
                callers.execute((ConnectionCallback<T>) connection -> work.apply(new Sql(connection))));
    }

    /** Runs work in a transaction of its own, and again if the database refuses it in favour of a rival. */
    <T> T transaction(Function<Sql, T> work) {
        for (int attempt = 1; ; attempt++) {
            try {
                return borrowed(connection -> atomically(connection, work));
            } catch (ConcurrencyFailureException e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** Runs statements that need no transaction on a connection of their own, which saves the trip for a commit. */
    <T> T statement(Function<Sql, T> work) {
        return borrowed(connection ->
                connection.getAutoCommit() ? work.apply(new Sql(connection)) : committed(connection, work));
    }

    private <T> T borrowed(ConnectionCallback<T> work) {
        try (Connection connection = dataSource.getConnection()) {
            return Objects.requireNonNull(work.doInConnection(connection));
        } catch (SQLException e) {
            throw Sql.translated(e, null);
        }
    }

    static <T> T atomically(Connection connection, Function<Sql, T> work) throws SQLException {
        if (!connection.getAutoCommit()) {
            return committed(connection, work);
        }
        connection.setAutoCommit(false);
        try {
            return committed(connection, work);
        } finally {
            try {
                connection.setAutoCommit(true);
            } catch (SQLException e) {
                // The work's own outcome is what the caller must hear.
                LOG.debug("Cannot restore auto-commit on a broken connection", e);
            }
        }
    }

    private static <T> T committed(Connection connection, Function<Sql, T> work) throws SQLException {
        try {
            T result = work.apply(new Sql(connection));
            connection.commit();
            return result;
        } catch (SQLException | RuntimeException | Error e) {
            try {
                connection.rollback();
            } catch (SQLException | RuntimeException broken) {
                e.addSuppressed(broken);
            }
            throw e;
        }
    }
}
