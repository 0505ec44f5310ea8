package dev.timerwheel.internal.client.redis;

import dev.timerwheel.Deadline;
import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.SameClassProxy;
import dev.timerwheel.internal.client.UnreachableException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.core.Cursor;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Runs each command of a connection, of its groups of commands and of its cursors as a {@link Wait}. A connection whose
 * command was stopped is dropped, and clean-up gets a new one in its place. It serves one thread at a time.
 */
final class GuardedRedisConnection {

    /** Commands that change what later commands mean, so the next borrower must not inherit them. */
    private static final Set<String> MODES = Set.of("multi", "watch", "select", "openPipeline");

    /** Methods that do not talk to Redis, beside those that begin with "is". */
    private static final Set<String> LOCAL = Set.of("close", "getSubscription");

    private final Supplier<RedisConnection> source;
    private final RedisDriver driver;
    private final Set<String> modes = new HashSet<>();
    private RedisConnection target;
    private boolean dropped;
    private boolean closed;
    private boolean wasLate;

    private GuardedRedisConnection(RedisConnection target, Supplier<RedisConnection> source, RedisDriver driver) {
        this.target = target;
        this.source = source;
        this.driver = driver;
    }

    static Object wrap(RedisConnection connection, Supplier<RedisConnection> source, RedisDriver driver) {
        if (connection instanceof Advised proxy
                && Arrays.stream(proxy.getAdvisors()).anyMatch(advisor -> advisor.getAdvice() instanceof Part)) {
            return connection; // one factory bean routes to another
        }
        GuardedRedisConnection guard = new GuardedRedisConnection(connection, source, driver);
        try {
            return SameClassProxy.of(connection, guard.new Part(() -> guard.target));
        } catch (UnreachableException finalClass) {
            return guard.proxy(() -> guard.target);
        }
    }

    /** Not one of Spring's proxies, each of which reads all methods of its interfaces anew. */
    private Object proxy(Supplier<Object> part) {
        Class<?> type = part.get().getClass();
        return Proxy.newProxyInstance(type.getClassLoader(), ClassUtils.getAllInterfacesForClass(type), new Part(part));
    }

    private @Nullable Object send(Command command, Supplier<@Nullable Object> invocation) {
        // A cache's lock never expires, so its holder must learn that it has it, and release it.
        if ((command.isOnCacheLock() && Deadline.current().isPresent()) || isLateUnlock()) {
            if (command.isOnCacheLock() && command.name().equals("set")) {
                Deadline.current().ifPresent(Deadline::check);
            }
            return Deadline.detached(() -> send(command, invocation));
        }
        boolean late = isLate();
        if (late && !wasLate && !modes.isEmpty()) {
            drop(); // what was open at the deadline must not commit as clean-up
        }
        wasLate = late;
        if (dropped && needsLostMode(command.name())) {
            return refuse(command.name());
        }
        boolean begun = false;
        Wait wait = Deadline.waitFor("redis").operation(command.arguments().length > 0 ? command : null);
        try (wait) {
            wait.check();
            connectFor(command);
            begun = true;
            return driver.run(wait, target, () -> {
                endModes(command.name());
                if (MODES.contains(command.name())) {
                    modes.add(command.name());
                } else if (command.writes() && !modes.contains("multi")) {
                    wait.mayTakeEffect();
                }
                return invocation.get();
            });
        } finally {
            if (begun && wait.wasStopped()) {
                drop();
            }
        }
    }

    private void connectFor(Command command) {
        if (dropped) {
            try (Wait wait = Deadline.waitFor("pool")) {
                target = driver.connect(wait, source);
                dropped = false;
            }
        }
        Supplier<RedisConnection> borrow = driver.borrowFor(command, target);
        if (borrow != null) {
            try (Wait wait = Deadline.waitFor("pool")) {
                dropped = true; // if we leave early, the helper thread closes it
                driver.connectElsewhere(wait, borrow);
                dropped = false;
            }
        }
    }

    private boolean needsLostMode(String name) {
        // Other commands mean the same with and without a WATCH.
        return modes.equals(Set.of("watch"))
                ? Set.of("multi", "exec", "unwatch").contains(name)
                : !modes.isEmpty();
    }

    private @Nullable Object refuse(String name) {
        endModes(name);
        if (Set.of("discard", "unwatch", "close").contains(name)) {
            return null; // dropping has done that
        }
        Deadline.current().ifPresent(Deadline::check);
        throw new RedisConnectionFailureException("The connection was dropped at a deadline");
    }

    private void endModes(String name) {
        switch (name) {
            case "exec", "discard" -> modes.removeAll(List.of("multi", "watch"));
            case "unwatch" -> modes.remove("watch");
            case "closePipeline" -> modes.remove("openPipeline");
            default -> {}
        }
    }

    @SuppressWarnings("try")
    private void close() {
        closed = true;
        if (!modes.isEmpty() && isLate()) {
            drop();
        }
        if (!dropped) {
            try (Deadline.Registration held = Deadline.holdInterrupt()) {
                target.close();
            }
        }
    }

    /** Ends whatever the connection has under way or queued, and frees its place in the pool. */
    private void drop() {
        if (!dropped) {
            dropped = true;
            driver.cut(target);
            try (Wait wait = Deadline.waitFor("pool")) {
                // If others wait for the pool, it connects anew on the thread that closes.
                wait.runElsewhere(driver.closer, target::close);
            }
        }
    }

    /** Releasing a lock is never refused. No proxy can tell us of it: {@code RedisLockRegistry} is final. */
    static boolean isLateUnlock() {
        return isLate()
                && StackWalker.getInstance()
                        .walk(frames ->
                                frames.anyMatch(frame -> frame.getMethodName().equals("unlock")
                                        && frame.getClassName().contains("Lock")));
    }

    private static boolean isLate() {
        return Deadline.current().filter(Deadline::isExpired).isPresent();
    }

    /** The advice on the connection, or on a group or a cursor that it has given out. */
    private final class Part implements MethodInterceptor, InvocationHandler {

        private final Supplier<Object> part;
        private final RedisConnection origin = target;

        Part(Supplier<Object> part) {
            this.part = part;
        }

        @Override
        public @Nullable Object invoke(MethodInvocation call) {
            return invoke(this, call.getMethod(), call.getArguments());
        }

        @Override
        @SuppressWarnings("ReferenceEquality")
        public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) {
            @Nullable Object[] arguments = given == null ? new Object[0] : given;
            String name = method.getName();
            ReflectionUtils.makeAccessible(method);
            Supplier<@Nullable Object> invocation = () -> ReflectionUtils.invokeMethod(method, part.get(), arguments);
            if (method.getDeclaringClass() == Object.class) {
                return name.equals("equals") ? (Object) (proxy == arguments[0]) : invocation.get();
            }
            boolean ofConnection = part.get() == target;
            if (method.getReturnType().getName().endsWith("Commands") && !name.equals("getNativeConnection")) {
                return invocation.get() == null ? null : proxy(() -> Objects.requireNonNull(invocation.get()));
            }
            if (part.get() instanceof Cursor && (dropped || origin != target) && !name.startsWith("is")) {
                return refuse(name); // it reads from the dropped connection, and would close that once more
            }
            if (ofConnection && name.equals("close")) {
                close();
                return null;
            }
            if (ofConnection && dropped && name.equals("isClosed")) {
                return closed;
            }
            if (closed || name.startsWith("is") || LOCAL.contains(name)) {
                return invocation.get();
            }
            Object result = send(new Command(name, arguments), invocation);
            return result instanceof Cursor<?> cursor && method.getReturnType() == Cursor.class
                    ? proxy(() -> cursor)
                    : result;
        }
    }
}
