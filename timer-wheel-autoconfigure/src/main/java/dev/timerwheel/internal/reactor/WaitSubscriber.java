package dev.timerwheel.internal.reactor;

import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.scheduler.Schedulers;

/**
 * Keeps a {@link ReactiveWait} open for one subscription. At the deadline it cancels the operation, after the wait's
 * other stops, and fails the subscriber. A failure after the deadline becomes the timeout. Thread-safe.
 */
public final class WaitSubscriber<T> extends StoppableSubscriber<T> {

    private final ReactiveWait wait;
    private final AtomicBoolean over = new AtomicBoolean();
    private volatile boolean cancelled;

    private WaitSubscriber(ReactiveWait wait, Subscriber<? super T> actual, boolean single) {
        super(Operators.toCoreSubscriber(actual), single);
        this.wait = wait;
    }

    /** Makes the operation anew for each subscription. To refuse a late one, the function calls {@link ReactiveWait#check()}. */
    public static <T> Mono<T> mono(Origin origin, String client, Function<ReactiveWait, Mono<T>> operation) {
        return Mono.fromDirect(actual -> new WaitSubscriber<T>(origin.waitFor(client), actual, true).run(operation));
    }

    /** Like {@link #mono}. */
    public static <T> Flux<T> flux(Origin origin, String client, Function<ReactiveWait, Publisher<T>> operation) {
        return Flux.from(actual -> new WaitSubscriber<T>(origin.waitFor(client), actual, false).run(operation));
    }

    private void run(Function<ReactiveWait, ? extends Publisher<T>> operation) {
        signalOnSubscribe();
        Publisher<T> source;
        try {
            source = operation.apply(wait);
        } catch (RuntimeException refused) {
            onError(refused);
            return;
        }
        if (!over.get()) {
            wait.onExpiry(this::expire);
        }
        // Even if it is over, since only a cancellation releases what has begun, such as the body of a response.
        source.subscribe(this);
    }

    @Override
    public void request(long n) {
        upstream.request(n);
    }

    /** A cancel after the end is not passed on: R2DBC's pool would take back a connection that is in use. */
    @Override
    public void cancel() {
        cancelled = true;
        if (end()) {
            upstream.cancel();
        }
    }

    @Override
    boolean takeElement() {
        return !over.get();
    }

    @Override
    boolean sourceEnded(@Nullable Throwable failure) {
        if (!end()) {
            return false;
        }
        try {
            if (failure != null) {
                wait.check(failure);
            }
            return true;
        } catch (WheelTimeoutException timeout) {
            actual.onError(timeout);
            return false;
        }
    }

    /** The application's operators would otherwise run in the hook, and hold up those of other calls. */
    @Override
    void failElsewhere(Throwable failure) {
        Schedulers.parallel().schedule(() -> {
            // Reactor would log it as dropped.
            if (!cancelled) {
                actual.onError(failure);
            }
        });
    }

    private void expire() {
        if (end()) {
            // Made here, so that a blocked caller's clean-up has begun before its interrupt is due.
            WheelTimeoutException timeout = wait.timeout(null);
            try {
                upstream.cancel();
            } finally {
                if (!deferIfEmitting(timeout)) {
                    failElsewhere(timeout);
                }
            }
        }
    }

    private boolean end() {
        boolean first = over.compareAndSet(false, true);
        if (first) {
            wait.close();
        }
        return first;
    }
}
