package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Internal. Makes the connections that a {@link RedisConnectionFactory} gives out inside a limit heed deadlines. */
public final class RedisFactoryAdvice implements MethodInterceptor {

    private final RedisConnectionFactory factory;
    private final Driver driver;

    public RedisFactoryAdvice(RedisConnectionFactory factory, TimerTemplate timers) {
        this.factory = factory;
        Waits waits = new Waits(timers);
        if (isA(factory, "lettuce.LettuceConnectionFactory")) {
            this.driver = new LettuceDriver(factory, waits);
        } else if (isA(factory, "jedis.JedisConnectionFactory")) {
            this.driver = new JedisDriver(factory, waits);
        } else {
            this.driver = new Driver(waits);
        }
    }

    /** Says which rule the factory cannot meet, or null if it meets all. */
    public static @Nullable String shortfall(@Nullable RedisConnectionFactory factory) {
        if (isA(factory, "lettuce.LettuceConnectionFactory")) {
            return "A command that has gone out on Lettuce's shared connection is not stopped. "
                    + "The reactive API is not covered";
        }
        if (isA(factory, "jedis.JedisConnectionFactory")) {
            return JedisDriver.shortfall(factory);
        }
        return "Unless this is Lettuce or Jedis, the caller is only interrupted, and Redis is not told to stop";
    }

    /** By name, since loading a factory's class needs its driver. */
    private static boolean isA(@Nullable Object factory, String name) {
        for (Class<?> type = factory == null ? null : factory.getClass(); type != null; type = type.getSuperclass()) {
            if (type.getName().equals("org.springframework.data.redis.connection." + name)) {
                return true;
            }
        }
        return false;
    }

    @Override
    @SuppressWarnings("try")
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Supplier<RedisConnection> source = switch (invocation.getMethod().getName()) {
            case "getConnection" -> factory::getConnection;
            case "getClusterConnection" -> factory::getClusterConnection;
            default -> null;
        };
        if (source == null || invocation.getArguments().length > 0) {
            return invocation.proceed();
        }
        driver.prepare();
        Deadline deadline = Deadline.current().orElse(null);
        if (deadline == null) {
            return invocation.proceed();
        }
        deadline.check();
        try (Deadline.Registration wait = Deadline.blockedOn("pool")) {
            return GuardedConnection.wrap(driver.connect(deadline, source), factory, driver);
        }
    }
}
