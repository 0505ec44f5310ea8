package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.springframework.dao.QueryTimeoutException;

/** Our threads inherit no thread-local, so that a routing {@code DataSource} never takes one for a tenant's. */
final class DurableThreads {

    private DurableThreads() {}

    static ThreadFactory named(String role, boolean daemon) {
        // A pool's threads start on whichever thread first needs them, and a wheel's loop has no class loader.
        ClassLoader application = Thread.currentThread().getContextClassLoader();
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(null, task, "timer-wheel-durable-" + role + count.incrementAndGet(), 0, false);
            thread.setContextClassLoader(application);
            thread.setDaemon(daemon);
            return thread;
        };
    }

    static <T> CompletableFuture<T> start(Supplier<T> work) {
        return CompletableFuture.supplyAsync(
                work, task -> named("query-", true).newThread(task).start());
    }

    /** Returns the result, or throws what the work threw. Work that takes too long goes on. */
    static <T> T await(CompletableFuture<T> work, Duration timeout) {
        try {
            return work.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        } catch (TimeoutException e) {
            throw new QueryTimeoutException("The database has not answered in time");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new QueryTimeoutException("The wait for the database was interrupted", e);
        }
    }
}
