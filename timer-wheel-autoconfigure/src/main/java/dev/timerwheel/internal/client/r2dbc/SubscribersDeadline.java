package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.Deadline;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * Finds the deadline of whoever subscribes: that of the Reactor context, or else that of the thread.
 *
 * <p>A thread that blocks on a pipeline subscribes only to its first step. Each later step is subscribed to on the
 * driver's thread, inside a signal of the step before. So a step shows its deadline while it signals.
 */
final class SubscribersDeadline {

    private static final ThreadLocal<@Nullable Signal> SIGNAL = new ThreadLocal<>();

    private SubscribersDeadline() {}

    /** Makes the step anew for each subscriber, from that subscriber's deadline or null. */
    static <T> Flux<T> apply(Function<@Nullable Deadline, Publisher<T>> step) {
        return Flux.deferContextual(context -> {
            Deadline ofContext = context.getOrDefault(Deadline.class, null);
            Deadline ofThread = ofContext == null ? ofThread() : null;
            // Showing that there is none matters too: a pool serves a waiting borrower on the thread of another.
            return Flux.from(step.apply(ofContext == null ? ofThread : ofContext))
                    .hide()
                    .transform(Operators.<T, T>lift((source, actual) -> new Showing<>(actual, ofThread)));
        });
    }

    private static @Nullable Deadline ofThread() {
        Deadline current = Deadline.current().orElse(null);
        Signal signal = SIGNAL.get();
        // They differ if a timed or detached call has begun inside the signal.
        return signal != null && Objects.equals(signal.threadsOwn, current) ? signal.shown : current;
    }

    private record Signal(
            @Nullable Deadline shown, @Nullable Deadline threadsOwn) {}

    private record Showing<T>(
            CoreSubscriber<? super T> actual, @Nullable Deadline deadline) implements CoreSubscriber<T> {

        @Override
        public Context currentContext() {
            return actual.currentContext();
        }

        @Override
        public void onSubscribe(Subscription subscription) {
            actual.onSubscribe(subscription);
        }

        @Override
        public void onNext(T value) {
            signal(() -> actual.onNext(value));
        }

        @Override
        public void onError(Throwable failure) {
            signal(() -> actual.onError(failure));
        }

        @Override
        public void onComplete() {
            signal(actual::onComplete);
        }

        private void signal(Runnable delivery) {
            Signal outer = SIGNAL.get();
            SIGNAL.set(new Signal(deadline, Deadline.current().orElse(null)));
            try {
                delivery.run();
            } finally {
                SIGNAL.set(outer);
            }
        }
    }
}
