package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * One request to the database, or the reading of its result, under a deadline.
 *
 * <p>At the deadline a timed stream or an interrupted {@code block()} cancels, which races with the hook. Both ask for
 * the statement to be stopped, so that comes before the subscriber's clean-up, whichever of them sets that off.
 */
final class Exchange<T> extends BaseSubscriber<T> {

    private final Session session;
    private final Deadline deadline;
    private final FluxSink<T> subscriber;
    private final Sinks.Empty<Void> sent = Sinks.empty();
    private final Wait wait;

    // Written by the driver's signals.
    private volatile boolean answered;
    private volatile boolean complete;

    private Exchange(Session session, Deadline deadline, FluxSink<T> subscriber) {
        this.session = session;
        this.deadline = deadline;
        this.subscriber = subscriber;
        this.wait = new Wait(deadline, "r2dbc");
    }

    static <T> Flux<T> within(Deadline deadline, Session session, Publisher<T> request) {
        return Flux.create(subscriber -> new Exchange<>(session, deadline, subscriber).send(request));
    }

    private void send(Publisher<T> request) {
        // Or a cancellation just now could release the connection, and the request go out under its next user.
        session.delayCleanUpUntil(sent.asMono());
        try {
            if (!subscriber.isCancelled()) {
                session.whenFree().thenMany(request).subscribe(this);
            }
            subscriber.onCancel(this::onCancelled);
        } finally {
            sent.tryEmitEmpty();
        }
        wait.onTimeout(timeout -> {
            cancel();
            session.stop();
            subscriber.error(timeout);
        });
    }

    private void onCancelled() {
        // Even if the hook has ended the wait: it may not have got as far as stopping the statement.
        wait.end();
        if (complete) {
            return;
        }
        cancel();
        if (deadline.isExpired()) {
            session.stop();
        } else if (!answered) {
            // Such as when the client hangs up. The call is over, and its hooks with it, but the statement runs on.
            session.stopAfter(deadline.remaining());
        }
    }

    @Override
    public Context currentContext() {
        // A statement that we stop fails after we have left, which Reactor would log as an error.
        return Context.of(subscriber.contextView())
                .put("reactor.onErrorDropped.local", (Consumer<Throwable>) failure -> {});
    }

    @Override
    protected void hookOnSubscribe(Subscription subscription) {
        subscriber.onRequest(this::request);
    }

    @Override
    protected void hookOnNext(T value) {
        answered = true;
        sent.tryEmitEmpty();
        if (isDisposed()) {
            Operators.onDiscard(value, currentContext());
            return;
        }
        subscriber.next(value);
        // A driver that answers inside subscribe() gets here before onCancel is set.
        if (subscriber.isCancelled()) {
            onCancelled();
        }
    }

    @Override
    protected void hookOnError(Throwable failure) {
        complete = true;
        sent.tryEmitEmpty();
        if (wait.end()) {
            subscriber.error(failure);
        }
    }

    @Override
    protected void hookOnComplete() {
        complete = true;
        sent.tryEmitEmpty();
        if (wait.end()) {
            subscriber.complete();
        }
    }
}
