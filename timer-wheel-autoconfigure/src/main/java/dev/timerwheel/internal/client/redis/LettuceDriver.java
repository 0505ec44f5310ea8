package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.event.command.CommandListener;
import io.lettuce.core.event.command.CommandStartedEvent;
import io.lettuce.core.protocol.RedisCommand;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.connection.stream.StreamReadOptions;
import org.springframework.util.ReflectionUtils;

/**
 * An interrupt releases Lettuce's caller, but leaves the command behind. One that waits for a reconnection would be
 * sent then, so it is cancelled. One that blocks would go back to the pool with its connection, so that is closed.
 */
final class LettuceDriver extends Driver {

    /** What Spring Data does not send on the connection that all threads share. */
    private static final Set<String> UNSHARED =
            Set.of("bLPop", "bRPop", "bLMove", "bRPopLPush", "bZPopMin", "bZPopMax", "openPipeline", "multi", "watch");

    /** The commands of the call that this thread is in. */
    private static final ThreadLocal<@Nullable List<RedisCommand<?, ?, ?>>> STARTED = new ThreadLocal<>();

    private final LettuceConnectionFactory factory;
    private final Field dedicated;
    private volatile @Nullable AbstractRedisClient listenedTo; // written under this object's monitor
    private volatile boolean connectedBefore;

    LettuceDriver(RedisConnectionFactory factory, Waits waits) {
        super(waits);
        this.factory = (LettuceConnectionFactory) factory;
        // Spring Data's public ways to this connection would make one if there is none.
        this.dedicated = Objects.requireNonNull(
                ReflectionUtils.findField(LettuceConnection.class, "asyncDedicatedConnection"),
                "Deadlines cannot reach this version of Spring Data Redis. Set timer-wheel.clients.exclude=redis");
        ReflectionUtils.makeAccessible(dedicated);
        if (this.factory.getClientConfiguration() instanceof LettucePoolingClientConfiguration pooling) {
            // Or the pool would keep a connection that we have closed. The test sends nothing.
            pooling.getPoolConfig().setTestOnReturn(true);
        }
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
    RedisConnection connect(Deadline deadline, Supplier<RedisConnection> source) {
        // From the second time on this waits for nothing, unless the factory pings Redis each time.
        RedisConnection connection = connectedBefore && !factory.getValidateConnection()
                ? super.connect(deadline, source)
                : connectElsewhere(deadline, source);
        connectedBefore = true;
        return connection;
    }

    @Override
    @Nullable
    Object run(Deadline deadline, GuardedConnection connection, Command command) throws Exception {
        if (needsItsOwn(command) && dedicatedOf(connection.target()) == null) {
            dedicate(deadline, connection);
        }
        List<RedisCommand<?, ?, ?>> started = new ArrayList<>(1);
        STARTED.set(started);
        try {
            return super.run(deadline, connection, command);
        } catch (RuntimeException e) {
            if (deadline.isExpired()) {
                started.forEach(RedisCommand::cancel);
            }
            throw e;
        } finally {
            STARTED.remove();
        }
    }

    @Override
    boolean cut(RedisConnection connection) {
        StatefulConnection<?, ?> own = dedicatedOf(connection);
        // Without a pool, Spring Data closes it.
        if (own != null && factory.getClientConfiguration() instanceof LettucePoolingClientConfiguration) {
            own.close();
        }
        return own != null;
    }

    private boolean needsItsOwn(Command command) {
        return !factory.getShareNativeConnection()
                || UNSHARED.contains(command.name())
                || Arrays.stream(command.arguments())
                        .anyMatch(argument -> argument instanceof StreamReadOptions read && read.isBlocking());
    }

    /** An empty pipeline makes Spring Data get the connection, and sends nothing. */
    @SuppressWarnings("try")
    private void dedicate(Deadline deadline, GuardedConnection connection) {
        RedisConnection target = connection.target();
        try (Deadline.Registration wait = Deadline.blockedOn("pool")) {
            waits.elsewhere(
                    deadline,
                    () -> {
                        target.openPipeline();
                        return target.closePipeline();
                    },
                    connection::closeAfter);
        }
    }

    private @Nullable StatefulConnection<?, ?> dedicatedOf(RedisConnection connection) {
        return connection instanceof LettuceConnection
                ? (StatefulConnection<?, ?>) ReflectionUtils.getField(dedicated, connection)
                : null;
    }
}
