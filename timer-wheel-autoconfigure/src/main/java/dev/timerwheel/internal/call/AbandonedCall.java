package dev.timerwheel.internal.call;

import dev.timerwheel.TransactionOutcome;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A call whose body runs on the abandon pool, so that its caller can leave on time. For one use, by that caller. */
public final class AbandonedCall implements Expiry.Listener {

    private final Call call;
    private final Guard guard;

    /** Opened when the body has ended or the deadline has won. */
    private final CountDownLatch decided = new CountDownLatch(1);

    // Written by the body's thread before it opens the latch.
    private @Nullable Object result;
    private @Nullable Throwable failure;

    private volatile boolean callerInterrupted;

    private AbandonedCall(Call call) {
        this.call = call;
        this.guard = call.site.guard;
    }

    /** Runs and counts a call: returns what the body returns, and throws what it throws or else the timeout. */
    public static @Nullable Object run(CallSite site, Policy policy, long waitedNanos, Body body) throws Throwable {
        if (site.guard.callerContext().inTransaction()) {
            site.record(Outcome.REJECTED, 0);
            throw new IllegalStateException("The timed call '" + site.name + "' uses TimeoutMode.ABANDON inside a "
                    + "transaction, which its body, on another thread, would not be part of. "
                    + "Use INTERRUPT, or make the call outside the transaction");
        }
        return new AbandonedCall(site.start(policy, CallStack.current(), waitedNanos)).run(body);
    }

    @Override
    public void expired() {
        decided.countDown();
    }

    @Override
    public void dropped(Throwable cause) {
        // The caller's own wait is timed.
    }

    private @Nullable Object run(Body work) throws Throwable {
        // Until the body has ended, it may yet commit something.
        Set<Call> calls = new LinkedHashSet<>(CallStack.all());
        calls.add(call);
        Consumer<TransactionOutcome> bodyEnded = Ledger.transactionBegan(calls);
        if (!guard.engine.isClosed() && submit(work, bodyEnded)) {
            await();
        } else {
            work(work, bodyEnded);
        }
        // A body that has lost may still be running, and what it comes to is not looked at.
        Throwable thrown = call.hasTimedOut() ? null : failure;
        RuntimeException timeout = call.finish(BlockingCall.outcomeInTime(thrown), thrown);
        thrown = timeout != null ? timeout : thrown;
        if (thrown != null) {
            throw thrown;
        }
        return result;
    }

    /** Returns false if the wheel has closed meanwhile. */
    private boolean submit(Body work, Consumer<TransactionOutcome> bodyEnded) {
        boolean permitted = guard.abandonPermits.tryAcquire();
        try {
            if (!permitted) {
                throw new RejectedExecutionException("The timed call '" + call.name() + "' was refused: all "
                        + guard.abandonThreads + " threads for TimeoutMode.ABANDON are busy. Look for overrunning "
                        + "calls, or raise timer-wheel.timeouts.abandon-threads");
            }
            Executor context = guard.callerContext().captureForWork();
            call.expiry().listen(null, this);
            guard.abandonPool.execute(() -> workInPool(context, work, bodyEnded));
            return true;
        } catch (RuntimeException | Error e) {
            if (permitted) {
                guard.abandonPermits.release();
            }
            if (e instanceof RejectedExecutionException && guard.engine.isClosed()) {
                return false;
            }
            bodyEnded.accept(TransactionOutcome.NONE);
            call.complete(Outcome.REJECTED, null);
            throw e;
        }
    }

    private void workInPool(Executor context, Body work, Consumer<TransactionOutcome> bodyEnded) {
        try {
            context.execute(() -> work(work, bodyEnded));
        } catch (Throwable contextNotRestored) {
            failure = contextNotRestored;
            bodyEnded.accept(TransactionOutcome.NONE);
            call.release(true);
        } finally {
            // Before the caller is let go, so that its next call finds the room.
            guard.abandonPermits.release();
            decided.countDown();
        }
    }

    private void work(Body work, Consumer<TransactionOutcome> bodyEnded) {
        Binding running = call.bindHere();
        try {
            if (callerInterrupted) {
                running.interrupt();
            }
            if (!call.hasTimedOut()) {
                result = work.run();
            }
        } catch (Throwable e) {
            failure = e;
        } finally {
            call.settle(false);
            running.unbind();
            bodyEnded.accept(TransactionOutcome.NONE);
            call.release(true);
        }
    }

    // The wait is timed so that the caller also leaves while the wheel is stopped.
    private void await() {
        boolean over = false;
        while (!over) {
            try {
                long nanos = call.is(CallState.WORK_WON) ? Call.NEVER : call.remainingNanos();
                over = decided.await(nanos, TimeUnit.NANOSECONDS) || leavesByTheClock();
            } catch (InterruptedException e) {
                passOnInterrupt();
            }
        }
        if (callerInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean leavesByTheClock() throws InterruptedException {
        return call.remainingNanos() == 0 && guard.engine.inTurn(() -> call.expireIfDue() && call.hasTimedOut());
    }

    /** The body would have had it in any other mode. That of an outer deadline reaches it by itself, after its hooks. */
    private void passOnInterrupt() {
        callerInterrupted = true;
        Binding running = call.binding;
        if (running != null && call.remainingNanos() > 0) {
            guard.urgently(running::interrupt);
        }
    }

    /** The work of a call. */
    @FunctionalInterface
    public interface Body {
        @Nullable
        Object run() throws Throwable;
    }
}
