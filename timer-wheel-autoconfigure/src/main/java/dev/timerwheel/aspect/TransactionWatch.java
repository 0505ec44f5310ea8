package dev.timerwheel.aspect;

import dev.timerwheel.internal.guard.Call;
import dev.timerwheel.internal.guard.CallStack;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.ReactiveTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/** Follows each transaction of one manager through its steps, for {@link WatchedTransaction}. Thread-safe. */
final class TransactionWatch implements TransactionExecutionListener {

    private final SpringCallerContext application;
    private final boolean reactive;

    // By identity: a status does not override equals. An entry goes when its transaction ends.
    private final Map<TransactionExecution, WatchedTransaction> open = new ConcurrentHashMap<>();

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
            return;
        }
        Completion.began();
        Set<Call> calls = CallStack.all();
        if (!calls.isEmpty()) {
            open.put(transaction, new WatchedTransaction(calls, application.limitsCommit));
        }
    }

    @Override
    public void beforeCommit(TransactionExecution transaction) {
        WatchedTransaction watched = open.get(transaction);
        if (watched != null) {
            watched.commitBegins();
        }
    }

    @Override
    public void beforeRollback(TransactionExecution transaction) {
        WatchedTransaction watched = open.get(transaction);
        if (watched != null) {
            watched.talksToDatabase();
        }
    }

    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        ended(transaction, failure == null);
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        ended(transaction, false);
    }

    private void ended(TransactionExecution transaction, boolean committed) {
        if (!reactive && transaction.isNewTransaction()) {
            Completion.ended();
        }
        WatchedTransaction watched = open.remove(transaction);
        if (watched != null) {
            watched.ended(committed);
        }
    }
}
