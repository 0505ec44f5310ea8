package dev.timerwheel.internal.server;

import dev.timerwheel.internal.WheelInternals;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Tells how long a request waited for the server, which no servlet container does. Thread-safe. */
final class ServerQueue {

    /** A cell, so that a pooled thread keeps no class of ours. It is null on threads whose pool is not timed. */
    private static final ThreadLocal<long[]> WAIT_OF_THIS_TASK = new ThreadLocal<>();

    private final WheelInternals wheel;
    private final Map<Object, LongConsumer> listeners = new ConcurrentHashMap<>();

    ServerQueue(WheelInternals wheel) {
        this.wheel = wheel;
    }

    /** Has each request's wait reported, to one listener for each owner. */
    void listen(Object owner, LongConsumer listener) {
        listeners.put(owner, listener);
    }

    /** Wraps a task that is about to join the queue of the server's threads. */
    Runnable timed(Runnable task) {
        long queuedNanos = wheel.nowNanos();
        return () -> {
            long[] wait = {wheel.nowNanos() - queuedNanos};
            WAIT_OF_THIS_TASK.set(wait);
            try {
                task.run();
            } finally {
                wait[0] = 0;
            }
        };
    }

    /**
     * Returns the wait of the request that this thread is about to serve, in nanoseconds.
     *
     * @param received when the server read it, for a server that has no such queue
     */
    long takeWait(@Nullable Instant received) {
        long nanos = 0;
        long[] wait = WAIT_OF_THIS_TASK.get();
        if (wait != null) {
            // One task may go on to serve further requests of its connection, which have not waited.
            nanos = wait[0];
            wait[0] = 0;
        } else if (received != null && !wheel.isVirtual()) {
            nanos = Math.max(0, Duration.between(received, Instant.now()).toNanos());
        }
        for (LongConsumer listener : listeners.values()) {
            listener.accept(nanos);
        }
        return nanos;
    }
}
