package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Log;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Something to close at a deadline. Thread-safe. One CAS decides between starting it and withdrawing it; a hook that
 * has been started always runs, and {@link #close} waits for it.
 */
public final class Hook implements AutoCloseable {

    private final Scope owner;
    private final AutoCloseable abort;
    private final AtomicBoolean decided = new AtomicBoolean();
    private final CountDownLatch finished = new CountDownLatch(1);

    private volatile @Nullable Thread runner;

    Hook(Scope owner, AutoCloseable abort) {
        this.owner = owner;
        this.abort = abort;
    }

    /** After this returns, the hook is not running and never will. A hook may close itself. */
    @Override
    public void close() {
        if (decided.compareAndSet(false, true)) {
            finished.countDown();
        } else if (runner != Thread.currentThread()) {
            await(Long.MAX_VALUE);
        }
        owner.forget(this);
    }

    boolean belongsTo(Scope scope) {
        return owner == scope;
    }

    void start(Engine engine) {
        if (decided.compareAndSet(false, true)) {
            engine.runUrgently(this::run);
        }
    }

    void runHere() {
        if (decided.compareAndSet(false, true)) {
            run();
        }
    }

    /** Waits for the hook to finish, keeping but not heeding an interrupt. */
    void await(long nanos) {
        long startNanos = System.nanoTime();
        boolean interrupted = false;
        while (finished.getCount() > 0) {
            try {
                if (!finished.await(nanos - (System.nanoTime() - startNanos), TimeUnit.NANOSECONDS)) {
                    break;
                }
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        runner = Thread.currentThread();
        try {
            abort.close();
        } catch (Throwable e) {
            Log.error("A deadline's onExpiry hook threw", e);
        } finally {
            finished.countDown();
        }
    }
}
