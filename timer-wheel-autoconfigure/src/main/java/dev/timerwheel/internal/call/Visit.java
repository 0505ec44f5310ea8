package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a stream's or a coroutine's work on a thread that other work shares. The thread sees the call until that
 * has ended in time, and may clean up after its timeout, but is never interrupted for it. For use by that thread alone.
 */
public final class Visit extends Binding {

    private Visit(@Nullable Object[] cell, Call call) {
        super(cell, CallStack.top(cell), call);
    }

    /**
     * Puts a call on this thread until {@link #unbind}. Returns null if there is nothing to put there.
     *
     * @param stopped whether the work has heard of its timeout already, so that what it does here is clean-up
     */
    public static @Nullable Visit begin(@Nullable Call call, boolean stopped) {
        Binding top = CallStack.top();
        if (call == null || call.hasEndedInTime() || (top != null && top.call == call)) {
            return null;
        }
        Visit visit = new Visit(CallStack.cell(), call);
        visit.bind(false);
        if (stopped && call.nowNanos() - call.deadlineNanos() < Nanos.of(call.site.guard.cleanupGrace)) {
            CleanUp.begin(visit);
        }
        return visit;
    }

    /** Returns a task that runs this one in a visit, as {@link #begin} makes it. */
    public static Runnable around(Call call, boolean stopped, Runnable task) {
        return () -> {
            Visit visit = begin(call, stopped);
            try {
                task.run();
            } finally {
                if (visit != null) {
                    visit.unbind();
                }
            }
        };
    }

    /** Returns whether the timeout has been thrown into the thread. */
    public boolean wasStopped() {
        return cleanUp != null;
    }

    boolean isOver() {
        return call == null || call.hasEndedInTime();
    }
}
