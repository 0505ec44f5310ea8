package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.reactor.CallContext;
import dev.timerwheel.internal.reactor.Origin;
import dev.timerwheel.internal.reactor.ReactiveWait;
import dev.timerwheel.internal.reactor.WaitSubscriber;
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
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Pattern;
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

    private static final String CLIENT = "r2dbc";

    /** Short, since under overload many calls time out just as they get their connection. */
    private static final Duration RECLAIM_UNUSED_AFTER = Duration.ofMillis(25);

    private static final Pattern RESETS_SESSION = Pattern.compile(
            "^\\s*(set|reset|discard|unlisten)\\b|set_config|advisory_unlock", Pattern.CASE_INSENSITIVE);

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
    private final boolean inPool;
    private final Duration commitGrace;
    private final Origin borrower;
    private final Origin lender = Origin.here();

    /** Open until the connection is given back. */
    private final @Nullable ReactiveWait loan;

    /** Set once a pool has this connection, since the guard around the pool then does the work. */
    private volatile boolean passive;

    // Written by whoever has the connection.
    private volatile boolean used;
    private volatile SessionTransaction transaction;
    private volatile boolean timedOut;
    private volatile boolean dirty;

    private GuardedConnection(
            Connection connection, Connection physical, boolean inPool, Origin borrower, Duration commitGrace) {
        this.connection = connection;
        this.session = new Session(physical);
        this.inPool = inPool;
        this.commitGrace = commitGrace;
        this.borrower = borrower;
        this.loan = borrower.isTimed() ? borrower.waitFor("pool") : null;
        this.transaction = new SessionTransaction(connection, borrower.deadline(), loan != null && loan.isCleanUp());
        if (loan != null) {
            loan.stopTiming();
            Duration patience = loan.cleanupGrace().plus(Session.GRACE);
            loan.onExpiry(() -> reclaim(patience));
        }
    }

    /** One factory bean may take its connections from another. Each connection still has one guard at work. */
    static Connection wrap(Connection connection, Origin borrower, Duration commitGrace) {
        boolean inPool = false;
        Connection layer = connection;
        while (true) {
            if (Proxy.isProxyClass(layer.getClass()) && Proxy.getInvocationHandler(layer) instanceof Handler inner) {
                if (!inPool) {
                    return connection;
                }
                inner.guard.passive = true;
                layer = inner.guard.connection;
            }
            inPool |= layer.getClass().getName().startsWith("io.r2dbc.pool.");
            if (layer instanceof Wrapped<?> wrapper
                    && wrapper.unwrap() instanceof Connection next
                    && !next.equals(layer)) {
                layer = next;
            } else {
                return (Connection)
                        new GuardedConnection(connection, layer, inPool, borrower, commitGrace).proxy(connection, null);
            }
        }
    }

    private Object proxy(Object target, @Nullable String sql) {
        return Proxy.newProxyInstance(
                target.getClass().getClassLoader(), INTERFACES.get(target.getClass()), new Handler(this, target, sql));
    }

    /** Returns what a method of the target does for a subscriber of this origin. */
    private Publisher<?> step(Handler target, String method, Object argument, Flux<?> original, Origin origin) {
        if (target.object instanceof Result) {
            // Never refused, since the statement may be under way already, and must then be stopped.
            return origin.isTimed()
                    ? WaitSubscriber.flux(origin, CLIENT, wait -> watch(original, origin, target.sql, wait))
                    : original;
        }
        return switch (method) {
            case "execute" -> execute(original, origin, target.sql).map(result -> proxy(result, target.sql));
            case "beginTransaction" ->
                send(original, origin, null, wait -> {
                    if (connection.isAutoCommit()) {
                        transaction =
                                new SessionTransaction(connection, origin.deadline(), wait != null && wait.isCleanUp());
                    }
                });
            case "createSavepoint" -> send(original, origin, null, wait -> transaction.open.savepoint(argument));
            case "setLockWaitTimeout", "setStatementTimeout", "setTransactionIsolationLevel", "validate" ->
                send(original, origin, null, wait -> {});
            case "commitTransaction" -> commit(original.then(), origin);
            case "rollbackTransaction" -> cleanUp(original.doFirst(() -> transaction.open.end(false)), origin);
            case "rollbackTransactionToSavepoint" ->
                cleanUp(original.doOnComplete(() -> transaction.open.savepointRollback(argument)), origin);
            case "releaseSavepoint", "setAutoCommit" -> cleanUp(original, origin);
            case "close" -> release(origin.untilDeadline());
            default -> original;
        };
    }

    private <T> Flux<T> execute(Flux<T> statement, Origin origin, @Nullable String sql) {
        boolean first = !used;
        used = true;
        AtomicBoolean sent = new AtomicBoolean();
        return send(statement, origin, sql, wait -> {
                    sent.set(true);
                    transaction.sending(sql, origin, wait);
                })
                .doOnError(WheelTimeoutException.class, timeout -> {
                    // What was refused may have been clean-up, unless it was the work that a rollback now undoes.
                    boolean refusedCleanUp = !sent.get() && (timedOut || (!first && connection.isAutoCommit()));
                    boolean stoppedReset =
                            !first && sql != null && RESETS_SESSION.matcher(sql).find();
                    if (refusedCleanUp || stoppedReset) {
                        dirty = true;
                    }
                    timedOut = true;
                });
    }

    private <T> Flux<T> send(
            Flux<T> request, Origin origin, @Nullable String sql, Consumer<@Nullable ReactiveWait> sending) {
        if (!origin.isTimed()) {
            return session.send(request, () -> {
                sending.accept(null);
                return false;
            });
        }
        return WaitSubscriber.flux(origin, CLIENT, wait -> {
            wait.check();
            return session.send(watch(request, origin, sql, wait), () -> {
                wait.check();
                sending.accept(wait);
                return transaction.isJoinedRead(origin, sql);
            });
        });
    }

    /** Where only dropping the connection stops a statement, a joined read is left to end, so that the transaction lives. */
    private <T> Flux<T> watch(Flux<T> request, Origin origin, @Nullable String sql, ReactiveWait wait) {
        return !session.canCancel() && transaction.isJoinedRead(origin, sql)
                ? request
                : session.watch(request, wait, () -> loan != null && loan.isLate());
    }

    private Mono<Void> commit(Mono<Void> commit, Origin origin) {
        return origin.isTimed()
                ? Mono.using(() -> origin.waitFor(CLIENT), wait -> commit(commit, origin, wait), ReactiveWait::close)
                : commit(commit, origin, null);
    }

    /** A late commit is refused at once, and does not wait for its turn. */
    private Mono<Void> commit(Mono<Void> commit, Origin origin, @Nullable ReactiveWait wait) {
        if (wait != null) {
            wait.check();
        }
        Mono<Void> unlessForbidden = Mono.fromRunnable(() -> transaction.committing(wait))
                .onErrorResume(timeout -> Mono.from(connection.rollbackTransaction())
                        .onErrorComplete()
                        .then(Mono.error(timeout)))
                .then(commit);
        Duration left = Objects.requireNonNullElse(origin.untilDeadline(), Session.FOR_EVER);
        return session.commit(
                unlessForbidden, left.plus(commitGrace), failure -> wait == null ? failure : wait.timeout(failure));
    }

    private Mono<Void> cleanUp(Flux<?> step, Origin origin) {
        return session.cleanUp(step.then(), origin.untilDeadline());
    }

    private Mono<Void> release(@Nullable Duration left) {
        if (loan != null) {
            loan.close();
        }
        // Deferred, since a pool's connection throws if it has been released already.
        return session.release(Mono.defer(() -> Mono.from(connection.close())), () -> dirty && inPool, left);
    }

    /**
     * Releases the connection for a call that has timed out, unless its borrower does. Spring's transaction manager never
     * does if it is cancelled while it begins the transaction. Of one that has been used, the state is unknown.
     */
    private void reclaim(Duration patience) {
        Mono.delay(RECLAIM_UNUSED_AFTER)
                .delayUntil(tick -> used ? Mono.delay(patience).doOnNext(late -> dirty = true) : Mono.empty())
                .filter(tick -> !passive)
                .flatMap(tick -> release(Duration.ZERO))
                .onErrorComplete()
                .subscribe();
    }

    private record Handler(
            GuardedConnection guard,
            Object object,
            @Nullable String sql) implements InvocationHandler {

        @Override
        @SuppressWarnings("ReferenceEquality")
        public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
            String name = method.getName();
            if (name.equals("equals") && arguments != null) {
                return proxy == arguments[0];
            }
            Object result = name.equals("close") && object instanceof Connection && !guard.passive
                    ? Mono.empty()
                    : AopUtils.invokeJoinpointUsingReflection(object, method, arguments);
            if (guard.passive || name.equals("unwrap")) {
                return result;
            }
            if (result == object) {
                return proxy;
            }
            Object argument = arguments == null ? name : arguments[0];
            if (result instanceof Statement || result instanceof Batch || result instanceof Result) {
                return guard.proxy(result, object instanceof Connection && arguments != null ? (String) argument : sql);
            }
            if (!(result instanceof Publisher<?> original)) {
                return result;
            }
            Flux<?> guarded = Flux.deferContextual(context -> guard.step(
                    this,
                    name,
                    argument,
                    Flux.from(original).contextWrite(context),
                    CallContext.originIn(context, guard.borrower.ofLaterStep(guard.lender))));
            // Drivers declare a Mono or a Flux where the specification has a Publisher.
            return original instanceof Mono ? Mono.fromDirect(guarded) : guarded;
        }
    }
}
