package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.R2dbcNonTransientResourceException;
import io.r2dbc.spi.ValidationDepth;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ClassUtils;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/**
 * Stops and cleans up one borrowed connection, one step after the other. A cancel names a connection and no statement,
 * so nothing else may be sent, and the pool may not have the connection back, until it has taken effect. Thread-safe.
 */
final class Session {

    /** How long after the deadline a cancel or a rollback may take before the connection is dropped. */
    private static final Duration GRACE = Duration.ofSeconds(2);

    /** The server ignores a cancel that overtakes its statement. */
    private static final Duration CANCEL_AGAIN = Duration.ofMillis(200);

    /** A stream with only an idle limit has centuries left, and adding to those would overflow a timer. */
    private static final Duration LONGEST_WAIT = Duration.ofDays(365);

    private static final boolean POSTGRES =
            ClassUtils.isPresent("io.r2dbc.postgresql.api.PostgresqlConnection", Session.class.getClassLoader());

    private final Connection physical;
    private final AtomicInteger stopsAsked = new AtomicInteger();
    private volatile int stopsDone; // written by the running step
    private volatile boolean dropped;
    private volatile Mono<Void> sending = Mono.empty();

    // Guarded by this.
    private Mono<Void> lastStep = Mono.empty();
    private boolean released;

    /** @param physical the driver's own connection */
    Session(Connection physical) {
        this.physical = physical;
    }

    /** Completes when the steps so far are done, and fails if one of them had to drop the connection. */
    synchronized Mono<Void> whenFree() {
        if (released) {
            return Mono.error(new R2dbcNonTransientResourceException("The connection has been released", "08003"));
        }
        return lastStep.then(Mono.fromRunnable(() -> {
            if (dropped) {
                throw new R2dbcNonTransientResourceException("The connection was dropped at a deadline", "08003");
            }
        }));
    }

    void delayCleanUpUntil(Mono<Void> sent) {
        sending = sent;
    }

    /** Stops whatever runs on the connection. */
    void stop() {
        int request = stopsAsked.incrementAndGet();
        // One halt answers all who asked before it ended.
        Mono<Void> halt = Mono.defer(this::halt).doOnTerminate(() -> stopsDone = stopsAsked.get());
        enqueue(Mono.defer(() -> request > stopsDone ? halt : Mono.empty()), false);
    }

    /** Stops what runs on the connection now, if that has not ended by then. */
    void stopAfter(Duration delay) {
        enqueue(whenIdle().timeout(delay, Mono.defer(this::halt)), false);
    }

    /** Runs a rollback or the like. It is never refused, but past the deadline the caller does not wait for it. */
    Mono<Void> cleanUp(Publisher<Void> step, @Nullable Deadline deadline) {
        // The server rolls back what a dropped connection leaves.
        Mono<Void> unlessDropped =
                Mono.defer(() -> dropped ? Mono.<Void>empty() : Mono.from(step)).onErrorComplete(failure -> dropped);
        return finish(unlessDropped, deadline, false);
    }

    /** Like {@link #cleanUp}, for the last step of all. A second one does nothing. */
    Mono<Void> release(Publisher<Void> close, @Nullable Deadline deadline) {
        return finish(Mono.from(close), deadline, true);
    }

    private Mono<Void> finish(Mono<Void> step, @Nullable Deadline deadline, boolean releases) {
        if (deadline == null) {
            return afterSending(step, releases);
        }
        Duration remaining = deadline.remaining();
        Duration wait = remaining.compareTo(LONGEST_WAIT) < 0 ? remaining : LONGEST_WAIT;
        // Dropping makes the step fail. Cancelling it instead would lose the connection's place in the pool.
        Mono<Void> bounded = Mono.using(
                () -> Mono.delay(wait.plus(GRACE)).then(drop()).subscribe(), timer -> step, Disposable::dispose);
        return afterSending(bounded, releases).timeout(wait, Mono.empty());
    }

    /** Cached, since that goes on when the subscriber leaves. */
    private Mono<Void> afterSending(Mono<Void> step, boolean releases) {
        return sending.then(Mono.defer(() -> enqueue(step, releases))).cache();
    }

    /** Runs the step after those before it, whether or not anybody subscribes to its outcome. */
    private Mono<Void> enqueue(Mono<Void> step, boolean releases) {
        Sinks.Empty<Void> outcome = Sinks.empty();
        Mono<Void> before;
        synchronized (this) {
            if (released) {
                return Mono.empty();
            }
            released = releases;
            before = lastStep;
            lastStep = outcome.asMono().onErrorComplete();
        }
        before.then(step).subscribe(null, outcome::tryEmitError, outcome::tryEmitEmpty);
        return outcome.asMono();
    }

    private Mono<Void> halt() {
        Mono<Void> cancel = POSTGRES ? PostgresCancel.of(physical) : null;
        if (cancel == null) {
            return drop();
        }
        Mono<Boolean> isIdle = whenIdle().thenReturn(true).cache().timeout(CANCEL_AGAIN, Mono.just(false));
        return cancel.then(isIdle)
                .repeat()
                .takeUntil(idle -> idle)
                .then()
                .timeout(GRACE)
                .onErrorResume(failure -> drop());
    }

    /** A driver tells nobody when a cancelled subscription's statement ends, but a ping is answered after it. */
    private Mono<Void> whenIdle() {
        return Mono.defer(() -> Mono.from(physical.validate(ValidationDepth.REMOTE)))
                .onErrorComplete()
                .then();
    }

    /** The pool finds the connection closed when it gets it back, and replaces it. */
    private Mono<Void> drop() {
        Mono<Void> close = Mono.defer(() -> Mono.from(physical.close()))
                .subscribeOn(Schedulers.boundedElastic()) // an embedded database blocks here
                .timeout(GRACE)
                .onErrorComplete();
        return Mono.<Void>fromRunnable(() -> dropped = true).then(close);
    }
}
