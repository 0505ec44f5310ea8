package dev.timerwheel.internal.call;

import dev.timerwheel.TimedCall;
import dev.timerwheel.internal.loop.Nanos;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * The grace that a thread gets once the timeout has been thrown into it, so that its {@code catch} and {@code finally}
 * blocks can use clients. Its interrupts are held meanwhile. It lasts until its time is up, or until the thread leaves the
 * outermost call that is out of time. Thread-safe.
 */
public final class CleanUp {

    /** The usual patience of {@link #runUnrefused}. */
    public static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A loop that swallows timeouts may name a new operation in each turn. */
    private static final int MOST_OPERATIONS = 256;

    /** Stands for the grace: operations of clean-up are stopped at its deadline. */
    final Call call;

    // Guarded by this object's monitor.
    private final Set<Operation> stopped = new HashSet<>();
    private @Nullable CodePosition thrownAt;

    private CleanUp(Call call) {
        this.call = call;
    }

    /** The timeout is about to be thrown into this thread. Begins its grace, unless it has had one. */
    public static void beginHere() {
        CleanUp begun = begin(CallStack.top());
        if (begun != null) {
            begun.noteThrown(CodePosition.here());
        }
    }

    /** Returns whether this thread's grace is running. */
    public static boolean isRunningHere() {
        CleanUp own = of(CallStack.top());
        return own != null && own.call.remainingNanos() > 0;
    }

    /**
     * Runs a library's own clean-up, such as releasing a lock, which this thread's deadline neither refuses nor cuts short.
     * It begins no grace for other work.
     *
     * @param patience how long after the deadline, or from now if that has passed, a silent server may hold it up
     */
    public static <T extends @Nullable Object, E extends Exception> T runUnrefused(
            Duration patience, TimedCall<T, E> work) throws E {
        Call innermost = CallStack.current();
        Call limit = innermost == null ? null : innermost.enforcing();
        if (limit == null) {
            return work.call();
        }
        Binding detached = Binding.detach();
        // Detaching takes back the deadline's own interrupt, but not one that the body has raised again.
        boolean interrupted = Thread.interrupted();
        try {
            long nowNanos = limit.nowNanos();
            Duration allowed = patience.plusNanos(limit.remainingNanos());
            Call bound = new Call(limit.site.uncounted(), allowed, true, true, nowNanos, null, false);
            try {
                BlockingCall.start(CallStack.cell(), bound, nowNanos);
            } catch (RejectedExecutionException full) {
                // Better to run with no bound than not at all.
            }
            try {
                return work.call();
            } finally {
                bound.release(false);
            }
        } finally {
            detached.unbind();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Returns the grace of the thread with this top binding, running or spent, or null if it has had none. */
    static @Nullable CleanUp of(@Nullable Binding top) {
        for (Binding binding = top; binding != null && binding.call != null; binding = binding.below) {
            CleanUp cleanUp = binding.cleanUp;
            if (cleanUp != null) {
                return cleanUp;
            }
        }
        return null;
    }

    /** Like {@link #of}, but begins the grace if the thread is in a call that is out of time. For any thread. */
    static @Nullable CleanUp begin(@Nullable Binding top) {
        Binding outermost = null;
        Call late = null;
        for (Binding binding = top; binding != null; binding = binding.below) {
            Call call = binding.call;
            if (call == null || !call.isLate()) {
                break;
            }
            if (binding.forcing) {
                // The timeout has not left the client yet, whose own retries are no clean-up.
                return of(top);
            }
            outermost = binding;
            late = call;
        }
        CleanUp known = of(top);
        if (known != null || top == null || outermost == null || late == null) {
            return known;
        }
        Duration grace = late.site.guard.cleanupGrace;
        if (Nanos.of(grace) == 0) {
            return null;
        }
        CallSite site = late.site.uncounted();
        long nowNanos = late.nowNanos();
        CleanUp begun = new CleanUp(new Call(site, grace, true, false, nowNanos, null, false));
        try {
            site.arm(begun.call, nowNanos);
        } catch (RejectedExecutionException full) {
            // Nothing would end the grace.
            return null;
        }
        if (outermost.beginCleanUp(begun, top)) {
            begun.call.onExpiry(outermost::resumeInterrupts);
        } else {
            begun.call.release(false);
        }
        return of(top);
    }

    synchronized void noteThrown(CodePosition position) {
        thrownAt = thrownAt == null ? position : thrownAt;
    }

    synchronized void noteStopped(String client, @Nullable Object identity) {
        if (identity != null && stopped.size() < MOST_OPERATIONS) {
            stopped.add(new Operation(client, identity));
        }
    }

    /** Returns whether an operation repeats one that was stopped, or belongs to a new attempt at the work around that. */
    synchronized boolean isRetry(String client, @Nullable Object identity, @Nullable CodePosition position) {
        return (identity != null && stopped.contains(new Operation(client, identity)))
                || (position != null && thrownAt != null && !position.isPast(thrownAt));
    }

    private record Operation(String client, Object identity) {}
}
