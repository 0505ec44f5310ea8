package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Log;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Something to close at a deadline. Thread-safe. One CAS decides between starting it and withdrawing it; a hook that
 * has been started always runs, and {@link #close} waits for it.
 */
public final class Hook implements AutoCloseable {

    /** How long {@link #close} lets a hook wait for a thread of the pool. */
    private static final long PATIENCE_MILLIS = 100;

    private final Call owner;
    private final AutoCloseable abort;
    private final AtomicBoolean decided = new AtomicBoolean();
    private final AtomicBoolean begun = new AtomicBoolean();
    private final CompletableFuture<Boolean> over = new CompletableFuture<>();

    private volatile @Nullable Thread runner;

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
        if (decided.compareAndSet(false, true)) {
            over.complete(true);
        } else if (await && runner != Thread.currentThread()) {
            awaitOrRun();
        }
        owner.forget(this);
    }

    boolean belongsTo(Call call) {
        return owner == call;
    }

    static CompletableFuture<?> allOver(List<Hook> hooks) {
        return CompletableFuture.allOf(hooks.stream().map(hook -> hook.over).toArray(CompletableFuture<?>[]::new));
    }

    void start() {
        if (decided.compareAndSet(false, true)) {
            owner.site.quotas.hooks().execute(this::run);
        }
    }

    void runHere() {
        if (decided.compareAndSet(false, true)) {
            run();
        }
    }

    /** If the hooks of other calls fill the pool, runs this one here. Keeps an interrupt, and does not heed it. */
    private void awaitOrRun() {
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
        if (!begun.compareAndSet(false, true)) {
            return;
        }
        runner = Thread.currentThread();
        try {
            abort.close();
        } catch (Throwable e) {
            Log.error("A deadline's onExpiry hook threw", e);
        } finally {
            over.complete(true);
        }
    }
}
