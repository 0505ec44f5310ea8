package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import io.r2dbc.spi.Batch;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.Statement;
import io.r2dbc.spi.Wrapped;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.support.AopUtils;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Decides what a deadline means for each method of a connection, and of its statements and results. These are proxies,
 * so that they keep the driver's own interfaces.
 */
final class GuardedConnection {

    /** Short, since under overload many calls time out just as they get their connection. */
    private static final Duration RECLAIM_AFTER = Duration.ofMillis(25);

    private static final ClassValue<Class<?>[]> INTERFACES = new ClassValue<>() {
        @Override
        protected Class<?>[] computeValue(Class<?> type) {
            return Arrays.stream(ClassUtils.getAllInterfacesForClass(type))
                    .filter(candidate -> Modifier.isPublic(candidate.getModifiers()))
                    .toArray(Class<?>[]::new);
        }
    };

    private final Connection connection;
    private final Session session;

    /** Set once a pool has this connection, since the guard around the pool then does the work. */
    private volatile boolean pooled;

    // Written by whoever has the connection.
    private volatile boolean used;
    private volatile Deadline.Registration reclaimer = () -> {};

    private GuardedConnection(Connection connection, Connection physical) {
        this.connection = connection;
        this.session = new Session(physical);
    }

    /** One factory bean may take its connections from another. Each connection still has one guard at work. */
    static Connection wrap(Connection connection, @Nullable Deadline deadline) {
        boolean inPool = false;
        Connection layer = connection;
        while (true) {
            if (Proxy.isProxyClass(layer.getClass()) && Proxy.getInvocationHandler(layer) instanceof Handler inner) {
                if (!inPool) {
                    return connection;
                }
                inner.guard.pooled = true;
                layer = inner.guard.connection;
            }
            inPool |= layer.getClass().getName().startsWith("io.r2dbc.pool.");
            if (layer instanceof Wrapped<?> wrapper
                    && wrapper.unwrap() instanceof Connection next
                    && !next.equals(layer)) {
                layer = next;
            } else {
                GuardedConnection guard = new GuardedConnection(connection, layer);
                if (deadline != null) {
                    guard.reclaimIfUnused(deadline);
                }
                return (Connection) guard.proxy(connection);
            }
        }
    }

    private Object proxy(Object target) {
        return Proxy.newProxyInstance(
                target.getClass().getClassLoader(), INTERFACES.get(target.getClass()), new Handler(this, target));
    }

    @SuppressWarnings("unchecked") // the methods that the casts are for are declared so
    private Publisher<?> guard(Object target, String method, Publisher<?> publisher) {
        if (target instanceof Result) {
            return like(publisher, deadline -> read(publisher, deadline));
        }
        Publisher<Void> step = (Publisher<Void>) publisher;
        return switch (method) {
            case "execute" ->
                like(publisher, deadline -> send(publisher, deadline).map(this::proxy));
            case "beginTransaction",
                    "createSavepoint",
                    "setLockWaitTimeout",
                    "setStatementTimeout",
                    "setTransactionIsolationLevel",
                    "validate" -> like(publisher, deadline -> send(publisher, deadline));
            case "commitTransaction" -> like(publisher, deadline -> commit(step, deadline));
            case "rollbackTransaction", "rollbackTransactionToSavepoint", "releaseSavepoint", "setAutoCommit" ->
                like(publisher, deadline -> session.cleanUp(step, deadline));
            default -> publisher;
        };
    }

    private <T> Flux<T> send(Publisher<T> request, @Nullable Deadline deadline) {
        return deadline == null ? session.whenFree().thenMany(request) : Exchange.within(deadline, session, request);
    }

    private <T> Flux<T> read(Publisher<T> rows, @Nullable Deadline deadline) {
        // Also when the reading is refused, since the statement may be under way already.
        return deadline == null
                ? Flux.from(rows)
                : Exchange.within(deadline, session, rows).doOnError(WheelTimeoutException.class, timeout -> {
                    if (deadline.isExpired()) {
                        session.stop();
                    }
                });
    }

    /**
     * Spring's transaction manager never releases a connection if it is cancelled while it begins the transaction. So
     * one that has had no statement when its call times out is released for it, unless its borrower soon does so.
     */
    private void reclaimIfUnused(Deadline deadline) {
        Mono<Void> reclaim = Mono.delay(RECLAIM_AFTER)
                .filter(tick -> !used && !pooled)
                .flatMap(tick -> release(deadline))
                .onErrorComplete();
        reclaimer = deadline.onExpiry(reclaim::subscribe);
    }

    private void markUsed() {
        used = true;
        reclaimer.close();
    }

    /** A commit that began in time is waited for, since nobody could tell the outcome of a cancelled one. */
    private Mono<Void> commit(Publisher<Void> commit, @Nullable Deadline deadline) {
        return session.whenFree()
                .then(
                        deadline == null
                                ? Mono.from(commit)
                                : Mono.using(() -> new Wait(deadline, "r2dbc"), wait -> Mono.from(commit), Wait::end));
    }

    private Mono<Void> release(@Nullable Deadline deadline) {
        reclaimer.close();
        // Deferred, since a pool's connection throws if it has been released already.
        return session.release(Mono.defer(() -> Mono.from(connection.close())), deadline);
    }

    /** Drivers declare a {@code Mono} or a {@code Flux} where the specification has a {@code Publisher}. */
    private static <T> Publisher<T> like(Publisher<?> original, Function<@Nullable Deadline, Publisher<T>> step) {
        Flux<T> guarded = SubscribersDeadline.apply(step);
        return original instanceof Mono ? Mono.fromDirect(guarded) : guarded;
    }

    private record Handler(GuardedConnection guard, Object target) implements InvocationHandler {

        @Override
        @SuppressWarnings("ReferenceEquality")
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
            String name = method.getName();
            if (name.equals("equals") && arguments != null) {
                return proxy == arguments[0];
            }
            if (name.equals("close") && target instanceof Connection && !guard.pooled) {
                return Mono.fromDirect(SubscribersDeadline.apply(guard::release));
            }
            if (name.equals("execute")) {
                guard.markUsed();
            }
            Object result = AopUtils.invokeJoinpointUsingReflection(target, method, arguments);
            if (guard.pooled || name.equals("unwrap")) {
                return result;
            }
            if (result == target) {
                return proxy;
            }
            if (result instanceof Statement || result instanceof Batch || result instanceof Result) {
                return guard.proxy(result);
            }
            return result instanceof Publisher<?> publisher ? guard.guard(target, name, publisher) : result;
        }
    }
}
