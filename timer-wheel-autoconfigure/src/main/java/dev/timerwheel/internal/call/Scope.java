package dev.timerwheel.internal.call;

import dev.timerwheel.TimedScope;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.loop.Nanos;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The one {@link TimedScope}. */
public final class Scope implements TimedScope, Expiry.Listener {

    /** Has the limit, and is counted. */
    private final Call timed;

    /** What the forks run in. It is a call of its own so that they can be stopped under a report-only limit too. */
    private final Call forks;

    private final Guard guard;
    private final Executor pool;

    /** Wakes the owner whenever something has changed that it may wait for. */
    private final Semaphore changes = new Semaphore(0);

    // Guarded by this object's monitor.
    private int unfinished; // forks that have not succeeded
    private int running;
    private @Nullable Throwable failure;
    private boolean answered; // one fork's result will do
    private boolean closed;

    private @Nullable WheelTimeoutException timeout; // owned by the owner

    public Scope(CallSite site, Policy policy) {
        guard = site.guard;
        pool = guard.forkPool(
                (int) CallStack.all().stream().filter(Call::isScope).count());
        timed = site.start(policy, CallStack.current(), 0);
        boolean interrupts = policy.mode() != TimeoutMode.COOPERATIVE;
        forks = new Call(site.uncounted(), null, true, interrupts, timed.startNanos, timed, false);
        forks.cancellable = true;
        try {
            forks.site.arm(forks, forks.nowNanos());
        } catch (RuntimeException full) {
            timed.complete(Outcome.REJECTED, null);
            throw full;
        }
        forks.expiry().listen(null, this);
    }

    @Override
    public <T extends @Nullable Object> Supplier<T> fork(Callable<? extends T> task) {
        Objects.requireNonNull(task, "task");
        CompletableFuture<T> result = new CompletableFuture<>();
        this.<T>start(task, (value, thrown) -> {
            if (thrown == null) {
                result.complete(value);
            } else {
                fail(thrown);
            }
        });
        return () -> {
            if (!result.isDone()) {
                throw new IllegalStateException("This fork of '" + timed.name()
                        + "' has no result: it has failed, was stopped or still runs. Call join() first");
            }
            return result.join();
        };
    }

    @Override
    public void join() {
        Throwable thrown = awaitFailure();
        if (thrown instanceof Error error) {
            throw error;
        }
        if (thrown != null) {
            throw thrown instanceof RuntimeException unchecked ? unchecked : new CompletionException(thrown);
        }
    }

    @Override
    public void close() {
        Outcome outcome;
        boolean waits;
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            outcome = failure != null || timeout != null
                    ? Outcome.ERROR
                    : answered || unfinished == 0 ? Outcome.SUCCESS : Outcome.CANCELLED;
            waits = !answered && unfinished > 0;
        }
        if (waits) {
            forks.cancel(Outcome.CANCELLED);
            awaitStopped();
        }
        forks.complete(outcome, null);
        if (timeout == null && timed.hasTimedOut()) {
            // The limit has passed since the caller got its answer.
            timed.cancel(outcome);
        }
        // That also brings the timeout up to date on what the forks have left behind.
        timed.complete(outcome, timeout);
    }

    @Override
    public void expired() {
        changes.release();
    }

    @Override
    public void dropped(Throwable cause) {
        fail(cause);
    }

    /**
     * Starts a fork.
     *
     * @param ended hears on the fork's thread, outside its call, of the value if there is one and of the failure. A value
     *     that came too late has both.
     */
    <T extends @Nullable Object> void start(
            Callable<? extends T> task, BiConsumer<@Nullable T, @Nullable Throwable> ended) {
        Executor context = guard.callerContext().captureForWork();
        Set<Call> around = new LinkedHashSet<>(CallStack.all());
        around.addAll(forks.chain());
        synchronized (this) {
            if (closed) {
                throw new IllegalStateException("The scope '" + timed.name() + "' is closed");
            }
            unfinished++;
        }
        try {
            pool.execute(() -> new Fork<T>(task).run(context, around, ended));
        } catch (RuntimeException | Error refused) {
            fail(refused);
            throw refused;
        }
    }

    /** Has {@link #join} throw this, unless the scope has ended otherwise, and stops the forks. */
    void fail(Throwable thrown) {
        decide(() -> failure = thrown);
    }

    /** Has {@link #join} return, unless the scope has ended otherwise, and stops the forks. Returns whether it does. */
    boolean answer(Runnable keepResult) {
        return decide(() -> {
            keepResult.run();
            answered = true;
        });
    }

    /** Waits until {@link #join} would not, but no longer than the delay. Returns whether that was long enough. */
    boolean endsWithin(long delayNanos) {
        try {
            return await(this::isDecided, delayNanos);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return true;
        }
    }

    /** Like {@link #join}, and returns what that throws. */
    @Nullable
    Throwable awaitFailure() {
        try {
            await(this::isDecided, Call.NEVER);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            // The interrupt of a limit around the scope is not its failure.
            forks.expireIfDue();
            fail(e);
        }
        synchronized (this) {
            if (failure != null || answered || unfinished == 0) {
                return failure;
            }
        }
        CleanUp.beginHere();
        timeout = forks.timeout(timeout);
        return timeout;
    }

    private boolean decide(Runnable decision) {
        boolean inTime = !forks.hasTimedOut();
        synchronized (this) {
            if (!inTime || failure != null || answered) {
                return false;
            }
            decision.run();
        }
        forks.cancel(Outcome.CANCELLED);
        return true;
    }

    private synchronized boolean isDecided() {
        return unfinished == 0 || forks.isLate();
    }

    /** An interrupt that comes meanwhile, such as that of a limit around the scope, ends the wait. */
    private void awaitStopped() {
        boolean interrupted = Thread.interrupted();
        try {
            await(this::isIdle, Nanos.of(guard.cleanupGrace));
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized boolean isIdle() {
        return running == 0;
    }

    /** The timer is for virtual time, and the timed wait for a wheel that is stopped. */
    private boolean await(BooleanSupplier over, long delayNanos) throws InterruptedException {
        long endNanos = Nanos.add(forks.nowNanos(), delayNanos);
        SecondStop timer = new SecondStop(delayNanos, changes::release);
        if (delayNanos != Call.NEVER && guard.engine.isManual()) {
            timer.arm(guard.route, delayNanos);
        }
        try {
            while (!over.getAsBoolean()) {
                long leftNanos = endNanos - forks.nowNanos();
                if (leftNanos <= 0) {
                    return false;
                }
                long nanos = forks.isLate() ? leftNanos : Math.min(leftNanos, forks.remainingNanos());
                if (!changes.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
                    guard.engine.inTurn(forks::expireIfDue);
                }
            }
            return true;
        } finally {
            timer.withdraw();
        }
    }

    /** Returns false if the forks have been stopped, so that one that is still queued never starts. */
    private boolean begin() {
        forks.expireIfDue();
        synchronized (this) {
            boolean begins = !closed && !forks.isLate();
            running += begins ? 1 : 0;
            return begins;
        }
    }

    private final class Fork<T extends @Nullable Object> {

        private final Callable<? extends T> task;
        private @Nullable T value;
        private @Nullable Throwable thrown;

        Fork(Callable<? extends T> task) {
            this.task = task;
        }

        void run(Executor context, Set<Call> around, BiConsumer<@Nullable T, @Nullable Throwable> ended) {
            if (!begin()) {
                return;
            }
            // Until it has ended, it may yet commit something.
            Consumer<TransactionOutcome> bodyEnded = Ledger.transactionBegan(around);
            try {
                context.execute(this::work);
            } catch (Throwable timeoutOrNoContext) {
                thrown = timeoutOrNoContext;
            }
            bodyEnded.accept(TransactionOutcome.NONE);
            ended.accept(value, thrown);
            synchronized (Scope.this) {
                running--;
                unfinished -= thrown == null ? 1 : 0;
            }
            changes.release();
        }

        private void work() {
            BlockingCall call = BlockingCall.join(forks);
            try {
                value = task.call();
            } catch (Throwable e) {
                thrown = e;
            }
            try {
                call.complete(thrown);
            } catch (WheelTimeoutException late) {
                thrown = late;
            }
        }
    }
}
