package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.PrivateField;
import java.net.Socket;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisSocketFactory;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.util.IOUtils;

/** Jedis blocks on a socket of its own, so closing that both releases the caller and tells Redis. */
final class JedisDriver extends RedisDriver {

    private static final PrivateField<Socket> SOCKET =
            new PrivateField<>(Connection.class.getName(), "socket", Socket.class);
    private static final PrivateField<JedisSocketFactory> SOCKETS =
            new PrivateField<>(Connection.class.getName(), "socketFactory", JedisSocketFactory.class);

    private final JedisConnectionFactory factory;
    private final boolean mayPin;

    JedisDriver(RedisConnectionFactory factory) {
        PrivateField.require(SOCKET, SOCKETS, PinnedJedisConnection.POOL);
        this.factory = (JedisConnectionFactory) factory;
        this.mayPin = !this.factory.isRedisClusterAware() && !PinnedJedisConnection.wouldLoseSettings(this.factory);
    }

    @Override
    @Nullable
    String shortfall() {
        return mayPin
                ? null
                : "Jedis hides the sockets of a cluster or a customized client, "
                        + "so a platform thread is not released and Redis is not told to stop";
    }

    @Override
    RedisConnection connect(Wait wait, Supplier<RedisConnection> source) {
        boolean pin = mayPin && wait.isLimited();
        return connectElsewhere(wait, pin ? () -> PinnedJedisConnection.inPlaceOf(source.get(), factory) : source);
    }

    @Override
    @Nullable
    Object run(Wait wait, RedisConnection connection, Supplier<@Nullable Object> command) {
        return connection.getNativeConnection() instanceof Jedis jedis
                ? wait.holdInterrupt().onExpiry(() -> closeSocket(jedis)).call(command::get)
                : super.run(wait, connection, command);
    }

    @Override
    void cut(RedisConnection connection) {
        if (connection.getNativeConnection() instanceof Jedis jedis) {
            closeSocket(jedis);
            jedis.getConnection().setBroken();
        }
    }

    /** Jedis's own {@code disconnect} flushes first, which blocks behind a stuck write and sends its bytes twice. */
    private static void closeSocket(Jedis jedis) {
        // A command that finds the socket closed would open another, without the password or the database number.
        SOCKETS.set(jedis.getConnection(), () -> {
            throw new JedisConnectionException("The connection was closed at a deadline");
        });
        IOUtils.closeQuietly(SOCKET.get(jedis.getConnection()));
    }
}
