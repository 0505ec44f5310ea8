package dev.timerwheel;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Work that runs in parallel under one limit, and is stopped as soon as nobody waits for it. Any thread may fork; the
 * thread that opened the scope joins and closes it.
 *
 * <pre>{@code
 * try (TimedScope scope = timers.scope(Duration.ofMillis(800))) {
 *     Supplier<Stock> stock = scope.fork(() -> inventory.of(id));
 *     Supplier<Price> price = scope.fork(() -> prices.of(id));
 *     scope.join();
 *     return new Offer(stock.get(), price.get());
 * }
 * }</pre>
 */
public interface TimedScope extends AutoCloseable {

    /**
     * Starts a task on another thread, with the scope's deadline and this thread's context, but not its transaction. If
     * it fails, the other forks are stopped as the deadline would stop them, and those that have not begun never do.
     *
     * @return the task's result. Its {@code get} does not wait, and throws {@link IllegalStateException} unless the task
     *     has succeeded.
     * @throws IllegalStateException if the scope is closed
     * @throws RejectedExecutionException if the wheel is closed
     */
    <T extends @Nullable Object> Supplier<T> fork(Callable<? extends T> task);

    /**
     * Waits until all forks have succeeded, or throws the first failure. More forks may follow it.
     *
     * @throws WheelTimeoutException if the scope's limit, or one around it, expires first
     * @throws CompletionException around a checked exception, also the {@link InterruptedException} of this thread
     */
    void join();

    /**
     * Stops the forks that still run, and waits for them for at most the {@linkplain TimerWheel.Builder#cleanupGrace
     * clean-up grace}. Idempotent.
     */
    @Override
    void close();
}
