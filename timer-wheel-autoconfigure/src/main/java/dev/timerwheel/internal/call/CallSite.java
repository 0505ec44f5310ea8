package dev.timerwheel.internal.call;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Log;
import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Places;
import dev.timerwheel.internal.loop.Route;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Starts the timed calls of one method, template or route. Immutable.
 *
 * <p>If a call cannot start, because its limit or an outer one is spent, its name is overloaded or the wheel is full, the
 * methods that start it count that, and throw the timeout or a {@link RejectedExecutionException}.
 */
public final class CallSite {

    /** An answer that has waited this long for a thread goes without its fallback, so that a backlog drains. */
    private static final long FALLBACK_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final int DEEPEST_CAUSE = 16;

    final Guard guard;
    final Route route;
    final Places places;
    final String name;
    final @Nullable CallStats stats;
    final Guard.Quotas quotas;

    private final Engine engine;
    private final boolean mayRefuse;

    CallSite(Guard guard, Route route, String name, @Nullable CallStats stats, Guard.Quotas quotas) {
        this(guard, route, name, stats, quotas, true);
    }

    private CallSite(
            Guard guard, Route route, String name, @Nullable CallStats stats, Guard.Quotas quotas, boolean mayRefuse) {
        this.mayRefuse = mayRefuse;
        this.guard = guard;
        this.route = route;
        this.engine = guard.engine;
        this.places = engine.places;
        this.name = name;
        this.stats = stats;
        this.quotas = quotas;
    }

    public String name() {
        return name;
    }

    public Guard guard() {
        return guard;
    }

    /** Returns the counts of this name, or null if its calls are not counted. */
    public @Nullable CallStats stats() {
        return stats;
    }

    /** Returns whether this name is refusing calls. */
    public boolean isOverloaded() {
        return stats != null && stats.isOverloaded(engine.nowNanos());
    }

    /** Returns a site of the same name whose calls are never refused for overload, nor taken as a sign of it. */
    public CallSite neverRefusing() {
        return new CallSite(guard, route, name, stats, quotas, false);
    }

    /** Returns the policy for a call that starts now: the declared one, as it has been adjusted for this name. */
    public Policy policy(Policy declared) {
        return stats == null ? declared : stats.adjusted(declared);
    }

    /** The same for a limit that is given in code, which also becomes the one that this name shows. */
    public Policy templatePolicy(Duration limit, TimeoutMode mode) {
        if (stats != null) {
            stats.noteTemplateCall(limit, mode);
        }
        return policy(Policy.of(limit, mode));
    }

    /**
     * Starts a call that occupies no thread. It expires at its own limit or with {@code outer}, even if that call has
     * ended by then.
     *
     * @param waitedNanos how much of the limit has been used up already
     */
    public Call start(Policy policy, @Nullable Call outer, long waitedNanos) {
        long nowNanos = engine.nowNanos();
        admit(policy, outer, nowNanos, waitedNanos);
        Call call = create(policy, outer, null, nowNanos, waitedNanos);
        call.cancellable = true;
        refuseIfSpent(call, nowNanos);
        arm(call, nowNanos);
        return call;
    }

    /** Starts a call on this thread, inside the current one if there is one. */
    public BlockingCall startHere(Policy policy, long waitedNanos) {
        long nowNanos = engine.nowNanos();
        admit(policy, null, nowNanos, waitedNanos);
        return startHere(policy, CallStack.cell(), nowNanos, waitedNanos);
    }

    /** Like {@link #startHere}, as a {@link ThinCall} where that can be, for a caller that only has to complete the call. */
    public Running startThin(Policy policy, long waitedNanos) {
        long nowNanos = engine.nowNanos();
        admit(policy, null, nowNanos, waitedNanos);
        @Nullable Object[] cell = CallStack.cell();
        Running thin = ThinCall.start(this, policy, cell, nowNanos, waitedNanos);
        return thin != null ? thin : startHere(policy, cell, nowNanos, waitedNanos);
    }

    /**
     * Starts a call on this thread for a budget that someone else has set. Like a cooperative call it interrupts nobody,
     * but it does not hold back the interrupts of the calls around it either.
     */
    public BlockingCall startBudgetHere(Policy budget, long waitedNanos) {
        @Nullable Object[] cell = CallStack.cell();
        long nowNanos = engine.nowNanos();
        Call parent = CallStack.current(cell);
        admit(budget, parent, nowNanos, waitedNanos);
        Call call = new Call(
                this,
                budget.limit(),
                budget.isEnforced(),
                false,
                nowNanos - waitedNanos,
                parent,
                interruptsHere(parent, cell));
        call.waitedNanos = waitedNanos;
        return BlockingCall.start(cell, call, nowNanos);
    }

    /**
     * Starts a call for work that is under way already, and so is not refused if the limit is spent. Its alarm rings on
     * the given route.
     */
    public <T extends @Nullable Object> CompletableFuture<T> watch(Policy policy, Route on, CompletionStage<T> work) {
        CallSite site = new CallSite(guard, on, name, stats, quotas, false);
        long nowNanos = on.nowNanos();
        site.admit(policy, null, nowNanos, 0);
        // Work that is already done wins even against a limit that is already spent.
        boolean pending = Stages.isPending(work);
        Call call = pending
                ? site.create(policy, CallStack.current(), null, nowNanos, 0)
                : new Call(site, ChronoUnit.FOREVER.getDuration(), true, false, nowNanos, null, false);
        site.arm(call, nowNanos);
        return new FutureCall<T>(
                        call, stats == null ? null : guard.callerContext().capture())
                .follow(work);
    }

    /** Counts a call that never began. */
    public void record(Outcome outcome, long nanos) {
        if (stats != null) {
            stats.recordNeverBegun(outcome, nanos, engine.nowNanos());
        }
    }

    /** Returns whether this very exception says that a call of this site has ended by its own limit. */
    public boolean ownTimeout(Throwable failure) {
        Provenance provenance = ApiMembers.provenanceOf(failure);
        return provenance != null && provenance.answerable == this;
    }

    /** Runs a task that cancels work, and with it whatever the user has attached to that work. */
    public void stop(Runnable cancellation) {
        quotas.cancellations().execute(cancellation);
    }

    /** Runs a task that hands a timeout to its caller, and with it the fallback and the caller's dependent stages. */
    public void answer(Throwable timeout, Runnable signal) {
        if (!ringsOnOurPool()) {
            // The user has chosen the executor on which the alarm rings, and dependents are to run there.
            signal.run();
            return;
        }
        long queuedNanos = engine.nowNanos();
        quotas.answers().execute(() -> {
            if (engine.nowNanos() - queuedNanos > FALLBACK_PATIENCE_NANOS) {
                disown(timeout);
            }
            signal.run();
        });
    }

    /** A timeout that another call of this site only passes on, as in a recursion, is not for that call's fallback. */
    void disown(@Nullable Throwable failure) {
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < DEEPEST_CAUSE; depth++) {
            if (ownTimeout(cause)) {
                Objects.requireNonNull(ApiMembers.provenanceOf(cause)).answerable = null;
            }
            cause = cause.getCause();
        }
    }

    boolean ringsOnOurPool() {
        return route == guard.route;
    }

    CallSite uncounted() {
        return stats == null && ringsOnOurPool() ? this : new CallSite(guard, guard.route, name, null, quotas);
    }

    /** Counts a call that has ended as its work did. */
    void countInTime(Call call, Outcome outcome, @Nullable Throwable failure) {
        disown(failure);
        count(outcome, call.limit, call.startNanos, call.waitedNanos);
    }

    void count(Outcome outcome, @Nullable Duration limit, long startNanos, long waitedNanos) {
        if (stats != null) {
            long nowNanos = engine.nowNanos();
            stats.end(outcome, nowNanos - startNanos, nowNanos, admissionLimit(limit), waitedNanos);
        }
    }

    /** Counts a call that ran past its limit, in its caller's context. A context that fails is only logged. */
    void countLate(Call call, Outcome outcome, @Nullable Executor context) {
        CallStats counts = stats;
        if (counts == null) {
            return;
        }
        AtomicBoolean counted = new AtomicBoolean();
        Runnable count = () -> {
            if (!counted.getAndSet(true)) {
                countInTime(call, outcome, null);
                counts.endedLate(call);
            }
        };
        try {
            if (context != null) {
                context.execute(count);
            }
        } catch (RuntimeException e) {
            Log.error("Restoring the context of a timed call failed", e);
        }
        count.run();
    }

    void arm(Call call, long nowNanos) {
        if (call.needsAlarm()) {
            setAlarm(call, nowNanos);
        }
        call.enlist();
    }

    private void setAlarm(Call call, long nowNanos) {
        Alarm alarm = new Alarm(route.lane(), call);
        call.alarm = alarm;
        try {
            alarm.start(nowNanos);
        } catch (RejectedExecutionException e) {
            // A limit that is only measured never refuses work.
            if (call.isEnforced()) {
                countInTime(call, Outcome.REJECTED, null);
                throw e;
            }
        }
    }

    private BlockingCall startHere(Policy policy, @Nullable Object[] cell, long nowNanos, long waitedNanos) {
        return BlockingCall.start(cell, create(policy, CallStack.current(cell), cell, nowNanos, waitedNanos), nowNanos);
    }

    /** @param outer null for the call that this thread is in, if any */
    private void admit(Policy policy, @Nullable Call outer, long nowNanos, long waitedNanos) {
        if (stats != null && !stats.admit(nowNanos, admissionLimit(policy.limit()), waitedNanos, policy.isEnforced())) {
            throw create(policy, outer != null ? outer : CallStack.current(), null, nowNanos, waitedNanos)
                    .refusal();
        }
    }

    private long admissionLimit(@Nullable Duration limit) {
        return mayRefuse && limit != null ? Math.max(Admission.NO_LIMIT, Nanos.of(limit)) : Admission.NO_LIMIT;
    }

    /** @param cell that of this thread, if the call is to run on it */
    private Call create(
            Policy policy, @Nullable Call outer, @Nullable Object @Nullable [] cell, long nowNanos, long waitedNanos) {
        Call parent = outer == null || outer.isSealed() ? null : outer;
        boolean interrupts = policy.mode() != TimeoutMode.COOPERATIVE;
        boolean inherits = parent != null
                && (interrupts || !policy.isEnforced())
                && interruptsHere(parent, cell != null ? cell : CallStack.cell());
        Call call = new Call(
                this, policy.limit(), policy.isEnforced(), interrupts, nowNanos - waitedNanos, parent, inherits);
        call.waitedNanos = waitedNanos;
        return call;
    }

    /** Returns whether this thread is bound to that call, and its interrupt is not held. */
    private static boolean interruptsHere(@Nullable Call parent, @Nullable Object[] cell) {
        Binding top = CallStack.top(cell);
        return top != null && top.call == parent && !top.isMuted();
    }

    static void refuseIfSpent(Call call, long nowNanos) {
        if (call.isEnforced() && (call.deadlineNanos() <= nowNanos || call.isLate())) {
            call.expire();
            RuntimeException timeout = call.finish(Outcome.TIMEOUT, null);
            call.release(true);
            throw Objects.requireNonNull(timeout);
        }
    }
}
