package dev.timerwheel;

import dev.timerwheel.internal.guard.CallSite;
import dev.timerwheel.internal.guard.Outcome;
import dev.timerwheel.internal.guard.Scope;
import dev.timerwheel.internal.guard.Stages;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Waiter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The task behind {@link TimerTemplate#timeout}: the work, the timer and the result's holder race to end it. */
final class TimedFuture<T extends @Nullable Object> implements Waiter {

    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final AtomicBoolean ended = new AtomicBoolean();
    private final CompletionStage<T> work;
    private final CallSite site;
    private final Engine engine;
    private final Duration limit;
    private final long startNanos;
    private final OneShotTimer timer;

    /** The call around this one, if its deadline comes first. */
    private final @Nullable Scope tighter;

    /** Where a timeout is counted, so that it reaches the caller's observation. Null if calls are not counted. */
    private final @Nullable Executor callerContext;

    TimedFuture(Route route, CallSite site, Duration limit, CompletionStage<T> work) {
        this.work = work;
        this.site = site;
        this.engine = route.engine();
        this.limit = limit;
        this.startNanos = engine.nowNanos();
        this.timer = new OneShotTimer(route.lane(), this);
        this.callerContext = site.stats() == null ? null : site.captureCaller();
        Scope outer = Scope.current();
        this.tighter = outer != null && outer.remainingNanos() <= Nanos.of(limit) ? outer.tightest() : null;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stages only pass signals on
    CompletableFuture<T> start() {
        long delayNanos = tighter != null ? tighter.remainingNanos() : Nanos.of(limit);
        // Work that is already done must win even against a limit that is already spent.
        boolean done = !Stages.isPending(work);
        try {
            timer.start(done ? Long.MAX_VALUE : delayNanos);
        } catch (RejectedExecutionException e) {
            end(Outcome.REJECTED);
            throw e;
        }
        result.whenComplete((value, failure) -> {
            if (end(Stages.outcomeOf(failure)) && failure != null) {
                Stages.cancel(work);
            }
        });
        work.whenComplete(this::workEnded);
        return result;
    }

    @Override
    public void run() {
        Duration elapsed = Duration.ofNanos(engine.nowNanos() - startNanos);
        abort(
                Outcome.TIMEOUT,
                tighter != null ? tighter.timeout(null) : new WheelTimeoutException(site.name(), limit, elapsed, null));
    }

    @Override
    public void fail(Throwable cause) {
        abort(Stages.outcomeOf(cause), cause);
    }

    private void workEnded(T value, @Nullable Throwable failure) {
        if (end(Stages.outcomeOf(failure))) {
            Stages.complete(result, value, failure);
        }
    }

    private void abort(Outcome outcome, Throwable cause) {
        if (end(outcome)) {
            result.completeExceptionally(cause);
            Stages.cancel(work);
        }
    }

    /** Returns whether this thread won. The winner releases the timer and counts before anyone sees the result. */
    private boolean end(Outcome outcome) {
        if (!ended.compareAndSet(false, true)) {
            return false;
        }
        timer.cancel();
        long nanos = engine.nowNanos() - startNanos;
        if (outcome == Outcome.TIMEOUT && callerContext != null) {
            site.recordIn(callerContext, outcome, nanos);
        } else {
            site.record(outcome, nanos);
        }
        return true;
    }
}
