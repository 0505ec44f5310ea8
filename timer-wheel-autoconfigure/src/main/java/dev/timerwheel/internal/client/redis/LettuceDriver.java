package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.PrivateField;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.protocol.RedisCommand;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.connection.stream.StreamReadOptions;

/**
 * An interrupt releases Lettuce's caller, but leaves the command behind. One that waits for a reconnection would be
 * sent then, so it is cancelled. One that blocks would go back to the pool with its connection, so that is closed.
 */
final class LettuceDriver extends RedisDriver {

    /** What Spring Data does not send on the connection that all threads share. */
    private static final Set<String> UNSHARED =
            Set.of("bLPop", "bRPop", "bLMove", "bRPopLPush", "bZPopMin", "bZPopMax", "openPipeline", "multi", "watch");

    /** The commands of the call that this thread is in. */
    private static final ThreadLocal<@Nullable List<RedisCommand<?, ?, ?>>> STARTED = new ThreadLocal<>();

    /** Spring Data's public ways to this connection would make one if there is none. */
    private static final PrivateField<Object> DEDICATED =
            new PrivateField<>(LettuceConnection.class.getName(), "asyncDedicatedConnection", Object.class);

    private final LettuceConnectionFactory factory;
    private volatile @Nullable AbstractRedisClient listenedTo; // written under this object's monitor
    private volatile boolean connectedBefore;

    LettuceDriver(RedisConnectionFactory factory) {
        PrivateField.require(DEDICATED);
        this.factory = (LettuceConnectionFactory) factory;
        if (this.factory.getClientConfiguration() instanceof LettucePoolingClientConfiguration pooling) {
            // Or the pool would keep a connection that we have closed. The test sends nothing.
            pooling.getPoolConfig().setTestOnReturn(true);
        }
    }

    @Override
    String shortfall() {
        return "A command that has gone out on Lettuce's shared connection is not stopped";
    }

    /** A factory makes a new client each time that it is started. */
    @Override
    @SuppressWarnings("ReferenceEquality")
    void prepare() {
        AbstractRedisClient client = factory.getRequiredNativeClient();
        if (client == listenedTo) {
            return;
        }
        synchronized (this) {
            if (client != listenedTo) {
                client.addListener(new CommandListener() {
                    @Override
                    public void commandStarted(CommandStartedEvent event) {
                        List<RedisCommand<?, ?, ?>> started = STARTED.get();
                        if (started != null) {
                            started.add(event.getCommand());
                        }
                    }
                });
                connectedBefore = false;
                listenedTo = client;
            }
        }
    }

    @Override
    RedisConnection connect(Wait wait, Supplier<RedisConnection> source) {
        // From the second time on this waits for nothing, unless the factory pings Redis each time.
        RedisConnection connection = connectedBefore && !factory.getValidateConnection()
                ? super.connect(wait, source)
                : connectElsewhere(wait, source);
        connectedBefore = true;
        return connection;
    }

    @Override
    @Nullable
    Supplier<RedisConnection> borrowFor(Command command, RedisConnection connection) {
        boolean needsItsOwn = !factory.getShareNativeConnection()
                || UNSHARED.contains(command.name())
                || Arrays.stream(command.arguments())
                        .anyMatch(argument -> argument instanceof StreamReadOptions read && read.isBlocking());
        if (!needsItsOwn || DEDICATED.get(connection) != null) {
            return null;
        }
        return () -> {
            // An empty pipeline makes Spring Data get the connection, and sends nothing.
            connection.openPipeline();
            connection.closePipeline();
            return connection;
        };
    }

    @Override
    @Nullable
    Object run(Wait wait, RedisConnection connection, Supplier<@Nullable Object> command) {
        List<RedisCommand<?, ?, ?>> started = new ArrayList<>(1);
        STARTED.set(started);
        try {
            return super.run(wait, connection, command);
        } finally {
            STARTED.remove();
            if (wait.wasStopped()) {
                started.forEach(RedisCommand::cancel);
            }
        }
    }

    @Override
    void cut(RedisConnection connection) {
        if (DEDICATED.get(connection) instanceof StatefulConnection<?, ?> own) {
            own.close();
            try {
                // Or Spring Data would undo a SELECT as it closes, fail, and keep the place in the pool for good.
                connection.select(factory.getDatabase());
            } catch (DataAccessException expected) {
                // It has noted the number before it finds the link closed.
            }
        }
    }
}
