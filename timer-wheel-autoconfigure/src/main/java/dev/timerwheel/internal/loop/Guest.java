package dev.timerwheel.internal.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One thread's calls on the {@link Doorstep}, one after another. That thread begins and ends them; any thread may dismiss
 * the guest, and from then on its state stands still.
 *
 * <pre>
 *   between calls  -- beginCall --&gt;  in a call  -- endCall --&gt;  between calls
 *         | a sweep, or another thread      | a sweep
 *         v                                 v
 *     dismissed                     dismissed, and armed
 * </pre>
 */
public abstract class Guest extends CacheLinePadding {

    /** A call with less time than this gets its timer at once. Sweeps for such limits would keep the loop busy. */
    protected static final long LEAST_DELAY_NANOS = 50 * Nanos.PER_TICK;

    private static final long DISMISSED = Long.MIN_VALUE;
    private static final VarHandle STEPS;

    static {
        try {
            STEPS = MethodHandles.lookup().findVarHandle(Guest.class, "steps", long.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    final WheelContext context;

    /** Counts each beginning and each end, so it is odd during a call. Its sign is {@link #DISMISSED}. */
    private volatile long steps;

    protected Guest(Lane lane) {
        this.context = lane.context;
    }

    /** Gives the call its timer, whatever the pending limit. The call may end at any moment meanwhile. */
    protected abstract void arm();

    public final boolean isInCall() {
        return (steps & 1) != 0;
    }

    /**
     * Begins a call. Returns false if it must get its timer now.
     *
     * @param occupant of this thread's place: this guest, or the one that it is to replace
     */
    protected final boolean beginCall(@Nullable Guest occupant, long deadlineNanos) {
        if (!context.surelyHasRoom() || !(occupant == this ? step() : context.doorstep.admit(this, occupant))) {
            return false;
        }
        // Read after the call has begun, so that a sweep which it relies on has not, and will find it.
        if ((occupant == null || !context.sweepsBy(deadlineNanos))
                && !context.askForSweep(Nanos.floorTick(deadlineNanos))) {
            // No loop will come, as when the wheel is stopped.
            context.doorstep.sweep();
        }
        return true;
    }

    /** Ends the call. Returns false if a sweep came first, so that the call has or will have a timer. */
    protected final boolean endCall() {
        return step();
    }

    /** For a new guest, which takes over the count of the one that it replaces. */
    final void beginAfter(long calls) {
        STEPS.set(this, 2 * calls + 1);
    }

    final long callsEnded() {
        return (steps & ~DISMISSED) / 2;
    }

    final void dismiss() {
        long unused = (long) STEPS.getAndBitwiseOr(this, DISMISSED);
    }

    final boolean dismissBetweenCalls() {
        long before = steps;
        return (before & 1) == 0 && STEPS.compareAndSet(this, before, before | DISMISSED);
    }

    private boolean step() {
        long before = steps;
        return before >= 0 && STEPS.compareAndSet(this, before, before + 1);
    }
}
