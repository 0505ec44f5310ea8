package dev.timerwheel.internal.tx;

import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Ledger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionException;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A blocking Spring transaction, for use by its thread. It hears of the timed calls that join it. If it began inside
 * timed calls, it tells their ledgers how it ended, and gives each step of that end a suitable view of the deadline.
 *
 * <pre>
 * before-commit callbacks          as the body: limited, and interrupted
 * before-completion callbacks      detached
 * flush and COMMIT, or rollback    with the JDBC adapter: limited by it, the interrupt held
 * after-commit, after-completion   detached
 * </pre>
 */
final class WatchedTransaction implements TransactionSynchronization, CallStack.Transaction {

    /** Bounds what the start of a timed call costs. With more callbacks, a call counts as having added one. */
    private static final int MOST_CALLBACKS = 1000;

    /** The frameworks' own callbacks only release or cache what a read has used. Those that deliver an event do more. */
    private static final Pattern HARMLESS_CALLBACK =
            Pattern.compile("org\\.(?:mybatis|springframework)\\.(?!transaction\\.event\\.)");

    final OpenTransaction state;

    private final PlatformTransactionManager manager;
    private final TransactionExecution transaction;
    private final boolean limitsCommit;
    private final Consumer<TransactionOutcome> report;

    private final List<Call> streams = new ArrayList<>();

    private @Nullable WatchedTransaction around = innermost();
    private @Nullable Binding step;
    private boolean suspended;
    private boolean completing;
    private boolean committing;
    private boolean commitSent;
    private boolean hasTooManyCallbacks;

    private WatchedTransaction(
            PlatformTransactionManager manager, TransactionExecution transaction, boolean limitsCommit) {
        Set<Call> calls = CallStack.all();
        this.state = new OpenTransaction(calls);
        this.manager = manager;
        this.transaction = transaction;
        this.limitsCommit = limitsCommit;
        this.report = Ledger.transactionBegan(transaction.isReadOnly() ? Set.of() : calls);
    }

    static void begin(PlatformTransactionManager manager, TransactionExecution transaction, boolean limitsCommit) {
        WatchedTransaction watched = new WatchedTransaction(manager, transaction, limitsCommit);
        CallStack.transaction(watched);
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(watched);
        }
    }

    static @Nullable WatchedTransaction innermost() {
        return (WatchedTransaction) CallStack.transaction();
    }

    static Optional<WatchedTransaction> find(TransactionExecution transaction) {
        WatchedTransaction watched = innermost();
        while (watched != null && watched.transaction != transaction) {
            watched = watched.around;
        }
        return Optional.ofNullable(watched);
    }

    /** Returns whether this thread runs a transaction's completion callbacks, where Spring still reports it as active. */
    static boolean isCompleting() {
        WatchedTransaction watched = innermost();
        return watched != null && watched.completing;
    }

    boolean isActive() {
        return !suspended && !completing;
    }

    /** The timed streams that this thread has subscribed to. They may do their work on it, as under {@code block()}. */
    List<Call> streams() {
        streams.removeIf(Call::isFinished);
        return streams;
    }

    @Override
    public Consumer<@Nullable Throwable> join(Call call) {
        if (!isActive() || !call.isEnforced()) {
            return failure -> {};
        }
        boolean wasRollbackOnly = transaction.isRollbackOnly();
        BoundResources resources = new BoundResources(manager, transaction.isReadOnly());
        long deferredBefore = countDeferredWork();
        return failure -> {
            if (isActive()
                    && (countDeferredWork() > deferredBefore
                            || hasTooManyCallbacks
                            || mayHaveWritten(call, resources, wasRollbackOnly, failure))) {
                state.noteWrite(call.chain());
                if (state.doomedBy() != null) {
                    markRollbackOnly();
                }
            }
        };
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void suspend() {
        suspended = true;
    }

    @Override
    public void resume() {
        suspended = false;
    }

    @Override
    public void savepoint(Object savepoint) {
        state.savepoint(savepoint);
    }

    @Override
    public void savepointRollback(Object savepoint) {
        state.savepointRollback(savepoint);
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        TransactionSynchronizationManager.registerSynchronization(new LastCallback());
    }

    @Override
    public void beforeCompletion() {
        enter(Binding::detachQuietly);
    }

    @Override
    public void afterCommit() {
        report.accept(TransactionOutcome.COMMITTED);
        state.end(true);
        afterCompletion(STATUS_COMMITTED);
    }

    @Override
    public void afterCompletion(int status) {
        completing = true;
        enter(Binding::detachQuietly);
    }

    /** Throws the timeout if the transaction must not commit, which makes Spring roll back. */
    void commitBegins() {
        beginDatabaseStep();
        // A future may have timed out on another thread, which cannot mark the transaction.
        if (!transaction.isRollbackOnly()) {
            state.checkWriters();
        }
        if (limitsCommit) {
            state.checkDeadline();
        }
        committing = true;
    }

    void noteCommitSent() {
        commitSent |= committing;
    }

    void beginDatabaseStep() {
        enter(() -> limitsCommit ? Binding.holdQuietly() : null);
    }

    /**
     * Spring reports a failed flush and a COMMIT without an answer alike, and follows both with a rollback. Only the
     * transaction's own connection knows what it has sent.
     */
    void endedWithoutCommit(boolean rolledBack) {
        boolean certain = (rolledBack && !committing) || (!commitSent && BoundResources.isWatched(manager));
        ended(certain ? TransactionOutcome.ROLLED_BACK : TransactionOutcome.UNKNOWN);
    }

    void ended(TransactionOutcome outcome) {
        completing = true;
        enter(() -> null);
        report.accept(outcome);
        state.end(outcome != TransactionOutcome.ROLLED_BACK);
        // Transactions of different managers need not end in order.
        for (WatchedTransaction inner = innermost(); inner != null; inner = inner.around) {
            if (inner == this) {
                CallStack.transaction(around);
            } else if (inner.around == this) {
                inner.around = around;
            }
        }
    }

    private boolean mayHaveWritten(
            Call call, BoundResources resources, boolean wasRollbackOnly, @Nullable Throwable failure) {
        if (call.ledger().hasWrittenInJoined() || state.doomedBy() != null || resources.mayHaveUnseenWrites()) {
            return true;
        }
        if (wasRollbackOnly || !transaction.isRollbackOnly()) {
            return false;
        }
        resources.takeBackRollbackMark(failure);
        return transaction.isRollbackOnly();
    }

    /** Counts the events and callbacks that wait for the commit. They are as much a part of a call's work as its writes. */
    private long countDeferredWork() {
        if (hasTooManyCallbacks
                || transaction.isReadOnly()
                || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return 0;
        }
        List<TransactionSynchronization> callbacks = TransactionSynchronizationManager.getSynchronizations();
        hasTooManyCallbacks = callbacks.size() > MOST_CALLBACKS;
        return callbacks.stream()
                .filter(callback -> !HARMLESS_CALLBACK
                        .matcher(callback.getClass().getName())
                        .lookingAt())
                .count();
    }

    /** Marks it as a participant would, so that the commit throws. After a mark on its own status it would return. */
    private void markRollbackOnly() {
        TransactionTemplate participant = new TransactionTemplate(manager);
        participant.setPropagationBehavior(TransactionDefinition.PROPAGATION_MANDATORY);
        participant.setReadOnly(true);
        try {
            participant.executeWithoutResult(TransactionExecution::setRollbackOnly);
        } catch (TransactionException e) {
            LogFactory.getLog(WatchedTransaction.class).debug("Not marked as rollback-only; its commit will fail", e);
        }
    }

    /** Replaces the binding of the last step with that of the next. Outside timed calls there is nothing to bind. */
    private void enter(Supplier<@Nullable Binding> next) {
        if (step != null) {
            step.unbind();
        }
        step = state.owners.isEmpty() ? null : next.get();
    }

    /** Stands in for the listener, which Spring leaves out if a before-commit callback throws. */
    private final class LastCallback implements TransactionSynchronization {

        @Override
        public void beforeCompletion() {
            beginDatabaseStep();
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_UNKNOWN && !committing) {
                // After a TransactionException it has not even rolled back.
                ended(TransactionOutcome.UNKNOWN);
            }
        }
    }
}
