package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedCall;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;

/** How one Redis client is stopped. Of a client that is unknown here, all that we can do is to interrupt it. */
class Driver {

    final Waits waits;

    Driver(Waits waits) {
        this.waits = waits;
    }

    /** Runs before the factory gives out any connection, also outside a limit. */
    void prepare() {}

    /** Gets a connection by the deadline. */
    RedisConnection connect(Deadline deadline, Supplier<RedisConnection> source) {
        AtomicReference<@Nullable RedisConnection> made = new AtomicReference<>();
        try {
            return waits.interruptibly(deadline, () -> {
                RedisConnection connection = source.get();
                made.set(connection);
                return connection;
            });
        } catch (RuntimeException e) {
            RedisConnection late = made.get();
            if (late != null) {
                late.close();
            }
            throw e;
        }
    }

    /** Like {@link #connect}, on another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // nobody is left to hear of a failure
    final RedisConnection connectElsewhere(Deadline deadline, Supplier<RedisConnection> source) {
        return waits.elsewhere(deadline, source, attempt -> attempt.thenAccept(RedisConnection::close));
    }

    /** Runs a command, and is back by the deadline. */
    @Nullable
    Object run(Deadline deadline, GuardedConnection connection, Command command) throws Exception {
        return waits.interruptibly(deadline, command.invocation());
    }

    /** Cuts the link to Redis, so that the pool discards it. Returns false if this connection has none of its own. */
    boolean cut(RedisConnection connection) {
        return false;
    }

    /** One call of a method of Spring Data's connection. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Command(String name, Object[] arguments, TimedCall<@Nullable Object, Exception> invocation) {}
}
