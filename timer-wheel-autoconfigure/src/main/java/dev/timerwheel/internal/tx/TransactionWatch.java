package dev.timerwheel.internal.tx;

import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.internal.context.SpringCallerContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Tells each {@link WatchedTransaction} of one manager about its steps. Thread-safe. */
final class TransactionWatch implements TransactionExecutionListener {

    private final SpringCallerContext application;
    private final Object manager;

    private TransactionWatch(SpringCallerContext application, Object manager) {
        this.application = application;
        this.manager = manager;
    }

    static void attach(Object bean, SpringCallerContext application) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            // A copy, since the manager may have been given a list that cannot grow.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(0, new TransactionWatch(application, manager));
            manager.setTransactionExecutionListeners(listeners);
        }
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null || !transaction.isNewTransaction()) {
            return;
        }
        if (manager instanceof PlatformTransactionManager blocking) {
            WatchedTransaction.begin(blocking, transaction, application.limitsCommit);
        } else if (!transaction.isReadOnly()) {
            application.reactiveTransactions.incrementAndGet();
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        WatchedTransaction.find(transaction).ifPresent(WatchedTransaction::commitBegins);
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        WatchedTransaction.find(transaction).ifPresent(WatchedTransaction::beginDatabaseStep);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        WatchedTransaction.find(transaction).ifPresent(watched -> {
            if (failure == null) {
                watched.ended(TransactionOutcome.COMMITTED);
            } else {
                watched.endedWithoutCommit(false);
            }
        });
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        WatchedTransaction.find(transaction).ifPresent(watched -> watched.endedWithoutCommit(failure == null));
    }
}
