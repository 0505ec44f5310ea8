package dev.timerwheel.internal.guard;

import org.jspecify.annotations.Nullable;

/**
 * One level of a thread's stack of timed calls. It decides which deadline the thread sees, and when the thread's
 * interrupt flag is ours. Only {@link #interrupt} may be called from another thread.
 */
public final class Frame {

    /*
     * Interrupting and taking the interrupt back both happen under the monitor of the thread's bottom frame, and a
     * closed frame never interrupts. So once a frame has been popped, its interrupt is neither set nor on its way.
     *
     * A shield (a cooperative call, a detached block, a commit) holds the interrupts of all frames below it. Whenever
     * the stack changes, the flag is cleared and then set again if some open, unheld frame is due. That also gives an
     * outer call its interrupt back after inner code has consumed it.
     */

    final Thread thread;

    /** The deadline that the thread sees, or null if deadlines are hidden. */
    @Nullable
    Scope scope;

    private final @Nullable Object[] cell;
    private final @Nullable Frame below;
    private boolean shields;

    // Guarded by the bottom frame's monitor.
    private int holds;
    private boolean due;
    private boolean closed;
    private boolean raised; // bottom frame only: we have set the flag
    private boolean foreign; // bottom frame only: it was already set then

    Frame(@Nullable Object[] cell, @Nullable Frame below, @Nullable Scope scope) {
        this.cell = cell;
        this.thread = CallStack.thread(cell);
        this.below = below;
        this.scope = scope;
    }

    /** Hides this thread's deadlines and holds their interrupts until the returned frame is popped. */
    public static Frame detach() {
        return CallStack.push(null, true);
    }

    /** Holds this thread's interrupts until the returned frame is popped. */
    public static Frame hold() {
        return CallStack.push(CallStack.visibleScope(), true);
    }

    Frame push(boolean shielding) {
        cell[CallStack.TOP] = this;
        if (shielding && below != null) {
            shield();
        }
        return this;
    }

    /** Removes this frame, which must be the top one, and takes back its interrupt. */
    public void pop() {
        cell[CallStack.TOP] = below;
        Frame bottom = bottom();
        synchronized (bottom) {
            closed = true;
            bottom.lower();
            for (Frame frame = below; frame != null; frame = frame.below) {
                if (shields) {
                    frame.holds--;
                }
                if (frame.due && !frame.closed && frame.holds == 0) {
                    bottom.raise();
                }
            }
        }
    }

    /** Turns this frame into a detached one. */
    void settle(boolean expired) {
        scope = null;
        cell[CallStack.TOP] = this;
        if (expired || below != null) {
            shield();
        }
    }

    /** Interrupts the thread, now or when the shields above this frame are gone. May block. */
    void interrupt() {
        Frame bottom = bottom();
        synchronized (bottom) {
            due = true;
            if (!closed && holds == 0) {
                bottom.raise();
            }
        }
    }

    private void shield() {
        Frame bottom = bottom();
        synchronized (bottom) {
            closed = true;
            if (!shields) {
                shields = true;
                for (Frame frame = below; frame != null; frame = frame.below) {
                    frame.holds++;
                }
            }
            bottom.lower();
        }
    }

    private Frame bottom() {
        Frame frame = this;
        while (frame.below != null) {
            frame = frame.below;
        }
        return frame;
    }

    private void raise() {
        if (!raised) {
            raised = true;
            foreign = thread.isInterrupted();
        }
        thread.interrupt();
    }

    private void lower() {
        if (raised) {
            raised = false;
            if (foreign) {
                Thread.currentThread().interrupt();
            } else {
                Thread.interrupted();
            }
        }
    }
}
