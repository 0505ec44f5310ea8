package dev.timerwheel.internal.tx;

import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Ledger;
import dev.timerwheel.internal.context.SpringCallerContext;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.transaction.reactive.TransactionSynchronization;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/**
 * Keeps the ledger of one subscription's reactive transactions. Thread-safe.
 *
 * <p>The method's own transaction is followed to its end. Of any other, Spring tells only that one has begun, and not for
 * which subscriber. So a stream without {@code @Transactional} reports an unknown outcome if any began while it ran.
 */
public final class StreamTransactions {

    private final Call call;
    private final SpringCallerContext application;
    private final long begunBefore;
    private final @Nullable Object transactionAround;
    private final boolean transactional;

    public StreamTransactions(Call call, ContextView subscriber, SpringCallerContext application, Participation part) {
        this.call = call;
        this.application = application;
        this.transactional = part != Participation.NONE;
        this.begunBefore = application.reactiveTransactions.get();
        this.transactionAround = Transactions.PRESENT ? SpringTx.callbacks(subscriber) : null;
        if (transactionAround != null && part != Participation.APART && call.isEnforced()) {
            SpringTx.join(call, part, subscriber);
        }
        if (CallStack.transaction() instanceof WatchedTransaction blocking) {
            blocking.streams().add(call);
        }
    }

    /** Notes the method's transaction. Run the result when the work has won, and the transaction is about to end. */
    public Runnable enter(ContextView inside) {
        Object transaction = SpringTx.callbacks(inside);
        if (transaction == null || transaction == transactionAround || SpringTx.isReadOnly(inside)) {
            return () -> {};
        }
        // Unless the work wins, it is cancelled, which rolls back.
        Ledger.noteOutcome(call.chain(), TransactionOutcome.ROLLED_BACK);
        AtomicReference<Consumer<TransactionOutcome>> committing = new AtomicReference<>(end -> {});
        SpringTx.follow(inside, this::noteUnknown, end -> committing.get().accept(end));
        return () -> committing.set(Ledger.transactionBegan(call.chain()));
    }

    /** Notes an unknown outcome if a transaction has begun that may be this stream's. Call it before the stream ends. */
    public void checkForUnseen() {
        if (!transactional && application.reactiveTransactions.get() != begunBefore) {
            noteUnknown();
        }
    }

    private void noteUnknown() {
        Ledger.noteOutcome(call.chain(), TransactionOutcome.UNKNOWN);
    }

    /** A class of its own, because verifying this code loads spring-tx. */
    private static final class SpringTx {

        /** Each transaction has a set of callbacks of its own, which is all that tells it from the one around it. */
        static @Nullable Set<TransactionSynchronization> callbacks(ContextView context) {
            TransactionContext transaction = context.getOrDefault(TransactionContext.class, null);
            return transaction == null || !transaction.isActualTransactionActive()
                    ? null
                    : transaction.getSynchronizations();
        }

        static boolean isReadOnly(ContextView context) {
            return context.get(TransactionContext.class).isCurrentTransactionReadOnly();
        }

        static void join(Call call, Participation part, ContextView context) {
            JoinedStreams.join(
                    call, part, context.get(TransactionContext.class), Objects.requireNonNull(callbacks(context)));
        }

        /** @param suspended run if the transaction makes way for another, which may commit apart from it */
        static void follow(ContextView context, Runnable suspended, Consumer<TransactionOutcome> ended) {
            Objects.requireNonNull(callbacks(context)).add(new TransactionSynchronization() {
                @Override
                public Mono<Void> suspend() {
                    return Mono.fromRunnable(suspended);
                }

                @Override
                public Mono<Void> afterCompletion(int status) {
                    // A failed commit is followed by a rollback, whether or not the database had committed.
                    ended.accept(
                            status == STATUS_COMMITTED ? TransactionOutcome.COMMITTED : TransactionOutcome.UNKNOWN);
                    return Mono.empty();
                }
            });
        }
    }
}
