package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Node;
import org.jspecify.annotations.Nullable;

/**
 * A timer, to be subclassed so that it and its handle are one object. Every method is safe from any thread, once
 * {@link #arm} has returned.
 *
 * <p>Its whole state is the node's deadline:
 *
 * <pre>
 * pending (a tick)  -- due, fireNow, claim --&gt;  EXPIRED  -- rearm --&gt;  pending
 * pending           -- disarm --&gt;  CANCELLED    EXPIRED  -- disarm --&gt; SPENT
 * pending           -- close  --&gt;  CLOSED       CLOSED   -- disarm --&gt; CANCELLED,  -- claim --&gt; EXPIRED
 * </pre>
 *
 * Each change is made under the context's lock, except moving a pending deadline later.
 */
public abstract class Timer extends Node {

    static final long CANCELLED = -2;
    static final long SPENT = -3;
    static final long CLOSED = -4;

    final Lane lane;

    @Nullable
    Runnable task; // guarded by the context lock

    /** A task that is a {@link Waiter} is told if it will never run. */
    protected Timer(Lane lane, Runnable task) {
        this.lane = lane;
        this.task = task;
    }

    /** For a subclass that is its own task. */
    protected Timer(Lane lane) {
        this.lane = lane;
        this.task = (Runnable) this;
    }

    /** Returns the engine's time. */
    protected final long nowNanos() {
        return lane.nowNanos();
    }

    /** See {@link Lane#nowNanos(long)}. The result serves only to arm this timer with this delay. */
    protected final long nowNanos(long delayNanos) {
        return lane.nowNanos(delayNanos);
    }

    protected final boolean isEngineClosed() {
        return lane.context.engine.isClosed();
    }

    /** See {@link Lane#arm}. */
    protected final void arm(long nowNanos, long delayNanos) {
        lane.arm(this, nowNanos, delayNanos);
    }

    /** Like {@link #arm}, but on a closed context returns false and leaves the timer as closing would have. */
    protected final boolean armIfOpen(long nowNanos, long delayNanos) {
        return lane.context.add(this, lane, nowNanos, delayNanos);
    }

    /** Arms it again, pending or fired, regardless of the pending limit. Returns false if cancelled or closed. */
    protected final boolean rearm(long nowNanos, long delayNanos) {
        long tick = lane.firingTick(nowNanos, delayNanos);
        return postpone(tick) || lane.context.move(this, tick, Nanos.floorTick(nowNanos), true);
    }

    /** Gives a pending timer a new deadline. Returns false, with nothing changed, if it is not pending. */
    protected final boolean moveIfPending(long nowNanos, long delayNanos) {
        long tick = lane.firingTick(nowNanos, delayNanos);
        return postpone(tick) || lane.context.move(this, tick, Nanos.floorTick(nowNanos), false);
    }

    /**
     * Like {@link #moveIfPending}, but takes no lock and never moves the deadline earlier, so that of two racing calls
     * the one that read the clock later counts.
     */
    protected final boolean extend(long nowNanos, long delayNanos) {
        long tick = lane.firingTick(nowNanos, delayNanos);
        return postpone(tick) || deadlineTick() >= tick;
    }

    /** Hands the task to its executor, from this thread. Returns whether the timer was pending. */
    protected final boolean fireNow() {
        return lane.context.fireNow(this);
    }

    /** Marks a pending or closed timer as fired and leaves its task to the caller. Returns whether it did. */
    protected final boolean claim() {
        return lane.context.claim(this);
    }

    /** Cancels for good and lets go of the task. Returns whether the timer was pending. */
    protected final boolean disarm() {
        return lane.context.remove(this);
    }

    /** Returns whether the latest arming ended by firing. */
    protected final boolean hasFired() {
        long word = deadlineTick();
        return word == EXPIRED || word == SPENT;
    }

    /** Returns whether {@link #disarm} has been called. */
    protected final boolean isDisarmed() {
        long word = deadlineTick();
        return word == CANCELLED || word == SPENT;
    }

    /**
     * Like {@link #isDisarmed}, with one more promise: if it returns false, a thread that goes on to disarm the timer
     * sees all that this thread has written.
     */
    protected final boolean isDisarmedInOrder() {
        lane.context.synchronize();
        return isDisarmed();
    }

    /** Returns whether the timer was disarmed, or was pending when the wheel closed. */
    protected final boolean isDisarmedOrClosed() {
        return deadlineTick() < EXPIRED;
    }
}
