package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.PrivateField;
import java.util.List;
import java.util.Optional;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.providers.ConnectionProvider;

/**
 * Boot 4's Spring Data borrows from Jedis's pool for each command, out of our sight. Inside a limit this takes its
 * place: it keeps one connection of the same pool until it is closed, so that there is a socket to close.
 */
class PinnedJedisConnection extends JedisConnection {

    static final PrivateField<ConnectionProvider> POOL =
            new PrivateField<>("redis.clients.jedis.UnifiedJedis", "provider", ConnectionProvider.class);

    private final Connection borrowed;
    private boolean watching;
    private boolean selected;
    private boolean returned;

    PinnedJedisConnection(Connection borrowed) {
        super(new Jedis(borrowed) {
            @Override
            public void disconnect() {}

            @Override
            public void close() {}
        });
        this.borrowed = borrowed;
    }

    /** Returns a pinned connection for one that borrows by the command, and any other as it is. */
    static RedisConnection inPlaceOf(RedisConnection connection, JedisConnectionFactory factory) {
        ConnectionProvider pool =
                connection instanceof JedisConnection ? POOL.get(connection.getNativeConnection()) : null;
        if (pool == null) {
            return connection;
        }
        connection.close();
        PinnedJedisConnection pinned;
        try {
            pinned = new PinnedJedisConnection(pool.getConnection());
        } catch (JedisException e) {
            throw new RedisConnectionFailureException("Cannot get a Jedis connection", e);
        }
        pinned.setConvertPipelineAndTxResults(factory.getConvertPipelineAndTxResults());
        return pinned;
    }

    /** A customizer may give the client a cache or a key prefix, which a pinned connection would lack. */
    static boolean wouldLoseSettings(JedisConnectionFactory factory) {
        BeanWrapper settings = new BeanWrapperImpl(factory.getClientConfiguration());
        return settings.isReadableProperty("clientCustomizer")
                && settings.getPropertyValue("clientCustomizer") instanceof Optional<?> customizer
                && customizer.isPresent();
    }

    @Override
    public void watch(byte[]... keys) {
        watching = true;
        super.watch(keys);
    }

    @Override
    public List<Object> exec() {
        List<Object> results = super.exec();
        watching = false;
        return results;
    }

    @Override
    public void select(int database) {
        selected = true;
        super.select(database);
    }

    @Override
    public void close() {
        if (returned) {
            return;
        }
        returned = true;
        if (watching || selected || isPipelined() || isQueueing()) {
            borrowed.setBroken(); // this pool resets nothing for the next user
        }
        try {
            super.close();
        } finally {
            giveBack();
        }
    }

    private void giveBack() {
        if (!borrowed.isBroken()) {
            borrowed.close();
            return;
        }
        // The pool connects anew on the thread that closes, and a cursor that fails closes on the caller's.
        try (Wait wait = Deadline.waitFor("pool")) {
            wait.runElsewhere(PinnedJedisConnection.class, borrowed::close);
        }
    }
}
