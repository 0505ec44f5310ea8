package dev.timerwheel.aspect;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.guard.Binding;
import dev.timerwheel.internal.guard.Call;
import dev.timerwheel.internal.guard.Ledger;
import dev.timerwheel.internal.guard.TransactionEnd;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * A blocking transaction that began inside a timed call. It tells the calls' ledgers how it ended, and gives each step
 * of that end the view of the deadline that suits it. For use by the transaction's thread.
 *
 * <pre>
 * before-commit callbacks          as the body: limited, and interrupted
 * before-completion callbacks      detached
 * flush and COMMIT, or rollback    with the JDBC adapter: limited by it, the interrupt held
 * after-commit, after-completion   detached
 * </pre>
 */
final class WatchedTransaction implements TransactionSynchronization {

    // The names under which the JDBC adapter notes its waits.
    private static final String JDBC = "jdbc";
    private static final String COMMIT = "commit";

    private final Ledger ledger;
    private final Consumer<TransactionEnd> report;
    private final boolean limitsCommit;

    private @Nullable Binding step;

    /** How many COMMITs the call had sent when this transaction's began, or -1 if it has not. */
    private int commitsBefore = -1;

    WatchedTransaction(Set<Call> calls, boolean limitsCommit) {
        this.ledger = calls.iterator().next().ledger();
        this.report = Ledger.transactionBegan(calls);
        this.limitsCommit = limitsCommit;
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(this);
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void beforeCommit(boolean readOnly) {
        // If a later callback refuses the commit, Spring rolls back without telling its listeners first.
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCompletion() {
                talksToDatabase();
            }
        });
    }

    @Override
    public void beforeCompletion() {
        enter(Binding::detach);
    }

    @Override
    public void afterCommit() {
        report.accept(TransactionEnd.COMMITTED);
        enter(Binding::detach);
    }

    @Override
    public void afterCompletion(int status) {
        enter(Binding::detach);
    }

    /** @throws WheelTimeoutException if it is too late to commit, which makes Spring roll back */
    void commitBegins() {
        talksToDatabase();
        if (limitsCommit) {
            Deadline.current().ifPresent(Deadline::check);
        }
        commitsBefore = ledger.waits(COMMIT);
    }

    void talksToDatabase() {
        enter(() -> limitsCommit ? Binding.hold() : null);
    }

    void ended(boolean committed) {
        enter(() -> null);
        report.accept(
                committed
                        ? TransactionEnd.COMMITTED
                        : mayHaveCommitted() ? TransactionEnd.UNKNOWN : TransactionEnd.ROLLED_BACK);
    }

    /** Spring reports a failed flush and a COMMIT without an answer alike. Only the adapter knows what it has sent. */
    private boolean mayHaveCommitted() {
        boolean adapterSawIt = Deadline.current().isPresent() && ledger.waits(JDBC) > 0;
        return commitsBefore >= 0 && (!adapterSawIt || ledger.waits(COMMIT) > commitsBefore);
    }

    private void enter(Supplier<@Nullable Binding> next) {
        if (step != null) {
            step.unbind();
        }
        step = next.get();
    }
}
