package dev.timerwheel.sample;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.annotation.PreDestroy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Plays the batch job that sits on a row: it locks one order at a time, in a transaction on a thread of its own. */
@Component
class RowLocker {

    private static final long LONGEST_SECONDS = 60;

    private final OrderRepository orders;
    private final TransactionTemplate transactions;

    private volatile @Nullable Held held; // written under this object's lock

    RowLocker(OrderRepository orders, TransactionTemplate transactions) {
        this.orders = orders;
        this.transactions = transactions;
    }

    /** Returns once the row is locked. */
    synchronized void lock(long id) {
        unlock();
        CompletableFuture<Boolean> locked = new CompletableFuture<>();
        CompletableFuture<Boolean> released =
                new CompletableFuture<Boolean>().completeOnTimeout(true, LONGEST_SECONDS, SECONDS);
        CompletableFuture<Void> transaction = CompletableFuture.runAsync(
                () -> transactions.executeWithoutResult(status -> {
                    orders.lock(id);
                    locked.complete(true);
                    released.join();
                }),
                task -> new Thread(task, "row-locker").start());
        try {
            CompletableFuture.anyOf(locked, transaction).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
        held = new Held(id, released, transaction);
    }

    /** Returns once no row is locked. */
    @PreDestroy
    synchronized void unlock() {
        Held last = held;
        held = null;
        if (last != null) {
            last.released().complete(true);
            // A transaction that failed, as when the database has gone, holds no lock either.
            last.transaction().exceptionally(failure -> null).join();
        }
    }

    @Nullable
    Long lockedOrder() {
        Held last = held;
        return last == null || last.transaction().isDone() ? null : last.id();
    }

    private record Held(long id, CompletableFuture<Boolean> released, CompletableFuture<Void> transaction) {}
}
