package dev.timerwheel.internal.client.redis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.timerwheel.Deadline;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.Cursor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Decides what a deadline means for each method of a connection, of its groups of commands and of its cursors. Like
 * the connection, it is for one thread at a time.
 */
final class GuardedConnection {

    /** Methods that do not talk to Redis. */
    private static final Set<String> LOCAL = Set.of(
            "isPipelined",
            "isQueueing",
            "isSubscribed",
            "getSubscription",
            "getNativeConnection",
            "hashCode",
            "toString");

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            Set<Class<?>> all = ClassUtils.getAllInterfacesForClassAsSet(type);
            all.removeIf(candidate -> !Modifier.isPublic(candidate.getModifiers()));
            return ClassUtils.toClassArray(all);
        }
    };

    private final RedisConnection target;
    private final RedisConnectionFactory factory;
    private final Driver driver;
    private boolean dropped;

    private GuardedConnection(RedisConnection target, RedisConnectionFactory factory, Driver driver) {
        this.target = target;
        this.factory = factory;
        this.driver = driver;
    }

    static Object wrap(RedisConnection connection, RedisConnectionFactory factory, Driver driver) {
        // One factory bean may route to another.
        if (Proxy.isProxyClass(connection.getClass()) && Proxy.getInvocationHandler(connection) instanceof Handler) {
            return connection;
        }
        return new GuardedConnection(connection, factory, driver).proxy(connection);
    }

    RedisConnection target() {
        return target;
    }

    /** Ends whatever the connection has under way or queued, and frees its place in the pool. */
    @SuppressWarnings("try")
    void drop() {
        try (Deadline.Registration held = Deadline.holdInterrupt()) {
            if (!dropped && driver.cut(target)) {
                dropped = true;
                // If others wait for the pool, it connects anew on the thread that closes.
                driver.waits.inBackground(target::close);
            }
        }
    }

    /** Leaves the connection to another thread that is still using it. */
    @SuppressWarnings("FutureReturnValueIgnored") // nobody is left to hear of a failure
    void closeAfter(CompletableFuture<?> use) {
        dropped = true;
        use.whenComplete((result, failure) -> target.close());
    }

    private Object proxy(Object part) {
        return Proxy.newProxyInstance(
                RedisConnection.class.getClassLoader(), INTERFACES.get(part.getClass()), new Handler(this, part));
    }

    @SuppressWarnings("try")
    private @Nullable Object invoke(Object part, Method method, Object[] arguments) throws Exception {
        Driver.Command command = new Driver.Command(method.getName(), arguments, () -> call(part, method, arguments));
        if (LOCAL.contains(command.name())) {
            return command.invocation().call();
        }
        if (method.getReturnType().getName().endsWith("Commands")) {
            Object group = command.invocation().call();
            return group == null ? null : proxy(group);
        }
        if (command.name().equals("isClosed")) {
            return dropped || Boolean.TRUE.equals(command.invocation().call());
        }
        if (command.name().equals("close")) {
            try (Deadline.Registration held = Deadline.holdInterrupt()) {
                return dropped ? null : command.invocation().call();
            }
        }
        Object result = send(command);
        return result != null && method.getReturnType() == Cursor.class ? proxy(result) : result;
    }

    @SuppressWarnings("try")
    private @Nullable Object send(Driver.Command command) throws Exception {
        if (command.name().equals("del") && command.arguments()[0] instanceof byte[][] keys && isCacheLock(keys)) {
            return Deadline.detached(
                    () -> dropped ? deleteOnAnother(keys) : command.invocation().call());
        }
        Deadline deadline = Deadline.current().orElse(null);
        boolean expired = deadline != null && deadline.isExpired();
        if (expired) {
            drop(); // it may be inside a pipeline or a MULTI
        }
        if (dropped && (command.name().equals("discard") || command.name().equals("unwatch"))) {
            return null; // Redis has done both
        }
        if (deadline != null) {
            deadline.check();
        }
        if (dropped) {
            throw new RedisConnectionFailureException("The connection was dropped at a deadline");
        }
        if (deadline == null) {
            return command.invocation().call();
        }
        if (command.name().equals("set") && command.arguments()[0] instanceof byte[] key && isCacheLock(key)) {
            return Deadline.detached(command.invocation());
        }
        try (Deadline.Registration wait = Deadline.blockedOn("redis")) {
            return driver.run(deadline, this, command);
        } catch (RuntimeException e) {
            if (deadline.isExpired()) {
                drop();
            }
            throw e;
        }
    }

    /** The lock of a locking {@code RedisCacheWriter} never expires, so its holder must know of it and release it. */
    private static boolean isCacheLock(byte[]... keys) {
        return keys.length == 1 && new String(keys[0], ISO_8859_1).endsWith("~lock");
    }

    private @Nullable Long deleteOnAnother(byte[][] keys) {
        try (RedisConnection another = factory.getConnection()) {
            return another.keyCommands().del(keys);
        }
    }

    private static @Nullable Object call(Object part, Method method, Object[] arguments) throws Exception {
        try {
            return method.invoke(part, arguments);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
            throw e;
        }
    }

    private record Handler(GuardedConnection connection, Object part) implements InvocationHandler {

        @Override
        @SuppressWarnings("ReferenceEquality")
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Exception {
            if (method.getName().equals("equals") && arguments != null) {
                return proxy == arguments[0];
            }
            return connection.invoke(part, method, arguments == null ? new Object[0] : arguments);
        }
    }
}
