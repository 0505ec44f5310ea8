package dev.timerwheel.internal.reactor;

import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;

/**
 * A subscription that another thread may end with a failure. Signals stay serial, and none is sent under the lock. An
 * element that comes too late is discarded, where Reactor's own operators would drop it, and so leak a buffer.
 */
abstract class StoppableSubscriber<T> implements CoreSubscriber<T>, Subscription {

    final CoreSubscriber<? super T> actual;
    final boolean single;
    final Operators.DeferredSubscription upstream = new Operators.DeferredSubscription();

    // Guarded by this object's monitor.
    int emitting = 1; // signals under way, starting with onSubscribe
    private @Nullable Throwable deferred;

    StoppableSubscriber(CoreSubscriber<? super T> actual, boolean single) {
        this.actual = actual;
        this.single = single;
    }

    /** Returns whether an element is to be passed on. Called under the lock. */
    abstract boolean takeElement();

    /** No signal is under way any more. Called under the lock. */
    void onQuiet() {}

    /** Returns whether the source's end is to be passed on. */
    abstract boolean sourceEnded(@Nullable Throwable failure);

    /** Sends the failure from a thread that is neither the source's nor a hook's. */
    abstract void failElsewhere(Throwable failure);

    @Override
    public final Context currentContext() {
        return actual.currentContext();
    }

    @Override
    public final void onSubscribe(Subscription subscription) {
        upstream.set(subscription);
    }

    @Override
    public final void onNext(T element) {
        // A Mono is over with its value: many subscribers cancel as soon as they have it.
        if (!(single ? sourceEnded(null) : beginEmitting())) {
            Operators.onDiscard(element, currentContext());
        } else if (single) {
            actual.onNext(element);
            actual.onComplete();
        } else {
            try {
                actual.onNext(element);
            } finally {
                endEmitting();
            }
        }
    }

    @Override
    public final void onError(Throwable failure) {
        if (sourceEnded(failure)) {
            actual.onError(failure);
        }
    }

    @Override
    public final void onComplete() {
        if (sourceEnded(null)) {
            actual.onComplete();
        }
    }

    final void signalOnSubscribe() {
        actual.onSubscribe(this);
        endEmitting();
    }

    /** Returns true if a signal is under way. The failure then follows that signal, by {@link #failElsewhere}. */
    final synchronized boolean deferIfEmitting(Throwable failure) {
        deferred = emitting > 0 ? failure : null;
        return emitting > 0;
    }

    private synchronized boolean beginEmitting() {
        boolean taken = takeElement();
        emitting += taken ? 1 : 0;
        return taken;
    }

    private void endEmitting() {
        Throwable failure;
        synchronized (this) {
            if (--emitting > 0) {
                return;
            }
            failure = deferred;
            onQuiet();
        }
        if (failure != null) {
            failElsewhere(failure);
        }
    }
}
