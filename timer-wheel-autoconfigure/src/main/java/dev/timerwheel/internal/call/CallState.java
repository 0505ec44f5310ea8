package dev.timerwheel.internal.call;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * Who wins a call: the work or the deadline. It is whichever gets here first, and no later step changes that.
 *
 * <pre>
 *                 settle or complete            expire or cancel
 *   WORK_WON  &lt;---------------------------  open  ----------&gt;  DEADLINE_WON
 * </pre>
 *
 * Beside the winner the word records which steps have been taken. Each step is one atomic update, is safe from any
 * thread, and returns the state before it, which tells the caller whether it was the first.
 */
abstract class CallState {

    static final int WORK_WON = 1;
    static final int DEADLINE_WON = 1 << 1;

    /** The deadline has passed while work went on. That may be after the work had won, as in a slow commit. */
    static final int LATE = 1 << 2;

    /** The work has won and its transaction is ending, which the deadline must not disturb. */
    static final int SEALED = 1 << 3;

    /** The call has its verdict, and has been counted. */
    static final int FINISHED = 1 << 4;

    /** No work goes on any more. For work that cannot be stopped, that is long after the verdict. */
    static final int RELEASED = 1 << 5;

    /** The limit is to end with the call, for the calls inside it too. That counts only if the work has won. */
    static final int LIFTED = 1 << 6;

    /** Nobody waits for the work any more, and the deadline has been brought forward to that moment. */
    static final int CANCELLED = 1 << 7;

    private static final VarHandle STATE;

    static {
        try {
            STATE = MethodHandles.lookup().findVarHandle(CallState.class, "state", int.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private volatile int state;

    /** The work takes these steps, and wins unless the deadline has. */
    final int workStep(int steps) {
        return step(WORK_WON, steps);
    }

    /** The deadline passes, and wins unless the work has. */
    final int deadlineStep() {
        return step(DEADLINE_WON, LATE);
    }

    /** The caller gives up. That finishes the call, and stops its work as the deadline would. */
    final int cancelStep() {
        return step(DEADLINE_WON, LATE | CANCELLED | FINISHED);
    }

    /** Sets a flag that decides nothing. */
    final void mark(int flag) {
        STATE.getAndBitwiseOr(this, flag);
    }

    final boolean is(int flag) {
        return has(state, flag);
    }

    /** Returns whether the work has sealed its win and not yet ended. */
    final boolean isSealed() {
        return (state & (WORK_WON | SEALED | RELEASED)) == (WORK_WON | SEALED);
    }

    public final boolean hasEndedInTime() {
        return (state & (WORK_WON | RELEASED)) == (WORK_WON | RELEASED);
    }

    final boolean isLifted() {
        return (state & (WORK_WON | RELEASED | LIFTED)) == (WORK_WON | RELEASED | LIFTED);
    }

    static boolean has(int state, int flags) {
        return (state & flags) != 0;
    }

    private int step(int contender, int steps) {
        while (true) {
            int before = state;
            int winner = has(before, WORK_WON | DEADLINE_WON) ? 0 : contender;
            // Work that is over cannot be late, and work is stopped only once.
            int taken = has(before, RELEASED | LATE) ? steps & ~(LATE | CANCELLED) : steps;
            if (STATE.compareAndSet(this, before, before | winner | taken)) {
                return before;
            }
        }
    }
}
