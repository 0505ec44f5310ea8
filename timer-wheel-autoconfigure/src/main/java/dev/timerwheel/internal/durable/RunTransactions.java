package dev.timerwheel.internal.durable;

import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Follows the transactions that timers' methods begin, however deep in their calls. Thread-safe. */
final class RunTransactions implements TransactionExecutionListener {

    private final Database database;
    private final Set<String> transactionalNames = ConcurrentHashMap.newKeySet();
    private final Set<Connection> open = ConcurrentHashMap.newKeySet();

    @SuppressWarnings("ThreadLocalUsage") // one for each application, and empty between runs
    private final ThreadLocal<@Nullable String> runningName = new ThreadLocal<>();

    RunTransactions(Database database, ListableBeanFactory beans) {
        this.database = database;
        for (var manager : beans.getBeansOfType(ConfigurableTransactionManager.class, false, false)
                .values()) {
            // A new list, since other threads may be reading the old one.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(this);
            manager.setTransactionExecutionListeners(listeners);
        }
    }

    void declareTransactional(String name) {
        transactionalNames.add(name);
    }

    boolean isTransactional(String name) {
        return transactionalNames.contains(name);
    }

    <T> T around(String name, Supplier<T> run) {
        runningName.set(name);
        try {
            return run.get();
        } finally {
            runningName.remove();
        }
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        String name = runningName.get();
        if (name == null || failure != null) {
            return;
        }
        transactionalNames.add(name);
        if (TransactionSynchronizationManager.hasResource(database.dataSource) && database.inTransaction()) {
            Connection connection = database.callersConnection();
            open.add(connection);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    open.remove(connection);
                }
            });
        }
    }

    /** Frees runs that wait for the database, which no interrupt does. They roll back, and are retried. */
    void abort() {
        // A driver may open a connection in order to end one.
        open.forEach(connection -> DurableThreads.named("abort-", true)
                .newThread(() -> Sql.cleanUp(() -> connection.abort(Runnable::run)))
                .start());
    }
}
