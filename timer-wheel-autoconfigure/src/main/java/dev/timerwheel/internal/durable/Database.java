package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.jdbc.datasource.SimpleConnectionHandle;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.jta.JtaTransactionManager;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Decides on which connection, and in which transaction, our statements run. Each of them is bounded. */
final class Database {

    /** For statements that may wait for another transaction's lock, or read the whole table. */
    static final Duration LONG_TIMEOUT = Duration.ofSeconds(30);

    private static final int ATTEMPTS = 10;

    final DataSource dataSource;

    /** Whether callers' connections have so far outlived their transactions. Null until one has committed. */
    final AtomicReference<@Nullable Boolean> keepsConnections = new AtomicReference<>();

    private final ListableBeanFactory beans;
    private final JdbcTemplate callers;

    Database(DataSource bean, ListableBeanFactory beans) {
        // Transaction managers bind their connection to the target of such a proxy.
        this.dataSource = bean instanceof TransactionAwareDataSourceProxy proxy
                ? Objects.requireNonNull(proxy.getTargetDataSource())
                : bean;
        this.beans = beans;
        this.callers = new JdbcTemplate(dataSource);
    }

    /** Returns whether this thread is in a Spring transaction that includes this database. */
    boolean inTransaction() {
        // Synchronization ends before after-completion callbacks run, though the transaction still counts as active.
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return false;
        }
        // JPA binds a handle of its own. A simple one may have been bound by a statement under another database's
        // transaction, and then nobody commits it.
        if (TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder holder
                && (!(holder.getConnectionHandle() instanceof SimpleConnectionHandle)
                        || hasTransaction(new DataSourceTransactionManager(dataSource)))) {
            return !Sql.call(callersConnection()::getAutoCommit);
        }
        // JTA binds nothing: its pool enlists a connection when it is first used.
        return beans.getBeansOfType(JtaTransactionManager.class, false, false).values().stream()
                .anyMatch(Database::hasTransaction);
    }

    /** With synchronization active this begins nothing, so there is nothing to end. */
    private static boolean hasTransaction(PlatformTransactionManager manager) {
        return manager.getTransaction(new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_SUPPORTS))
                .hasTransaction();
    }

    /** Returns the connection of this thread's transaction, which closes it. */
    Connection callersConnection() {
        Connection connection = DataSourceUtils.getConnection(dataSource);
        DataSourceUtils.releaseConnection(connection, dataSource);
        return connection;
    }

    /** Runs statements in this thread's transaction, and within its timeout. */
    <T> T joined(Duration timeout, Function<Sql, T> work) {
        ConnectionCallback<T> bounded = connection -> new Sql(connection).within(timeout, work);
        return Objects.requireNonNull(callers.execute(bounded));
    }

    /** Runs work in a transaction of its own, and again if the database refuses it in favour of a rival. */
    <T> T transaction(Duration timeout, Function<Sql, T> work) {
        for (int attempt = 1; ; attempt++) {
            try {
                return borrowed(timeout, sql -> sql.atomically(() -> work.apply(sql)));
            } catch (ConcurrencyFailureException e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** Runs statements that need no transaction on a connection of their own. */
    <T> T statement(Duration timeout, Function<Sql, T> work) {
        return borrowed(timeout, sql -> sql.committed(() -> work.apply(sql)));
    }

    private <T> T borrowed(Duration timeout, Function<Sql, T> work) {
        return Sql.call(() -> {
            try (Connection connection = dataSource.getConnection()) {
                return new Sql(connection).within(timeout, work);
            }
        });
    }
}
