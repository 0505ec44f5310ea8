package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Log;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * Something to close at a deadline. Thread-safe. One CAS decides between starting it and withdrawing it; a hook that
 * has been started always runs, and {@link #close} waits for it.
 */
public final class Hook implements AutoCloseable {

    /** How long {@link #close} lets a hook wait for a thread of the pool. */
    private static final long PATIENCE_MILLIS = 100;

    private static final Run WITHDRAWN = new Run(CompletableFuture.completedFuture(true));

    private static final AtomicReferenceFieldUpdater<Hook, @Nullable Run> RUN =
            AtomicReferenceFieldUpdater.newUpdater(Hook.class, Run.class, "run");

    private final Call owner;
    private final AutoCloseable abort;

    /** Null until it is decided. Most hooks are withdrawn, and then cost no more than this object. */
    private volatile @Nullable Run run;

    Hook(Call owner, AutoCloseable abort) {
        this.owner = owner;
        this.abort = abort;
    }

    /** After this returns, the hook is not running and never will. A hook may close itself. */
    @Override
    public void close() {
        close(true);
    }

    void close(boolean await) {
        if (!RUN.compareAndSet(this, null, WITHDRAWN)
                && await
                && decided().thread.get() != Thread.currentThread()) {
            awaitOrRun();
        }
        owner.forget(this);
    }

    boolean belongsTo(Call call) {
        return owner == call;
    }

    /** For hooks that have been started or withdrawn. */
    static CompletableFuture<?> allOver(List<Hook> hooks) {
        return CompletableFuture.allOf(
                hooks.stream().map(hook -> hook.decided().over).toArray(CompletableFuture<?>[]::new));
    }

    void start() {
        if (decideToRun()) {
            owner.site.quotas.hooks().execute(this::run);
        }
    }

    void runHere() {
        if (decideToRun()) {
            run();
        }
    }

    private boolean decideToRun() {
        return RUN.compareAndSet(this, null, new Run(new CompletableFuture<>()));
    }

    private Run decided() {
        return Objects.requireNonNull(run);
    }

    /** If the hooks of other calls fill the pool, runs this one here. Keeps an interrupt, and does not heed it. */
    private void awaitOrRun() {
        CompletableFuture<Boolean> over = decided().over;
        boolean interrupted = Thread.interrupted();
        try {
            over.get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException | ExecutionException | TimeoutException e) {
            interrupted |= e instanceof InterruptedException;
            run();
            over.join();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void run() {
        if (!decided().thread.compareAndSet(null, Thread.currentThread())) {
            return;
        }
        try {
            abort.close();
        } catch (Throwable e) {
            Log.error("A deadline's onExpiry hook threw", e);
        } finally {
            decided().over.complete(true);
        }
    }

    /** @param thread the one that has begun it */
    private record Run(CompletableFuture<Boolean> over, AtomicReference<@Nullable Thread> thread) {

        Run(CompletableFuture<Boolean> over) {
            this(over, new AtomicReference<>());
        }
    }
}
