package dev.timerwheel.internal.client.mongo;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.MongoIterable;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Stands in for a database, a collection, a query, a cursor or a session. It looks for a deadline at each operation,
 * since applications keep collections for longer than one call.
 */
final class Guarded implements InvocationHandler {

    /** The server's clock is coarse. Were it to give up first, the call would fail with its error and no timeout. */
    private static final long MARGIN_MILLIS = 25;

    private final Object target;
    private final @Nullable ClientSession session;
    private final TimerTemplate interrupting;

    private Guarded(Object target, @Nullable ClientSession session, TimerTemplate interrupting) {
        this.target = target;
        this.interrupting = interrupting;
        this.session = session;
    }

    /** @param session that which the database adds to its operations, if any */
    static MongoDatabase database(MongoDatabase database, @Nullable ClientSession session, TimerTemplate interrupting) {
        return wrap(MongoDatabase.class, database, session, interrupting);
    }

    static ClientSession session(ClientSession session, TimerTemplate interrupting) {
        return wrap(ClientSession.class, session, null, interrupting);
    }

    /** @param own the timeout that the application has set, where null and zero mean none */
    static long timeoutMillis(Deadline deadline, @Nullable Long own) {
        // The server takes no more than an int.
        long ours = Math.min(deadline.remaining().toMillis() + MARGIN_MILLIS, Integer.MAX_VALUE);
        return own == null || own == 0 ? ours : Math.min(own, ours);
    }

    private static <T> T wrap(
            Class<T> type, Object target, @Nullable ClientSession session, TimerTemplate interrupting) {
        // One factory bean may route to another.
        boolean wrapped =
                Proxy.isProxyClass(target.getClass()) && Proxy.getInvocationHandler(target) instanceof Guarded;
        return type.cast(
                wrapped
                        ? target
                        : Proxy.newProxyInstance(
                                type.getClassLoader(),
                                new Class<?>[] {type},
                                new Guarded(target, session, interrupting)));
    }

    @Override
    @SuppressWarnings({"ReferenceEquality", "unchecked"})
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) {
        if (method.getName().equals("equals") && arguments != null) {
            return proxy == arguments[0];
        }
        if (method.getName().startsWith("forEach") && arguments != null) {
            // Row by row, so that the application's action is outside our interrupt.
            try (MongoCursor<?> rows =
                    proxy instanceof MongoIterable<?> query ? query.iterator() : (MongoCursor<?>) proxy) {
                while (rows.hasNext()) {
                    ((Consumer<Object>) arguments[0]).accept(rows.next());
                }
            }
            return null;
        }
        Object result = run(method, arguments);
        Class<?> type = method.getReturnType();
        if (result == target && type.isInstance(proxy)) {
            return proxy;
        }
        return result != null && isGuarded(type) ? wrap(type, result, session, interrupting) : result;
    }

    @SuppressWarnings("try")
    private @Nullable Object run(Method method, Object @Nullable [] arguments) {
        String name = method.getName();
        if (name.equals("close") || name.equals("abortTransaction")) {
            // On an interrupted thread the driver sends nothing, and the server would keep the cursor or the locks.
            try (Deadline.Registration held = Deadline.holdInterrupt()) {
                return ReflectionUtils.invokeMethod(method, target, arguments);
            }
        }
        if (!isOperation(method)) {
            return ReflectionUtils.invokeMethod(method, target, arguments);
        }
        Deadline deadline = Deadline.current().orElse(null);
        try (Deadline.Registration wait = Deadline.blockedOn("mongo")) {
            if (deadline == null) {
                return ReflectionUtils.invokeMethod(method, target, arguments);
            }
            deadline.check();
            if (target instanceof ClientSession) {
                // An interrupt would leave the outcome of the commit unknown.
                try (Deadline.Registration held = Deadline.holdInterrupt()) {
                    return ReflectionUtils.invokeMethod(method, target, arguments);
                }
            }
            return interruptibly(deadline, method, arguments);
        }
    }

    /** The driver's timeout does not end its wait for the pool, which an interrupt does. */
    private @Nullable Object interruptibly(Deadline deadline, Method method, Object @Nullable [] arguments) {
        Object receiver = isInTransaction(arguments) ? target : limited(deadline);
        AtomicReference<@Nullable Object> result = new AtomicReference<>();
        try {
            interrupting.run(
                    deadline.remaining(), () -> result.set(ReflectionUtils.invokeMethod(method, receiver, arguments)));
            return result.get();
        } catch (WheelTimeoutException timeout) {
            if (result.get() instanceof MongoCursor<?> late) {
                Deadline.detached(() -> {
                    late.close();
                    return late;
                });
            }
            throw timeout;
        }
    }

    private boolean isOperation(Method method) {
        String name = method.getName();
        if (target instanceof ClientSession) {
            return name.equals("commitTransaction");
        }
        return !name.startsWith("get") && !name.startsWith("with") && method.getDeclaringClass() != Object.class;
    }

    private boolean isInTransaction(Object @Nullable [] arguments) {
        ClientSession used = arguments != null && arguments[0] instanceof ClientSession given ? given : session;
        return used != null && used.hasActiveTransaction();
    }

    /** A query and its cursor have the timeout of the collection that they came from. */
    private Object limited(Deadline deadline) {
        if (target instanceof MongoDatabase database) {
            return database.withTimeout(timeoutMillis(deadline, database.getTimeout(MILLISECONDS)), MILLISECONDS);
        }
        if (target instanceof MongoCollection<?> collection) {
            return collection.withTimeout(timeoutMillis(deadline, collection.getTimeout(MILLISECONDS)), MILLISECONDS);
        }
        return target;
    }

    private static boolean isGuarded(Class<?> type) {
        return type == MongoDatabase.class
                || type == MongoCollection.class
                || MongoIterable.class.isAssignableFrom(type)
                || MongoCursor.class.isAssignableFrom(type);
    }
}
