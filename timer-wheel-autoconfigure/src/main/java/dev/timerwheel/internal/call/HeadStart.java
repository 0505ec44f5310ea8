package dev.timerwheel.internal.call;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Makes an interrupt wait for its call's hooks, but not for long. A hook stops work cleanly, and should get there first:
 * on a virtual thread the interrupt closes the socket, and then a statement can no longer be cancelled through it.
 * Thread-safe.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the stage only passes a signal on
final class HeadStart {

    private static final long NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /** One thread serves any number of waits: all are equally long, so they end in the order of its queue. */
    private final Executor waiter;

    HeadStart(Executor waiter) {
        this.waiter = waiter;
    }

    /** Runs {@code next} when the hooks are over or their time is up, and possibly at both. */
    void after(CompletableFuture<?> hooks, Runnable next) {
        hooks.thenRun(next);
        if (hooks.isDone()) {
            return;
        }
        long endNanos = System.nanoTime() + NANOS;
        try {
            waiter.execute(() -> {
                try {
                    hooks.get(endNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException | ExecutionException | TimeoutException e) {
                    next.run();
                }
            });
        } catch (RejectedExecutionException e) {
            next.run();
        }
    }
}
