package dev.timerwheel.aspect;

import dev.timerwheel.WheelInternals;
import dev.timerwheel.internal.guard.Outcome;
import dev.timerwheel.internal.guard.Scope;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One subscription to a {@link PublisherMethod}'s result.
 *
 * <p>The source's end, a cancellation and the two limits race to set {@code done}; the winner counts the call and sends
 * the only terminal signal. A timeout that comes during {@code onNext} is left for the emitting thread to send, which
 * keeps signals serial. No signal is sent under the lock.
 */
final class TimedSubscriber implements CoreSubscriber<Object>, Subscription {

    private final PublisherMethod method;
    private final CoreSubscriber<? super Object> actual;
    private final boolean single;
    private final Context context;
    private final Executor callerContext;
    private final long startNanos;
    private final @Nullable Scope scope;
    private final Operators.DeferredSubscription upstream = new Operators.DeferredSubscription();

    // Guarded by this object's monitor.
    private @Nullable IdleWatch idle;
    private boolean done;
    private long demand;
    private int emitting = 1; // signals under way, starting with onSubscribe
    private @Nullable Throwable heldBack;

    /** Our calls into the source that have not returned. Past the limit they are what we know to be overrunning. */
    private int inSource; // guarded by this object's monitor

    private TimedSubscriber(PublisherMethod method, CoreSubscriber<? super Object> actual, boolean single) {
        this.method = method;
        this.actual = actual;
        this.single = single;
        this.context = actual.currentContext().put(method, this);
        this.callerContext = SpringCallerContext.INSTANCE.captureWith(actual.currentContext());
        this.startNanos = method.nowNanos();
        Duration limit = method.limits.total();
        this.scope = limit == null ? null : method.site().open(limit, false, Scope.current());
    }

    static void subscribe(
            PublisherMethod method, CorePublisher<?> source, CoreSubscriber<? super Object> actual, boolean single) {
        TimedSubscriber subscriber;
        try {
            subscriber = new TimedSubscriber(method, actual, single);
            subscriber.watchGaps();
        } catch (RuntimeException refused) {
            Operators.error(actual, refused);
            return;
        }
        actual.onSubscribe(subscriber);
        subscriber.endEmitting();
        if (subscriber.scope != null) {
            subscriber.scope.listen(() -> subscriber.expire(null), subscriber::wheelClosed);
        }
        subscriber.callSource(() -> source.subscribe(subscriber));
    }

    /** Stops the clocks of the subscription that this context belongs to, or throws if it is too late for that. */
    static void settle(ContextView context, PublisherMethod method) {
        TimedSubscriber subscriber = context.getOrDefault(method, null);
        if (subscriber != null && !subscriber.stopClocks()) {
            throw Objects.requireNonNull(
                            Objects.requireNonNull(subscriber.scope).expired())
                    .timeout(null);
        }
    }

    @Override
    public Context currentContext() {
        return context;
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream.set(subscription);
    }

    @Override
    public void request(long n) {
        if (Operators.validate(n)) {
            synchronized (this) {
                demand = Operators.addCap(demand, n);
                awaitElement();
            }
            callSource(() -> upstream.request(n));
        }
    }

    @Override
    public void cancel() {
        if (finish()) {
            record(Outcome.CANCELLED);
        }
        callSource(upstream::cancel);
    }

    @Override
    public void onNext(Object element) {
        if (single) {
            // A Mono is over with its value: many subscribers cancel as soon as they have it.
            if (sourceEnded(null)) {
                actual.onNext(element);
                actual.onComplete();
            } else {
                Operators.onDiscard(element, context);
            }
        } else if (beginEmitting()) {
            try {
                actual.onNext(element);
            } finally {
                endEmitting();
            }
        } else {
            Operators.onDiscard(element, context);
        }
    }

    @Override
    public void onError(Throwable failure) {
        if (sourceEnded(failure)) {
            method.disown(failure);
            actual.onError(failure);
        }
    }

    @Override
    public void onComplete() {
        if (sourceEnded(null)) {
            actual.onComplete();
        }
    }

    private synchronized void watchGaps() {
        Duration limit = method.limits.idle();
        if (limit != null && !WheelInternals.of(method.wheel()).isClosed()) {
            try {
                idle = new IdleWatch(method, limit, this::idleFired);
            } catch (RuntimeException refused) {
                stopClocks();
                record(Outcome.REJECTED);
                throw refused;
            }
        }
    }

    private synchronized boolean beginEmitting() {
        if (done) {
            return false;
        }
        emitting++;
        if (demand != Long.MAX_VALUE) {
            demand--;
        }
        if (idle != null) {
            idle.pause();
        }
        return true;
    }

    private void endEmitting() {
        Throwable failure = null;
        synchronized (this) {
            if (--emitting == 0) {
                failure = heldBack;
                heldBack = null;
                awaitElement();
            }
        }
        if (failure != null) {
            actual.onError(failure);
        }
    }

    /** A gap is the source's fault only while the subscriber wants an element and is not busy with one. */
    private void awaitElement() {
        if (idle != null && demand > 0 && emitting == 0) {
            idle.resume();
        }
    }

    /** Returns whether the source's end is the call's end, and is to be passed on. */
    private boolean sourceEnded(@Nullable Throwable failure) {
        if (!stopClocks()) {
            expire(failure);
            return false;
        }
        boolean won = finish();
        if (won) {
            record(failure == null ? Outcome.SUCCESS : Outcome.ERROR);
        }
        return won;
    }

    private void expire(@Nullable Throwable cause) {
        if (finishForAbort()) {
            Scope expired = Objects.requireNonNull(Objects.requireNonNull(scope).expired());
            RuntimeException timeout = expired.timeout(cause);
            if (expired == scope) {
                method.own(timeout);
            }
            abort(Outcome.TIMEOUT, timeout);
        }
    }

    private void idleFired() {
        RuntimeException timeout;
        synchronized (this) {
            timeout = idle == null ? null : idle.timeout();
            if (timeout == null || !finishForAbort()) {
                return;
            }
        }
        method.own(timeout);
        abort(Outcome.TIMEOUT, timeout);
    }

    private void wheelClosed(CancellationException cause) {
        if (finishForAbort()) {
            abort(Outcome.CANCELLED, cause);
        }
    }

    private void abort(Outcome outcome, Throwable failure) {
        try {
            callSource(upstream::cancel);
            callerContext.execute(() -> record(outcome));
        } finally {
            boolean now;
            synchronized (this) {
                now = emitting == 0;
                heldBack = now ? null : failure;
            }
            if (now) {
                actual.onError(failure);
            }
        }
    }

    private void callSource(Runnable call) {
        synchronized (this) {
            inSource++;
        }
        try {
            call.run();
        } finally {
            boolean over;
            synchronized (this) {
                over = --inSource == 0 && done;
            }
            if (over) {
                stopClocks();
            }
        }
    }

    private boolean finish() {
        boolean won = finishForAbort();
        if (won) {
            stopClocks();
        }
        return won;
    }

    /** Leaves the scope open, so that it counts as overrunning until the source lets go of our threads. */
    private synchronized boolean finishForAbort() {
        boolean won = !done;
        done = true;
        return won;
    }

    /** Returns false if the limit on the whole stream had expired. */
    private boolean stopClocks() {
        synchronized (this) {
            if (idle != null) {
                idle.close();
                idle = null;
            }
        }
        return scope == null || scope.end();
    }

    private void record(Outcome outcome) {
        method.site().record(outcome, method.nowNanos() - startNanos);
    }
}
