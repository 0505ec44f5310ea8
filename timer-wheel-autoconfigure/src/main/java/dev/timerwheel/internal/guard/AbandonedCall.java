package dev.timerwheel.internal.guard;

import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A call whose body runs on the abandon pool, so that its caller can leave on time. For one use, by that caller. */
public final class AbandonedCall {

    private final Scope scope;
    private final Guard guard;

    /** Opened by the winner of the race: the body's return, or the expiry. */
    private final CountDownLatch decided = new CountDownLatch(1);

    // Written by the body's thread before it opens the latch.
    private @Nullable Object result;
    private @Nullable Throwable failure;

    private volatile boolean callerInterrupted;
    private boolean endedByOwnLimit;

    AbandonedCall(Scope scope) {
        this.scope = scope;
        this.guard = scope.site.guard;
    }

    /** Runs and counts the call: returns what the body returns, and throws what it throws or else the timeout. */
    public @Nullable Object run(Body body) throws Throwable {
        if (!guard.engine.isClosed() && submit(body)) {
            await();
        } else {
            work(body);
        }
        if (scope.hasExpired()) {
            Scope expired = Objects.requireNonNull(scope.expired());
            endedByOwnLimit = expired == scope;
            scope.record(Outcome.TIMEOUT);
            throw expired.timeout(null);
        }
        scope.record(failure == null ? Outcome.SUCCESS : Outcome.ERROR);
        if (failure != null) {
            throw failure;
        }
        return result;
    }

    /** After {@link #run}: whether the call timed out, and no limit around it had expired. */
    public boolean endedByOwnLimit() {
        return endedByOwnLimit;
    }

    /** Returns false if the wheel has closed meanwhile. */
    private boolean submit(Body body) {
        if (!guard.abandonPermits.tryAcquire()) {
            scope.end();
            scope.record(Outcome.REJECTED);
            throw new RejectedExecutionException("The timed call '" + scope.site.name + "' was refused: all "
                    + guard.abandonThreads + " threads for TimeoutMode.ABANDON are busy. Look for overrunning calls, "
                    + "or raise timer-wheel.timeouts.abandon-threads");
        }
        try {
            Executor context = guard.callerContext().capture();
            scope.listen(decided::countDown, closed -> {});
            guard.abandonPool.execute(() -> workInPool(context, body));
            return true;
        } catch (RuntimeException | Error e) {
            guard.abandonPermits.release();
            if (e instanceof RejectedExecutionException && guard.engine.isClosed()) {
                return false;
            }
            scope.end();
            scope.record(Outcome.REJECTED);
            throw e;
        }
    }

    private void workInPool(Executor context, Body body) {
        try {
            context.execute(() -> work(body));
        } catch (Throwable e) {
            failure = e;
            scope.end();
        } finally {
            // Before the caller is let go, so that its next call finds the room.
            guard.abandonPermits.release();
            decided.countDown();
        }
    }

    private void work(Body body) {
        try {
            if (scope.pushFrame()) {
                if (callerInterrupted) {
                    scope.interruptThread();
                }
                result = body.run();
            }
        } catch (Throwable e) {
            failure = e;
        } finally {
            scope.popFrame();
            scope.end();
        }
    }

    // The wait is timed so that the caller also leaves while the wheel is stopped. An interrupt is passed on to the
    // body, which would have had it in any other mode.
    private void await() {
        boolean over = false;
        while (!over) {
            try {
                over = decided.await(scope.remainingNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                callerInterrupted = true;
                guard.engine.runUrgently(scope::interruptThread);
            }
            over = over || (scope.expired() != null && scope.hasExpired());
        }
        if (callerInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The work of a call. */
    @FunctionalInterface
    public interface Body {
        @Nullable
        Object run() throws Throwable;
    }
}
