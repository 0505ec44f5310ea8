package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.SameClassProxy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Guards the connections that a {@link RedisConnectionFactory} gives out inside a timed call. */
@ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
@ConditionalOnClient(ClientKind.REDIS)
public final class RedisAdapter extends ClientAdapter<RedisConnectionFactory> {

    RedisAdapter() {
        super(ClientKind.REDIS, RedisConnectionFactory.class);
    }

    @Override
    protected Object adapt(RedisConnectionFactory factory) {
        RedisDriver driver = driverOf(factory);
        return SameClassProxy.of(factory, invocation -> {
            Supplier<RedisConnection> source = switch (invocation.getMethod().getName()) {
                case "getConnection" -> factory::getConnection;
                case "getClusterConnection" -> factory::getClusterConnection;
                default -> null;
            };
            if (source == null || invocation.getArguments().length > 0) {
                return invocation.proceed();
            }
            driver.prepare();
            return GuardedRedisConnection.isLateUnlock()
                    ? Deadline.detached(() -> connect(driver, source))
                    : connect(driver, source);
        });
    }

    @Override
    protected @Nullable String shortfall(RedisConnectionFactory factory) {
        return driverOf(factory).shortfall();
    }

    private static Object connect(RedisDriver driver, Supplier<RedisConnection> source) {
        try (Wait wait = Deadline.waitFor("pool")) {
            return wait.isTimed()
                    ? GuardedRedisConnection.wrap(driver.connect(wait, source), source, driver)
                    : source.get();
        }
    }

    /** By name, since loading a factory's class needs its driver. */
    private static RedisDriver driverOf(RedisConnectionFactory factory) {
        String connections = "org.springframework.data.redis.connection.";
        if (Classes.isA(factory.getClass(), connections + "lettuce.LettuceConnectionFactory")) {
            return new LettuceDriver(factory);
        }
        return Classes.isA(factory.getClass(), connections + "jedis.JedisConnectionFactory")
                ? new JedisDriver(factory)
                : new RedisDriver();
    }
}
