package dev.timerwheel.internal.method;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.ApiMembers;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Verdict;
import dev.timerwheel.internal.tx.StreamTransactions;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * One subscription to a {@link PublisherMethod}'s result.
 *
 * <p>Whoever finishes the call sends the only terminal signal. This class keeps signals serial: a timeout that comes
 * during {@code onNext} is left for the emitting thread to send. No signal is sent under the lock.
 */
final class TimedSubscriber implements CoreSubscriber<Object>, Subscription, Call.Listener {

    private final PublisherMethod method;
    private final CoreSubscriber<? super Object> actual;
    private final boolean single;
    private final Call call;
    private final StreamTransactions transactions;
    private final Operators.DeferredSubscription upstream = new Operators.DeferredSubscription();

    private volatile @Nullable IdleWatch idle;

    // Guarded by this object's monitor.
    private long demand;
    private int emitting = 1; // signals under way, starting with onSubscribe
    private @Nullable Throwable heldBack;

    /** Our calls into the source that have not returned. Past the limit they are what we know to be overrunning. */
    private int inSource; // guarded by this object's monitor

    private TimedSubscriber(
            PublisherMethod method, CoreSubscriber<? super Object> actual, boolean single, Policy policy) {
        this.method = method;
        this.actual = actual;
        this.single = single;
        this.call = method.site().open(policy, callAround(actual.currentContext()), 0);
        this.transactions =
                new StreamTransactions(call, actual.currentContext(), method.callerContext(), method.participation);
    }

    static void subscribe(
            PublisherMethod method, Publisher<?> source, CoreSubscriber<? super Object> actual, boolean single) {
        // A stream's threads are shared, and so never interrupted.
        Policy policy = method.policy().with(TimeoutMode.COOPERATIVE);
        Executor context = method.callerContext().captureWith(actual.currentContext());
        TimedSubscriber subscriber;
        try {
            subscriber = new TimedSubscriber(method, actual, single, policy);
            subscriber.watchGaps(policy.idle());
        } catch (RuntimeException refused) {
            Operators.error(actual, refused);
            return;
        }
        actual.onSubscribe(subscriber);
        subscriber.endEmitting();
        subscriber.call.listen(context, subscriber);
        CorePublisher<?> inside = single
                ? Mono.from(source).contextWrite(subscriber::contextInside)
                : Flux.from(source).contextWrite(subscriber::contextInside);
        subscriber.callSource(() -> inside.subscribe(subscriber));
    }

    /**
     * For the step inside the method's transaction, as it is subscribed to.
     *
     * @return what to run when the source ends. It throws if the deadline has won, so that the transaction rolls back.
     */
    static Runnable settlement(ContextView context, PublisherMethod method) {
        TimedSubscriber subscriber = context.getOrDefault(method, null);
        if (subscriber == null) {
            return () -> {};
        }
        Runnable committing = subscriber.transactions.enter(context);
        return () -> {
            if (!subscriber.call.settle(true)) {
                throw subscriber.call.timeout(null);
            }
            subscriber.stopWatchingGaps();
            committing.run();
        };
    }

    @Override
    public Context currentContext() {
        return actual.currentContext();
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
        if (call.finish(Outcome.CANCELLED, null) != null) {
            release();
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
                Operators.onDiscard(element, currentContext());
            }
        } else if (beginEmitting()) {
            try {
                actual.onNext(element);
            } finally {
                endEmitting();
            }
        } else {
            Operators.onDiscard(element, currentContext());
        }
    }

    @Override
    public void onError(Throwable failure) {
        if (sourceEnded(failure)) {
            actual.onError(failure);
        }
    }

    @Override
    public void onComplete() {
        if (sourceEnded(null)) {
            actual.onComplete();
        }
    }

    @Override
    public void expired() {
        finish(Outcome.TIMEOUT, null);
    }

    @Override
    public void dropped(Throwable cause) {
        if (call.isEnforced() && !call.hasSettled() && call.drop(cause)) {
            callSource(upstream::cancel);
            signal(cause);
        }
    }

    /** Of the deadline in the subscriber's context and that of its thread, returns the tighter. */
    private static @Nullable Call callAround(ContextView context) {
        Call ofThread = CallStack.current();
        Deadline deadline = context.getOrDefault(Deadline.class, null);
        Call ofStream = deadline == null ? null : ApiMembers.callOf(deadline);
        return ofStream == null || (ofThread != null && ofThread.remainingNanos() < ofStream.remainingNanos())
                ? ofThread
                : ofStream;
    }

    private Context contextInside(Context around) {
        Context inside = around.put(method, this);
        return call.isEnforced() ? inside.put(Deadline.class, ApiMembers.newDeadline(call, null)) : inside;
    }

    private void watchGaps(@Nullable Duration limit) {
        if (limit != null && !WheelInternals.of(method.wheel()).isClosed()) {
            try {
                idle = new IdleWatch(call, limit, method.expiryTimers(), this::dropped);
            } catch (RejectedExecutionException refused) {
                if (call.isEnforced()) {
                    call.release(false);
                    call.finish(Outcome.REJECTED, null);
                    throw refused;
                }
            }
        }
    }

    private void stopWatchingGaps() {
        IdleWatch watch = idle;
        if (watch != null) {
            watch.close();
        }
    }

    private synchronized boolean beginEmitting() {
        if (call.isFinished()) {
            return false;
        }
        emitting++;
        if (demand != Long.MAX_VALUE) {
            demand--;
        }
        IdleWatch watch = idle;
        if (watch != null) {
            watch.pause();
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
            answer(failure);
        }
    }

    /** A gap is the source's fault only while the subscriber wants an element and is not busy with one. */
    private void awaitElement() {
        IdleWatch watch = idle;
        if (watch != null && demand > 0 && emitting == 0) {
            watch.resume();
        }
    }

    /** Returns whether the source's end is the call's end, and is to be passed on. */
    private boolean sourceEnded(@Nullable Throwable failure) {
        boolean inTime = finish(failure == null ? Outcome.SUCCESS : Outcome.ERROR, failure);
        release();
        return inTime;
    }

    /** Returns whether this has finished the call in time. If it has finished it too late, the timeout is on its way. */
    private boolean finish(Outcome outcome, @Nullable Throwable failure) {
        transactions.account();
        Verdict verdict = call.finish(outcome, failure);
        RuntimeException timeout = verdict == null ? null : verdict.timeout();
        if (timeout != null) {
            method.site().stop(() -> {
                try {
                    callSource(upstream::cancel);
                } finally {
                    signal(timeout);
                }
            });
        }
        return verdict != null && timeout == null;
    }

    private void signal(Throwable failure) {
        synchronized (this) {
            if (emitting > 0) {
                heldBack = failure;
                return;
            }
        }
        answer(failure);
    }

    private void answer(Throwable failure) {
        method.site().answer(failure, () -> actual.onError(failure));
    }

    private void callSource(Runnable step) {
        synchronized (this) {
            inSource++;
        }
        try {
            step.run();
        } finally {
            boolean over;
            synchronized (this) {
                over = --inSource == 0 && call.isFinished();
            }
            if (over) {
                release();
            }
        }
    }

    private void release() {
        stopWatchingGaps();
        call.release(false);
    }
}
