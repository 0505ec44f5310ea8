package dev.timerwheel.internal.client.mongo;

import com.mongodb.MongoOperationTimeoutException;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.Forwarder;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Stands in for one of the driver's objects. It looks for a deadline at each operation, since applications keep them for
 * longer than one call. The driver's timeout ends a read and tells the server, and an interrupt ends the wait for its pool.
 */
abstract class MongoProxy extends Forwarder<Object> {

    /** The server's clock is coarse. Were it to give up first, the call would fail with its error and no timeout. */
    private static final long MARGIN_MILLIS = 25;

    private static final Duration LONGEST_ROUND_TRIP = Duration.ofMillis(500);

    MongoProxy(Object target) {
        super(target);
    }

    /** Returns the timeout for the wait, or null if it has no deadline or the application's own timeout is shorter. */
    static @Nullable Long timeoutMillis(Wait wait, @Nullable Long own, long leastMillis) {
        return wait.budget()
                .map(left -> Math.min(left.toMillis() + MARGIN_MILLIS, Integer.MAX_VALUE)) // the server takes an int
                .map(millis -> Math.max(millis, leastMillis))
                .filter(ours -> own == null || own == 0 || ours < own)
                .orElse(null);
    }

    /** The driver gives up a round trip before its timeout. That is our timeout too, once the deadline has come. */
    static @Nullable Object perform(Wait wait, Supplier<@Nullable Object> operation) {
        return wait.call(() -> {
            try {
                return operation.get();
            } catch (MongoOperationTimeoutException early) {
                long leftNanos = wait.budget().map(Duration::toNanos).orElse(0L);
                long endNanos = System.nanoTime() + (leftNanos < LONGEST_ROUND_TRIP.toNanos() ? leftNanos : 0);
                while (endNanos - System.nanoTime() > 0
                        && !Thread.currentThread().isInterrupted()) {
                    LockSupport.parkNanos(endNanos - System.nanoTime());
                }
                throw early;
            }
        });
    }

    final <T> T as(Class<T> type) {
        // One factory bean may route to another.
        return type.cast(behind(target) instanceof MongoProxy ? target : proxy(type));
    }

    abstract @Nullable Object handle(Invocation call);

    @Override
    protected final @Nullable Object handle(Method method, @Nullable Object[] arguments) {
        return handle(new Invocation(method, Arrays.asList(arguments)));
    }

    record Invocation(Method method, List<Object> arguments) {

        boolean is(String name) {
            return method.getName().equals(name);
        }

        @Nullable
        Object first() {
            return arguments.isEmpty() ? null : arguments.get(0);
        }

        @Nullable
        Object on(Object receiver) {
            return ReflectionUtils.invokeMethod(method, receiver, arguments.toArray());
        }
    }
}
