package dev.timerwheel.internal.guard;

import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Log;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Route;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Starts timed calls of one name. Immutable.
 *
 * <p>If a call cannot start, because its limit or an outer one is spent or the wheel is full, these methods record
 * that and throw the timeout or a {@link RejectedExecutionException}. Otherwise the returned {@link Scope} says how to
 * finish.
 */
public final class CallSite {

    final Guard guard;
    final String name;
    final @Nullable CallStats stats;

    private final Route route;

    CallSite(Guard guard, String name, @Nullable CallStats stats) {
        this.guard = guard;
        this.route = guard.route;
        this.name = name;
        this.stats = stats;
    }

    public String name() {
        return name;
    }

    /** Returns the counts of this name, or null if its calls are not counted. */
    public @Nullable CallStats stats() {
        return stats;
    }

    /** Starts a call on this thread, inside the current deadline if there is one. */
    public Scope enter(Duration limit, boolean interrupts) {
        @Nullable Object[] cell = CallStack.cell();
        Scope scope =
                create(limit, interrupts, CallStack.visibleScope(cell), cell[CallStack.TOP] == null ? cell : null);
        scope.startOnThread();
        return scope;
    }

    /**
     * Starts a call that occupies no thread. It expires at its own limit or with {@code outer}, even if that call has
     * ended by then.
     *
     * @param interrupts whether threads that take on its deadline are interrupted
     */
    public Scope open(Duration limit, boolean interrupts, @Nullable Scope outer) {
        Scope scope = create(limit, interrupts, outer, null);
        scope.startDetached();
        return scope;
    }

    /** Starts a call whose body is to run on the abandon pool. Follow it at once with {@link AbandonedCall#run}. */
    public AbandonedCall abandon(Duration limit) {
        if (guard.callerContext().inTransaction()) {
            record(Outcome.REJECTED, 0);
            throw new IllegalStateException("The timed call '" + name + "' uses TimeoutMode.ABANDON inside a "
                    + "transaction, which its body, on another thread, would not be part of. "
                    + "Use INTERRUPT, or make the call outside the transaction");
        }
        return new AbandonedCall(open(limit, true, Scope.current()));
    }

    /** Counts a call that had no scope. */
    public void record(Outcome outcome, long nanos) {
        if (stats != null) {
            stats.record(outcome, nanos);
        }
    }

    /** Returns this thread's present context, for {@link #recordIn}. */
    public Executor captureCaller() {
        return guard.callerContext().capture();
    }

    /** Counts a call that had no scope, in its caller's context. A context that cannot be restored is only logged. */
    public void recordIn(Executor callerContext, Outcome outcome, long nanos) {
        AtomicBoolean recorded = new AtomicBoolean();
        try {
            callerContext.execute(() -> {
                recorded.set(true);
                record(outcome, nanos);
            });
        } catch (RuntimeException e) {
            Log.error("Restoring the context of a timed call failed", e);
        }
        if (!recorded.get()) {
            record(outcome, nanos);
        }
    }

    private Scope create(
            Duration limit, boolean interrupts, @Nullable Scope outer, @Nullable Object @Nullable [] soleCell) {
        Scope expired = outer == null ? null : outer.expired();
        if (expired != null || Nanos.of(limit) == 0) {
            record(Outcome.TIMEOUT, 0);
            throw expired != null ? expired.timeout(null) : guard.timeouts.create(name, limit, Duration.ZERO, null);
        }
        Lane lane = route.lane();
        long nowNanos = route.nowNanos();
        return new Scope(lane, this, limit, nowNanos, interrupts, outer, soleCell);
    }
}
