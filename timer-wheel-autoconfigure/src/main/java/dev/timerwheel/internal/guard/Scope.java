package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Timer;
import dev.timerwheel.internal.loop.Waiter;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One timed call, which is also its own timer. Return and expiry race for that timer: whichever takes it out of the
 * wheel has won.
 *
 * <p>A call that began with {@link CallSite#enter} is finished on the same thread, in one of two ways:
 *
 * <ul>
 *   <li>{@link #exit}, optionally after {@link #settle}, if the work ends with the method; or
 *   <li>{@link #leaveThread}, if the work goes on. It then finishes like one that began with {@link CallSite#open}:
 *       {@link #listen}, then {@link #end} when the work is over and {@link #record} once, each from any thread.
 * </ul>
 *
 * All other methods are safe from any thread.
 */
public final class Scope extends Timer implements Waiter {

    final CallSite site;
    final long startNanos;

    private final Duration limit;
    private final boolean interrupts;
    private final @Nullable Scope outer;

    /** Whether the timer stands at the tightest limit of the chain, in place of this call's own. */
    private volatile boolean capped;

    // Set before the timer is armed, or else under this object's monitor, where other threads read it.
    // A call that began alone on its thread has only that thread's cell, until somebody needs the frame.
    private @Nullable Frame frame;
    private @Nullable Object @Nullable [] soleCell;

    // Owned by the thread of the frame.
    private boolean settled;
    private @Nullable Scope verdict;

    private volatile @Nullable Expiry expiry; // written under this object's monitor

    /** @param soleCell the cell of this thread, if the call is to run on it and there is no other there */
    Scope(
            Lane lane,
            CallSite site,
            Duration limit,
            long startNanos,
            boolean interrupts,
            @Nullable Scope outer,
            @Nullable Object @Nullable [] soleCell) {
        super(lane);
        this.site = site;
        this.limit = limit;
        this.startNanos = startNanos;
        this.interrupts = interrupts;
        this.outer = outer;
        this.soleCell = soleCell;
    }

    /** Returns the innermost call that this thread is in, or null if there is none or it is hidden. */
    public static @Nullable Scope current() {
        return CallStack.visibleScope();
    }

    /** Returns the time left to the tightest limit around this call, and never less than zero. */
    public long remainingNanos() {
        return tightest().ownRemainingNanos();
    }

    /** Returns the call, this one or one around it, that has the least time left. */
    public Scope tightest() {
        if (outer == null) {
            return this;
        }
        Scope around = outer.tightest();
        return around.ownRemainingNanos() <= ownRemainingNanos() ? around : this;
    }

    /** Reads the clock, delivers the expiries that are due, and returns the outermost call that is out of time. */
    public @Nullable Scope expired() {
        Scope around = outer == null ? null : outer.expired();
        boolean spent = ownRemainingNanos() == 0;
        if ((spent || (capped && around != null)) && claim()) {
            Engine engine = site.guard.engine;
            boolean interrupt = interrupts && engine.isRunning();
            engine.runUrgently(() -> expiry().deliver(interrupt));
        }
        if (around != null) {
            return around;
        }
        return spent || hasFired() ? this : null;
    }

    /** Returns the exception that names this call. One that it made earlier is passed on rather than wrapped. */
    public RuntimeException timeout(@Nullable Throwable cause) {
        Expiry state = expiry();
        RuntimeException earlier = state.thrown;
        if (earlier != null && earlier == cause) {
            return earlier;
        }
        RuntimeException timeout = site.guard.timeouts.create(site.name, limit, elapsed(), cause);
        state.thrown = timeout;
        return timeout;
    }

    public Duration elapsed() {
        return Duration.ofNanos(nowNanos() - startNanos);
    }

    /** Closes {@code abort} when this call or one around it expires; at once, on this thread, if one already has. */
    public Hook onExpiry(AutoCloseable abort) {
        Hook hook = new Hook(this, abort);
        if (expired() == null) {
            for (Scope scope = this; scope != null; scope = scope.outer) {
                scope.expiry().add(hook);
            }
            // An end or an expiry that came before the hook was listed has missed it.
            if (isDisarmedInOrder() && !hasFired()) {
                hook.close();
            }
            if (!anyFired()) {
                return hook;
            }
        } else if (isDisarmed() && !anyFired()) {
            hook.close();
        }
        hook.runHere();
        return hook;
    }

    /**
     * Starts an uncounted call on this thread that shares this one's deadline, and is interrupted when this one would
     * be. Finish it with {@link #exit}.
     */
    public Scope enterHere() {
        Scope expired = expired();
        if (expired != null) {
            throw expired.timeout(null);
        }
        Scope model = interrupts ? firstToInterrupt() : tightest();
        CallSite uncounted = model.site.guard.unmetered(model.site.name);
        Scope copy = new Scope(
                model.site.guard.route.lane(), uncounted, model.limit, model.startNanos, interrupts, this, null);
        copy.startOnThread();
        return copy;
    }

    /**
     * Decides between return and expiry before the call is over. From here to {@link #exit} the thread sees no deadline
     * and is interrupted by none, so a commit or a rollback runs undisturbed.
     *
     * @param failure what the body threw
     * @throws RuntimeException the timeout, if expiry has won
     */
    public void settle(@Nullable Throwable failure) {
        if (!settled) {
            decide();
            Objects.requireNonNull(frame()).settle(hasFired());
            closeHooks();
        }
        if (verdict != null) {
            throw verdict.timeout(failure);
        }
    }

    /**
     * Ends and counts the call.
     *
     * @param failure what the body threw, for the caller to throw if this method returns
     * @throws RuntimeException the timeout, if expiry has won
     */
    public void exit(@Nullable Throwable failure) {
        try {
            if (!settled) {
                decide();
            }
        } finally {
            // Even if the stack overflowed: a pooled thread would otherwise stay inside this call for good.
            if (soleCell == null || hasFired()) {
                Objects.requireNonNull(frame()).pop();
            } else {
                // No interrupt has come or can come, and there is no call below to give one back to.
                soleCell[CallStack.TOP] = null;
            }
        }
        closeHooks();
        if (verdict != null) {
            record(Outcome.TIMEOUT);
            throw verdict.timeout(failure);
        }
        record(failure == null ? Outcome.SUCCESS : Outcome.ERROR);
    }

    /** After {@link #settle} or {@link #exit}: whether the call timed out, and no limit around it had expired. */
    public boolean endedByOwnLimit() {
        return verdict == this;
    }

    /** Frees this thread, which is then safe from the interrupt, while the deadline lives on as in an open call. */
    public void leaveThread() {
        popFrame();
        if (outer != null) {
            capped = true;
            long remaining = remainingNanos();
            moveIfPending(nowNanos(), remaining);
        }
    }

    /** Returns whether the call is still on the thread that entered it. */
    public boolean isOnThread() {
        return frame() != null;
    }

    /** Returns whether expiry has won this call's race. Unlike {@link #expired} it does not read the clock. */
    public boolean hasExpired() {
        return hasFired();
    }

    /**
     * Sets the one listener of a call that occupies no thread. At most one of the two is called.
     *
     * @param expired run on the expiry pool if expiry wins; {@link #expired} then tells whose limit it was
     * @param closed run if the wheel closes first
     */
    public void listen(Runnable expired, Consumer<? super CancellationException> closed) {
        expiry().listen(expired, closed);
    }

    /** Releases the timer and the hooks of a call that occupies no thread. Returns false if expiry had won. */
    public boolean end() {
        disarm();
        Expiry state = expiry;
        if (state != null) {
            state.end(anyFired());
        }
        return !hasFired();
    }

    /** Counts this call, with the time since it began. */
    public void record(Outcome outcome) {
        if (site.stats != null) {
            site.stats.record(outcome, nowNanos() - startNanos);
        }
    }

    /** For the engine: the timer has fired. */
    @Override
    public void run() {
        expiry().deliver(interrupts);
    }

    /** For the engine: the timer's task could not be run. */
    @Override
    public void fail(Throwable cause) {
        if (hasFired()) {
            run();
        } else if (cause instanceof CancellationException closed) {
            expiry().wheelClosed(closed);
        }
    }

    void startOnThread() {
        if (soleCell == null) {
            frame = CallStack.push(this, !interrupts);
        }
        try {
            start(startNanos, Nanos.of(limit));
        } catch (RuntimeException | Error e) {
            // Not popFrame(): the stack may have overflowed, and have no room for making a frame.
            Frame own;
            synchronized (this) {
                own = frame;
                frame = null;
                soleCell = null;
            }
            if (own != null) {
                own.pop();
            }
            throw e;
        }
        if (soleCell != null) {
            soleCell[CallStack.TOP] = this;
        }
    }

    void startDetached() {
        capped = outer != null;
        long remaining = remainingNanos();
        start(nowNanos(), remaining);
    }

    /** Puts an open call on this thread, until {@link #popFrame}. Returns false if it has already expired. */
    synchronized boolean pushFrame() {
        frame = CallStack.push(this, false);
        return !hasFired();
    }

    void popFrame() {
        Frame own;
        synchronized (this) {
            own = Objects.requireNonNull(frame());
            frame = null;
            soleCell = null;
        }
        own.pop();
    }

    void interruptThread() {
        Frame own = frame();
        if (own != null) {
            own.interrupt();
        }
    }

    @Nullable
    String threadName() {
        Frame own = frame();
        return own == null ? null : own.thread.getName();
    }

    boolean hasEnded() {
        return isDisarmed();
    }

    void forget(Hook hook) {
        for (Scope scope = this; scope != null; scope = scope.outer) {
            Expiry state = scope.expiry;
            if (state != null) {
                state.remove(hook);
            }
        }
    }

    private void start(long fromNanos, long delayNanos) {
        try {
            armIfOpen(fromNanos, delayNanos);
        } catch (RejectedExecutionException e) {
            site.record(Outcome.REJECTED, 0);
            throw e;
        }
    }

    private void decide() {
        settled = true;
        boolean returnedFirst = disarm();
        if ((!returnedFirst || outer != null) && anyFired()) {
            verdict = expired();
        }
    }

    private void closeHooks() {
        Expiry state = expiry;
        if (state != null) {
            state.end(verdict != null);
        }
    }

    private boolean anyFired() {
        return hasFired() || (outer != null && outer.anyFired());
    }

    /** Returns the call whose interrupt comes first. Those outside a cooperative call are held, and do not count. */
    private Scope firstToInterrupt() {
        if (outer == null || !outer.interrupts) {
            return this;
        }
        Scope around = outer.firstToInterrupt();
        return around.ownRemainingNanos() <= ownRemainingNanos() ? around : this;
    }

    private long ownRemainingNanos() {
        return Math.max(0, Nanos.of(limit) - (nowNanos() - startNanos));
    }

    /** Returns the call's frame, or null if it is on no thread. */
    synchronized @Nullable Frame frame() {
        if (frame == null && soleCell != null) {
            frame = new Frame(soleCell, null, this);
        }
        return frame;
    }

    private Expiry expiry() {
        Expiry state = expiry;
        return state != null ? state : createExpiry();
    }

    private synchronized Expiry createExpiry() {
        Expiry state = expiry;
        if (state == null) {
            state = new Expiry(this);
            expiry = state;
        }
        return state;
    }
}
