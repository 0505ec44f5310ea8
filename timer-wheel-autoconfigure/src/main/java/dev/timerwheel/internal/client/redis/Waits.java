package dev.timerwheel.internal.client.redis;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.util.ReflectionUtils;

/** The two ways out of a driver's wait at the deadline, whatever the mode of the call around it. Thread-safe. */
final class Waits {

    private static final int MOST_THREADS = 64;

    private final TimerTemplate interrupting;
    private final Executor connector;

    Waits(TimerTemplate timers) {
        this.interrupting = timers.withMode(TimeoutMode.INTERRUPT);
        CustomizableThreadFactory threads = new CustomizableThreadFactory("timer-wheel-redis-");
        threads.setDaemon(true);
        // Idle threads end, so there is nothing to shut down. When all are busy, the caller connects for itself.
        this.connector = new ThreadPoolExecutor(
                0,
                MOST_THREADS,
                5,
                SECONDS,
                new SynchronousQueue<>(),
                threads,
                new ThreadPoolExecutor.CallerRunsPolicy());
    }

    /** For a wait that an interrupt ends. No code of the application's sees that interrupt. */
    <T extends @Nullable Object, E extends Exception> T interruptibly(Deadline deadline, TimedCall<T, E> wait)
            throws E {
        return interrupting.call(deadline.remaining(), wait);
    }

    /**
     * Connects on another thread. An interrupt does not end Jedis's handshake, and makes Lettuce forget a connection
     * that then stays open for good.
     *
     * @param abandoned gets the attempt if the caller leaves without its result
     */
    <T> T elsewhere(Deadline deadline, Supplier<T> connect, Consumer<CompletableFuture<T>> abandoned) {
        CompletableFuture<T> attempt = new CompletableFuture<>();
        boolean[] begun = {false};
        try {
            return interruptibly(deadline, () -> {
                begun[0] = true;
                return await(attempt.completeAsync(connect, connector));
            });
        } catch (RuntimeException e) {
            if (begun[0]) {
                abandoned.accept(attempt);
            }
            throw e;
        }
    }

    void inBackground(Runnable task) {
        connector.execute(task);
    }

    private static <T> T await(CompletableFuture<T> attempt) {
        try {
            return attempt.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RedisConnectionFailureException("Interrupted while waiting for a connection", e);
        } catch (ExecutionException e) {
            ReflectionUtils.rethrowRuntimeException(e.getCause() == null ? e : e.getCause());
            throw new AssertionError(e);
        }
    }
}
