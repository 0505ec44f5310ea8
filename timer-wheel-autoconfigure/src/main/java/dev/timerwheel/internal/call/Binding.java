package dev.timerwheel.internal.call;

import org.jspecify.annotations.Nullable;

/**
 * One level of a thread's stack of timed calls. It says which call the thread is in, and it alone gives, holds and
 * takes back interrupts. Other threads may only interrupt it, ask for its thread, and begin and end its clean-up.
 */
public class Binding {

    /*
     * Interrupting and taking the interrupt back both happen under the monitor of the thread's bottom binding, and a
     * closed binding never interrupts. So once a binding is gone, its interrupt is neither set nor on its way.
     *
     * A binding that shields holds the interrupts of all below it. Whenever the stack changes, the flag is cleared and
     * then set again if some open, unheld binding is due. That also gives an outer call its interrupt back after inner
     * code has consumed it.
     */

    final @Nullable Object[] cell;
    final @Nullable Binding below;

    /** The call that the thread is in, or null if calls are hidden. Owned by the thread. */
    @Nullable
    Call call;

    /** Set on the outermost binding that was out of time when the timeout was thrown into the thread. */
    volatile @Nullable CleanUp cleanUp;

    /** Set while a wait with a forced interrupt runs its work. */
    volatile boolean forcing;

    private boolean shields; // owned by the thread

    /** How many interrupts of the bindings below are not to be given again when this one goes. Owned by the thread. */
    private byte consumed;

    // Guarded by the bottom binding's monitor.
    boolean closed;
    private int holds;
    private boolean due;
    private boolean muted;
    private boolean interruptedBeforeCleanUp;
    private @Nullable Binding pausedFrom; // while the clean-up holds the interrupts of that binding and all below it
    private boolean raised; // bottom binding only: we have set the flag
    private boolean foreign; // bottom binding only: it was already set then

    Binding(@Nullable Object[] cell, @Nullable Binding below, @Nullable Call call) {
        this.cell = cell;
        this.below = below;
        this.call = call;
    }

    /** Hides this thread's deadlines and holds their interrupts, until {@link #unbind}. */
    public static Binding detach() {
        return shieldThread(null, false);
    }

    /** Holds the interrupts of this thread's deadlines, which stay visible, until {@link #unbind}. */
    public static Binding hold() {
        return shieldThread(CallStack.current(), false);
    }

    /** Like {@link #detach}, for a step that the user did not ask for: an interrupt that they have consumed stays so. */
    public static Binding detachQuietly() {
        return shieldThread(null, true);
    }

    /** Like {@link #hold}, as {@link #detachQuietly} is like {@link #detach}. */
    public static Binding holdQuietly() {
        return shieldThread(CallStack.current(), true);
    }

    /** Holds the interrupts of this thread's deadlines, and leaves it to the result's {@link #interrupt} to give one. */
    static Binding takeOverInterrupt() {
        @Nullable Object[] cell = CallStack.cell();
        Binding binding = new Binding(cell, CallStack.top(cell), CallStack.current(cell));
        binding.bind(true);
        return binding;
    }

    /** Takes this binding, and any that was left above it, off its thread, and takes back its interrupt. Idempotent. */
    public final void unbind() {
        if (closed) {
            return;
        }
        Binding bottom = bottom();
        synchronized (bottom) {
            for (Binding top = CallStack.top(cell); top != null && !closed; top = top.below) {
                top.closed = true;
                cell[CallStack.TOP] = top.below;
                top.holdBelow(top.shields ? -1 : 0);
                top.endCleanUp();
            }
            bottom.lower();
            if (dueBelow() > consumed) {
                bottom.raise();
            }
        }
    }

    /** Puts this binding on its thread, which must be the current one. */
    final void bind(boolean shielding) {
        cell[CallStack.TOP] = this;
        if (shielding && below != null) {
            shield(false);
        }
    }

    /** From here to {@link #unbind} no deadline interrupts the thread. */
    final void mute() {
        shield(true);
    }

    final boolean isMuted() {
        return muted;
    }

    /** Interrupts the thread, now or when the shields above this binding are gone. May block. */
    final void interrupt() {
        Binding bottom = bottom();
        synchronized (bottom) {
            due = true;
            if (isToInterrupt()) {
                bottom.raise();
            }
        }
    }

    /** Takes back and holds the interrupts of {@code top} and all below it. Returns false if it is too late for that. */
    final boolean beginCleanUp(CleanUp begun, Binding top) {
        Binding bottom = bottom();
        synchronized (bottom) {
            if (closed || cleanUp != null) {
                return false;
            }
            cleanUp = begun;
            pausedFrom = top;
            top.holds++;
            top.holdBelow(1);
            interruptedBeforeCleanUp = bottom.raised;
            if (Thread.currentThread() == CallStack.thread(cell)) {
                bottom.lower();
            }
            return true;
        }
    }

    /** The grace for clean-up is over. For any thread. */
    final void resumeInterrupts() {
        Binding bottom = bottom();
        synchronized (bottom) {
            Binding top = unpause();
            if (top != null && (top.isToInterrupt() || top.dueBelow() > 0)) {
                bottom.raise();
            }
        }
    }

    /** Returns null once this binding is gone. */
    final @Nullable Thread thread() {
        synchronized (bottom()) {
            return closed ? null : CallStack.thread(cell);
        }
    }

    private static Binding shieldThread(@Nullable Call visible, boolean quietly) {
        @Nullable Object[] cell = CallStack.cell();
        Binding binding = new Binding(cell, CallStack.top(cell), visible);
        binding.muted = true;
        if (quietly) {
            synchronized (binding.bottom()) {
                binding.consumed = Thread.currentThread().isInterrupted() ? 0 : (byte) binding.dueBelow();
            }
        }
        binding.bind(true);
        return binding;
    }

    private void endCleanUp() {
        CleanUp own = cleanUp;
        if (own != null) {
            // Code that the interrupt has woken may have raised it again since, as is the custom.
            bottom().raised |= interruptedBeforeCleanUp;
            unpause();
            own.call.release(false);
        }
    }

    private @Nullable Binding unpause() {
        Binding top = pausedFrom;
        if (top != null) {
            pausedFrom = null;
            top.holds--;
            top.holdBelow(-1);
        }
        return top;
    }

    private int dueBelow() {
        int count = 0;
        for (Binding binding = below; binding != null; binding = binding.below) {
            count += binding.isToInterrupt() ? 1 : 0;
        }
        return count;
    }

    private void shield(boolean fromItselfToo) {
        Binding bottom = bottom();
        synchronized (bottom) {
            muted |= fromItselfToo;
            if (!shields) {
                shields = true;
                holdBelow(1);
            }
            bottom.lower();
        }
    }

    private void holdBelow(int change) {
        for (Binding binding = below; binding != null; binding = binding.below) {
            binding.holds += change;
        }
    }

    private boolean isToInterrupt() {
        return due && !closed && !muted && holds == 0;
    }

    private Binding bottom() {
        Binding binding = this;
        while (binding.below != null) {
            binding = binding.below;
        }
        return binding;
    }

    private void raise() {
        Thread thread = CallStack.thread(cell);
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
