package dev.timerwheel.internal.reactor;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** One subscription to a timed stream, which is one timed call. Thread-safe. */
public final class TimedSubscriber extends StoppableSubscriber<Object> implements Call.Caller {

    /** How long the timeout waits for the source's {@code cancel}, which is what begins its clean-up. */
    private static final long HEAD_START_MILLIS = 50;

    private final CallSite site;
    private final Call call;
    private final CountDownLatch cancelled = new CountDownLatch(1);

    /** Our calls into the source that have not returned. While one lasts past the limit, the stream is overrunning. */
    private final AtomicInteger inSource = new AtomicInteger();

    // Set before the first signal.
    private volatile @Nullable IdleWatch idle;
    private volatile Runnable beforeEnd = () -> {};

    private long demand; // guarded by this object's monitor

    private TimedSubscriber(CallSite site, Policy policy, CoreSubscriber<? super Object> actual, boolean single) {
        super(actual, single);
        this.site = site;
        // A stream's threads are shared, and so never interrupted.
        this.call = site.start(policy.with(TimeoutMode.COOPERATIVE), callAround(actual.currentContext()), 0);
    }

    /** Starts the call. If it is refused, tells the subscriber and returns null. */
    public static @Nullable TimedSubscriber start(
            CallSite site,
            Policy policy,
            Supplier<TimerTemplate> idleTimers,
            CoreSubscriber<? super Object> actual,
            boolean single) {
        try {
            TimedSubscriber subscriber = new TimedSubscriber(site, policy, actual, single);
            subscriber.watchGaps(policy.idle(), idleTimers);
            return subscriber;
        } catch (RuntimeException refused) {
            Operators.error(actual, refused);
            return null;
        }
    }

    public Call call() {
        return call;
    }

    /**
     * Subscribes to the source, under the call.
     *
     * @param extra added to the source's context
     * @param callerContext in which a timeout is counted
     * @param beforeEnd run before the subscriber is told the end, to complete the call's ledger
     */
    public void subscribeTo(Publisher<?> source, ContextView extra, Executor callerContext, Runnable beforeEnd) {
        this.beforeEnd = beforeEnd;
        Context inside = CallContext.put(currentContext().putAll(extra), call);
        CorePublisher<?> limited = single
                ? Mono.from(source).contextWrite(around -> inside)
                : Flux.from(source).contextWrite(around -> inside);
        // As one step, or an early timeout would end the call while its source is still to come.
        callSource(() -> {
            call.answerTo(callerContext, this);
            signalOnSubscribe();
            limited.subscribe(this);
        });
    }

    /** Claims the win for the source, so that its transaction may commit. Throws the timeout if the deadline has won. */
    public void settle() {
        if (!call.settle(true)) {
            throw call.timeout(null);
        }
        stopWatchingGaps();
    }

    @Override
    public void request(long n) {
        if (Operators.validate(n)) {
            synchronized (this) {
                demand = Operators.addCap(demand, n);
                onQuiet();
            }
            callSource(() -> upstream.request(n));
        }
    }

    @Override
    public void cancel() {
        boolean hasEnough;
        synchronized (this) {
            hasEnough = emitting > 0;
        }
        // A subscriber such as take(1) relies on the element that it got, so what has produced that must not be undone.
        if (hasEnough && call.settle(false)) {
            call.complete(Outcome.CANCELLED, null);
        } else {
            call.cancel(Outcome.CANCELLED);
        }
        stopWork();
    }

    @Override
    public void stopWork() {
        try {
            callSource(upstream::cancel);
        } finally {
            cancelled.countDown();
        }
    }

    @Override
    public void fail(Throwable failure) {
        try {
            cancelled.await(HEAD_START_MILLIS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
        beforeEnd.run();
        Throwable told = failure instanceof WheelTimeoutException ? call.timeout(failure) : failure;
        if (!deferIfEmitting(told)) {
            actual.onError(told);
        }
    }

    @Override
    void failElsewhere(Throwable failure) {
        site.answer(failure, () -> actual.onError(failure));
    }

    @Override
    boolean takeElement() {
        demand -= demand == Long.MAX_VALUE ? 0 : 1;
        IdleWatch watch = idle;
        if (watch != null) {
            watch.pause();
        }
        return !call.isFinished();
    }

    /** A gap is the source's fault only while the subscriber wants an element and is not busy with one. */
    @Override
    void onQuiet() {
        IdleWatch watch = idle;
        if (watch != null && demand > 0 && emitting == 0) {
            watch.resume();
        }
    }

    @Override
    boolean sourceEnded(@Nullable Throwable failure) {
        stopWatchingGaps();
        beforeEnd.run();
        return call.complete(failure == null ? Outcome.SUCCESS : Outcome.ERROR, failure);
    }

    /** Of the call in the subscriber's context and that of its thread, returns the tighter. */
    private static @Nullable Call callAround(ContextView context) {
        Call ofThread = CallStack.current();
        Call ofStream = CallContext.callIn(context);
        return ofStream == null || (ofThread != null && ofThread.remainingNanos() < ofStream.remainingNanos())
                ? ofThread
                : ofStream;
    }

    private void watchGaps(@Nullable Duration limit, Supplier<TimerTemplate> timers) {
        try {
            idle = limit == null ? null : new IdleWatch(call, limit, timers.get());
        } catch (RejectedExecutionException refused) {
            // On a closed wheel work still runs, and a limit that is only measured refuses none.
            if (call.isEnforced() && !site.guard().isClosed()) {
                call.complete(Outcome.REJECTED, null);
                throw refused;
            }
        }
    }

    private void stopWatchingGaps() {
        IdleWatch watch = idle;
        if (watch != null) {
            watch.close();
        }
    }

    private void callSource(Runnable step) {
        inSource.incrementAndGet();
        try {
            step.run();
        } finally {
            if (inSource.decrementAndGet() == 0 && call.isFinished()) {
                stopWatchingGaps();
                call.complete(Outcome.CANCELLED, null);
            }
        }
    }
}
