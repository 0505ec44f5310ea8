package dev.timerwheel.internal.tx;

import dev.timerwheel.Deadline;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.internal.call.Binding;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Ledger;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A blocking transaction, for use by its thread. If it began inside timed calls, it tells their ledgers how it ended,
 * and gives each step of that end the view of the deadline that suits it.
 *
 * <pre>
 * before-commit callbacks          as the body: limited, and interrupted
 * before-completion callbacks      detached
 * flush and COMMIT, or rollback    with the JDBC adapter: limited by it, the interrupt held
 * after-commit, after-completion   detached
 * </pre>
 */
public final class WatchedTransaction implements TransactionSynchronization {

    // The names under which the JDBC adapter notes its waits.
    private static final String JDBC = "jdbc";
    private static final String COMMIT = "commit";

    private static final ThreadLocal<@Nullable WatchedTransaction> INNERMOST = new ThreadLocal<>();

    private final TransactionExecution transaction;
    private final boolean limitsCommit;
    private final Consumer<TransactionOutcome> report;

    /** That of the innermost call, or null outside any. */
    private final @Nullable Ledger ledger;

    private @Nullable WatchedTransaction around = INNERMOST.get();
    private @Nullable Binding step;
    private boolean completing;

    /** How many COMMITs the call had sent when this transaction's began, or -1 if it has not. */
    private int commitsBefore = -1;

    private WatchedTransaction(TransactionExecution transaction, Set<Call> calls, boolean limitsCommit) {
        this.transaction = transaction;
        this.limitsCommit = limitsCommit;
        this.report = Ledger.transactionBegan(calls);
        this.ledger = calls.isEmpty() ? null : calls.iterator().next().ledger();
    }

    static void begin(TransactionExecution transaction, boolean limitsCommit) {
        WatchedTransaction watched = new WatchedTransaction(transaction, CallStack.all(), limitsCommit);
        INNERMOST.set(watched);
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(watched);
        }
    }

    static Optional<WatchedTransaction> find(TransactionExecution transaction) {
        WatchedTransaction watched = INNERMOST.get();
        while (watched != null && watched.transaction != transaction) {
            watched = watched.around;
        }
        return Optional.ofNullable(watched);
    }

    /** Returns whether this thread runs a transaction's completion callbacks, where Spring still reports it as active. */
    public static boolean isCompleting() {
        WatchedTransaction watched = INNERMOST.get();
        return watched != null && watched.completing;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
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
        afterCompletion(STATUS_COMMITTED);
    }

    @Override
    public void afterCompletion(int status) {
        completing = true;
        enter(Binding::detachQuietly);
    }

    /** @throws WheelTimeoutException if it is too late to commit, which makes Spring roll back */
    void commitBegins() {
        talksToDatabase();
        if (limitsCommit) {
            Deadline.current().ifPresent(Deadline::check);
        }
        commitsBefore = waits(COMMIT);
    }

    void talksToDatabase() {
        enter(() -> limitsCommit ? Binding.holdQuietly() : null);
    }

    void ended(boolean committed) {
        enter(() -> null);
        report.accept(
                committed
                        ? TransactionOutcome.COMMITTED
                        : mayHaveCommitted() ? TransactionOutcome.UNKNOWN : TransactionOutcome.ROLLED_BACK);
        // Transactions of different managers need not end in order.
        for (WatchedTransaction inner = INNERMOST.get(); inner != null; inner = inner.around) {
            if (inner == this) {
                INNERMOST.set(around);
            } else if (inner.around == this) {
                inner.around = around;
            }
        }
    }

    /** Spring reports a failed flush and a COMMIT without an answer alike. Only the adapter knows what it has sent. */
    private boolean mayHaveCommitted() {
        boolean adapterSawIt = Deadline.current().isPresent() && waits(JDBC) > 0;
        return commitsBefore >= 0 && (!adapterSawIt || waits(COMMIT) > commitsBefore);
    }

    private int waits(String client) {
        return ledger == null ? 0 : ledger.waits(client);
    }

    private void enter(Supplier<@Nullable Binding> next) {
        if (step != null) {
            step.unbind();
        }
        step = ledger == null ? null : next.get();
    }

    /** Stands in for the listener, which Spring leaves out if a before-commit callback throws. */
    private final class LastCallback implements TransactionSynchronization {

        @Override
        public void beforeCompletion() {
            talksToDatabase();
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_UNKNOWN && commitsBefore < 0) {
                // After a TransactionException it has not even rolled back.
                report.accept(TransactionOutcome.UNKNOWN);
                ended(false);
            }
        }
    }
}
