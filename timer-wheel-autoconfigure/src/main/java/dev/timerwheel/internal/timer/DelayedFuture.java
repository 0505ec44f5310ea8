package dev.timerwheel.internal.timer;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Waiter;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The task behind {@link TimerTemplate#after}. */
public final class DelayedFuture implements Waiter {

    private final CompletableFuture<@Nullable Void> future = new CompletableFuture<>();

    private DelayedFuture() {}

    @SuppressWarnings("FutureReturnValueIgnored") // the stage only releases the timer
    public static CompletableFuture<@Nullable Void> start(Route route, long delayNanos) {
        DelayedFuture task = new DelayedFuture();
        TimerHandle timer = OneShotTimer.start(route, delayNanos, task);
        task.future.whenComplete((ignored, failure) -> timer.cancel());
        return task.future;
    }

    @Override
    public void run() {
        future.complete(null);
    }

    @Override
    public void fail(Throwable cause) {
        future.completeExceptionally(cause);
    }
}
