package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Wait;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnection;

/** How one Redis client is stopped. Of a client that is unknown here, all that we can do is to interrupt it. */
class RedisDriver {

    /** Owns the helper threads that close. Those that borrow may all be waiting for them. */
    final Object closer = new Object();

    @Nullable
    String shortfall() {
        return "Unless this is Lettuce or Jedis, the caller is only interrupted, and Redis is not told to stop";
    }

    /** Runs before the factory gives out any connection, also outside a limit. */
    void prepare() {}

    RedisConnection connect(Wait wait, Supplier<RedisConnection> source) {
        return wait.forceInterrupt().call(source::get);
    }

    /** Returns what the connection must do before the command that no interrupt may cut short, or null. */
    @Nullable
    Supplier<RedisConnection> borrowFor(Command command, RedisConnection connection) {
        return null;
    }

    @Nullable
    Object run(Wait wait, RedisConnection connection, Supplier<@Nullable Object> command) {
        return wait.forceInterrupt().call(command::get);
    }

    /** Cuts the connection's own link to Redis, if it has one, so that Redis forgets it and the pool discards it. */
    void cut(RedisConnection connection) {}

    /** An interrupt does not end Jedis's handshake, and makes Lettuce forget a connection that then stays open. */
    final RedisConnection connectElsewhere(Wait wait, Supplier<RedisConnection> source) {
        try {
            return wait.callElsewhere(this, source::get, RedisConnection::close);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new RedisConnectionFailureException("Interrupted while waiting for a connection", e);
        }
    }
}
