package dev.timerwheel.internal.client.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.Deadline;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.util.IOUtils;

/** Jedis blocks on a socket of its own, so closing that both releases the caller and tells Redis. */
final class JedisDriver extends Driver {

    /**
     * Time for a command that is just going out. If Jedis finds its socket closed before it writes, it opens another,
     * without the password or the database number.
     */
    private static final long GRACE_MILLIS = 25;

    private final JedisConnectionFactory factory;
    private final boolean mayPin;

    JedisDriver(RedisConnectionFactory factory, Waits waits) {
        super(waits);
        this.factory = (JedisConnectionFactory) factory;
        this.mayPin = !PinnedJedisConnection.wouldLoseSettings(this.factory);
    }

    static @Nullable String shortfall(@Nullable RedisConnectionFactory factory) {
        return factory instanceof JedisConnectionFactory jedis
                        && (jedis.isRedisClusterAware() || PinnedJedisConnection.wouldLoseSettings(jedis))
                ? "Jedis hides the sockets of a cluster or a customized client, "
                        + "so a platform thread is not released and Redis is not told to stop"
                : null;
    }

    @Override
    RedisConnection connect(Deadline deadline, Supplier<RedisConnection> source) {
        return connectElsewhere(
                deadline, mayPin ? () -> PinnedJedisConnection.inPlaceOf(source.get(), factory) : source);
    }

    @Override
    @SuppressWarnings("try")
    @Nullable
    Object run(Deadline deadline, GuardedConnection connection, Command command) throws Exception {
        if (!(connection.target().getNativeConnection() instanceof Jedis jedis)) {
            return super.run(deadline, connection, command);
        }
        CountDownLatch returned = new CountDownLatch(1);
        AtomicBoolean closed = new AtomicBoolean();
        AutoCloseable stop = () -> {
            if (!returned.await(GRACE_MILLIS, MILLISECONDS)) {
                closed.set(true);
                closeSocket(jedis.getConnection());
            }
        };
        try (Deadline.Registration held = Deadline.holdInterrupt();
                Deadline.Registration hook = deadline.onExpiry(stop)) {
            try {
                deadline.check();
                return command.invocation().call();
            } finally {
                returned.countDown();
            }
        } finally {
            if (closed.get()) {
                connection.drop();
            }
        }
    }

    @Override
    boolean cut(RedisConnection connection) {
        if (!(connection.getNativeConnection() instanceof Jedis jedis)) {
            return false;
        }
        closeSocket(jedis.getConnection());
        jedis.getConnection().setBroken();
        return true;
    }

    /** Jedis's own {@code disconnect} flushes first, which blocks behind a stuck write and sends its bytes twice. */
    private static void closeSocket(Connection connection) {
        IOUtils.closeQuietly((Socket) new DirectFieldAccessor(connection).getPropertyValue("socket"));
    }
}
