package dev.timerwheel.internal.tx;

import dev.timerwheel.internal.context.SpringCallerContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Tells each {@link WatchedTransaction} of one manager about its steps. Thread-safe. */
final class TransactionWatch implements TransactionExecutionListener {

    private final SpringCallerContext application;
    private final boolean reactive;

    private TransactionWatch(SpringCallerContext application, boolean reactive) {
        this.application = application;
        this.reactive = reactive;
    }

    static void attach(Object bean, SpringCallerContext application) {
        if (bean instanceof ConfigurableTransactionManager manager) {
            // A copy, since the manager may have been given a list that cannot grow.
            List<TransactionExecutionListener> listeners = new ArrayList<>(manager.getTransactionExecutionListeners());
            listeners.add(0, new TransactionWatch(application, bean instanceof ReactiveTransactionManager));
            manager.setTransactionExecutionListeners(listeners);
        }
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null || !transaction.isNewTransaction()) {
            return;
        }
        if (reactive) {
            application.reactiveTransactions.incrementAndGet();
        } else {
            WatchedTransaction.begin(transaction, application.limitsCommit);
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        WatchedTransaction.find(transaction).ifPresent(WatchedTransaction::commitBegins);
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        WatchedTransaction.find(transaction).ifPresent(WatchedTransaction::talksToDatabase);
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        WatchedTransaction.find(transaction).ifPresent(watched -> watched.ended(failure == null));
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        WatchedTransaction.find(transaction).ifPresent(watched -> watched.ended(false));
    }
}
