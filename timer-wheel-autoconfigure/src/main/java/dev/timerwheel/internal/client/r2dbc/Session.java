package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.reactor.ReactiveWait;
import io.r2dbc.postgresql.api.PostgresqlConnection;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import io.r2dbc.spi.Result;
import io.r2dbc.spi.ValidationDepth;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Sends, stops and cleans up on one borrowed connection, one step after the other. Thread-safe.
 *
 * <p>A cancel names a connection and no statement, so nothing else may be sent, and the pool may not have the connection
 * back, until it has taken effect. At a deadline the hook races with the subscriber's rollback. So every step first stops
 * the requests that are late, and it does not matter which comes first.
 */
final class Session {

    /** How long after the deadline a cancel or a rollback may take before the connection is dropped. */
    static final Duration GRACE = Duration.ofSeconds(2);

    /** A stream with only an idle limit has centuries left, and adding to those would overflow a timer. */
    static final Duration FOR_EVER = Duration.ofDays(365);

    /** The server ignores a cancel that overtakes its statement. */
    private static final Duration CANCEL_AGAIN = Duration.ofMillis(200);

    private static final boolean POSTGRES = Classes.isPresent("io.r2dbc.postgresql.api.PostgresqlConnection");

    static final boolean MARIADB = Classes.isPresent("org.mariadb.r2dbc.api.MariadbConnection");

    private static final String SAVEPOINT = "SAVEPOINT timer_wheel";

    private final Connection physical;
    private final AtomicReference<Mono<Void>> lastStep = new AtomicReference<>(Mono.empty());

    /** For each request that may be running, whether it is to be stopped. */
    private final Set<BooleanSupplier> running = ConcurrentHashMap.newKeySet();

    // Written by the running step.
    private volatile boolean inSavepoint;
    private volatile boolean stopped;
    private volatile boolean dropped;
    private volatile boolean released;

    /** @param physical the driver's own connection */
    Session(Connection physical) {
        this.physical = physical;
    }

    boolean canCancel() {
        return POSTGRES && physical instanceof PostgresqlConnection;
    }

    /**
     * Subscribes to the request as a step of its own. Otherwise a cancellation just then could release the connection, and
     * the request go out under its next user. The step ends at the first signal, since H2 answers inside it.
     *
     * @param sending run at its turn. It may refuse the request, and says whether the transaction is to survive a cancel
     */
    <T> Flux<T> send(Flux<T> request, BooleanSupplier sending) {
        Mono<Void> prepared = Mono.fromRunnable(() -> {
            requireOpen();
            keepSavepoint(sending.getAsBoolean() && canCancel());
        });
        return Flux.from(subscriber -> enqueue(Mono.create(sent -> {
            prepared.thenMany(request).doOnEach(signal -> sent.success()).subscribe(subscriber);
            sent.success();
        })));
    }

    /**
     * Has a request, or the reading of its rows, stopped at the deadline. A subscriber that merely leaves, as {@code
     * take(1)} does, must not fail a transaction that goes on: only a request without an answer is stopped then.
     *
     * @param borrowerLeft whether the call that has borrowed the connection is given up too
     */
    <T> Flux<T> watch(Publisher<T> request, ReactiveWait wait, BooleanSupplier borrowerLeft) {
        Instant due = wait.budget().map(Instant.now()::plus).orElse(null);
        if (due == null) {
            return Flux.from(request);
        }
        AtomicBoolean answered = new AtomicBoolean();
        BooleanSupplier mustStop =
                () -> wait.isLate() && (!wait.wasCancelled() || (!answered.get() && borrowerLeft.getAsBoolean()));
        return Flux.from(request)
                .doOnSubscribe(subscription -> running.add(mustStop))
                .doOnNext(value -> answered.set(true))
                .doOnTerminate(() -> running.remove(mustStop))
                .doOnCancel(() -> {
                    if (mustStop.getAsBoolean()) {
                        enqueue(Mono.empty());
                    } else if (running.remove(mustStop) && !answered.get()) {
                        enqueue(whenIdle().timeout(Duration.between(Instant.now(), due), Mono.defer(this::stop)));
                    }
                })
                // A statement that we stop fails after its subscriber has left, which Reactor would log as an error.
                .contextWrite(
                        context -> context.put("reactor.onErrorDropped.local", (Consumer<Throwable>) failure -> {}));
    }

    /** A commit that began in time is not cancelled, since nobody could tell its outcome. It fails after the grace. */
    Mono<Void> commit(Mono<Void> commit, Duration dropAfter, UnaryOperator<Throwable> inDoubt) {
        Mono<Void> bounded = dropAfter(dropAfter, commit).onErrorMap(failure -> dropped, inDoubt);
        return enqueue(Mono.fromRunnable(this::requireOpen).then(bounded).doFirst(() -> inSavepoint = false));
    }

    /**
     * Runs a rollback or the like. It is never refused, but past the deadline the caller does not wait for it.
     *
     * @param left the time to the deadline, or null if there is none
     */
    Mono<Void> cleanUp(Mono<Void> step, @Nullable Duration left) {
        // The server rolls back what a dropped connection leaves.
        return finish(
                Mono.defer(() -> dropped || released ? Mono.<Void>empty() : step)
                        .doFirst(() -> inSavepoint = false)
                        .onErrorComplete(failure -> dropped),
                left);
    }

    /** Like {@link #cleanUp}, for the last step of all. A second one does nothing. */
    Mono<Void> release(Mono<Void> close, BooleanSupplier dirty, @Nullable Duration left) {
        Mono<Void> reset = Mono.defer(() -> {
            if (dropped || dirty.getAsBoolean()) {
                return drop();
            }
            // The pool knows of no transaction that a stopped statement has begun by itself.
            return stopped ? Mono.from(physical.rollbackTransaction()).onErrorResume(failure -> drop()) : Mono.empty();
        });
        return finish(
                Mono.defer(() -> released ? Mono.empty() : reset.then(close).doOnTerminate(() -> released = true)),
                left);
    }

    private Mono<Void> finish(Mono<Void> step, @Nullable Duration left) {
        return left == null
                ? enqueue(step)
                : enqueue(dropAfter(left.plus(GRACE), step)).timeout(left, Mono.empty());
    }

    /** Dropping makes the step fail. Cancelling it instead would lose the connection's place in the pool. */
    private Mono<Void> dropAfter(Duration delay, Mono<Void> step) {
        return delay.compareTo(FOR_EVER) >= 0
                ? step
                : Mono.using(() -> Mono.delay(delay).then(drop()).subscribe(), timer -> step, Disposable::dispose);
    }

    /** Runs the step after those before it, whether or not anybody subscribes to its outcome. */
    private Mono<Void> enqueue(Mono<Void> step) {
        Sinks.Empty<Void> outcome = Sinks.empty();
        lastStep.getAndSet(outcome.asMono().onErrorComplete())
                .then(Mono.defer(() -> running.removeIf(BooleanSupplier::getAsBoolean) ? stop() : Mono.empty()))
                .then(step)
                .subscribe(null, outcome::tryEmitError, outcome::tryEmitEmpty);
        return outcome.asMono();
    }

    /** A cancel fails PostgreSQL's whole transaction. Reads in a row share a savepoint, and none waits for its answer. */
    private void keepSavepoint(boolean wanted) {
        if (wanted != inSavepoint) {
            inSavepoint = wanted;
            execute(wanted ? SAVEPOINT : "RELEASE " + SAVEPOINT)
                    .onErrorComplete()
                    .subscribe();
        }
    }

    private Mono<Void> execute(String sql) {
        return Flux.defer(() -> physical.createStatement(sql).execute())
                .flatMap(Result::getRowsUpdated)
                .then();
    }

    private void requireOpen() {
        if (dropped || released) {
            throw new R2dbcNonTransientResourceException(
                    dropped ? "The connection was dropped at a deadline" : "The connection has been released", "08003");
        }
    }

    private Mono<Void> stop() {
        stopped = true;
        if (released || dropped) {
            return Mono.empty();
        }
        if (!canCancel()) {
            // Cached, since a login that is cancelled leaves its socket open.
            Mono<Void> kill = MARIADB ? MariaDbKill.statementOf(physical).cache() : Mono.empty();
            return drop().then(kill.timeout(GRACE).onErrorComplete());
        }
        Mono<Boolean> isIdle = whenIdle().thenReturn(true).cache().timeout(CANCEL_AGAIN, Mono.just(false));
        return ((PostgresqlConnection) physical)
                .cancelRequest()
                .then(isIdle)
                .repeat()
                .takeUntil(idle -> idle)
                .then(inSavepoint ? execute("ROLLBACK TO " + SAVEPOINT) : Mono.empty())
                .timeout(GRACE)
                .onErrorResume(failure -> drop());
    }

    /** A driver tells nobody when a cancelled subscription's statement ends, but a ping is answered after it. */
    private Mono<Void> whenIdle() {
        return Mono.defer(() -> released ? Mono.empty() : Mono.from(physical.validate(ValidationDepth.REMOTE)))
                .onErrorComplete()
                .then();
    }

    /** The pool finds the connection closed when it gets it back, and replaces it. */
    private Mono<Void> drop() {
        Mono<Void> close = Mono.defer(() -> Mono.from(physical.close()))
                .subscribeOn(Schedulers.boundedElastic()) // an embedded database blocks here
                .timeout(GRACE)
                .onErrorComplete();
        return Mono.defer(() -> {
            boolean first = !dropped;
            dropped = true;
            return first ? close : Mono.empty();
        });
    }
}
