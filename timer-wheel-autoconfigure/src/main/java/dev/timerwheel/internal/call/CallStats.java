package dev.timerwheel.internal.call;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.loop.Log;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The limit and the counts of the calls of one name. Thread-safe. */
public final class CallStats {

    private static final Policy UNKNOWN = new Policy(null, null, TimeoutMode.INTERRUPT, Policy.TEMPLATE, false);

    final Guard.Quotas quotas;

    private final String name;
    private final boolean overflow;
    private final Admission admission = new Admission();
    private final AtomicBoolean announcedOverload = new AtomicBoolean();
    private final LongAdder neverBegun = new LongAdder();
    private final LongAdder timeouts = new LongAdder();
    private final LongAdder exceeded = new LongAdder();
    private final List<Listener> listeners = new CopyOnWriteArrayList<>();

    private final AtomicLong overrunSequence = new AtomicLong();
    private final AtomicInteger overrunning = new AtomicInteger();
    private final ConcurrentSkipListMap<OverrunKey, Call> overruns = new ConcurrentSkipListMap<>(
            Comparator.comparingLong(OverrunKey::startNanos).thenComparingLong(OverrunKey::sequence));

    private volatile @Nullable Policy declared;
    private volatile boolean reportOnly;
    private volatile boolean neverRefused;
    private volatile @Nullable UnaryOperator<Policy> adjustment;

    CallStats(String name, boolean overflow, Guard.Quotas quotas) {
        this.name = name;
        this.overflow = overflow;
        this.quotas = quotas;
    }

    public String name() {
        return name;
    }

    /** Returns the policy in force. Unless the name {@link #isDeclared}, it has only what was adjusted. */
    public Policy policy() {
        return adjusted(Objects.requireNonNullElse(declared, UNKNOWN));
    }

    /** Returns the policy that holds without an override. */
    public Policy configured() {
        return Objects.requireNonNullElse(declared, UNKNOWN).withReportOnly(reportOnly);
    }

    /** Returns false before a template's first call, and for the overflow. */
    public boolean isDeclared() {
        return declared != null;
    }

    /** States the policy that an annotation or a property gives this name. */
    public void declare(Policy policy) {
        if (!overflow) {
            declared = policy;
        }
    }

    /** Notes the limit of a template's latest call, unless the name has a declared one. */
    void noteTemplateCall(Duration limit, TimeoutMode mode) {
        Policy known = declared;
        boolean stale = known == null
                || (known.origin().equals(Policy.TEMPLATE) && !(limit.equals(known.limit()) && mode == known.mode()));
        if (stale) {
            declare(Policy.of(limit, mode));
        }
    }

    /** Changes the policy of every call of this name that starts from now on. Null undoes that. */
    public void adjust(@Nullable UnaryOperator<Policy> change) {
        if (!overflow) {
            adjustment = change;
        }
    }

    /** Returns the number of calls that ran past a limit which is only reported. */
    public long exceeded() {
        return exceeded.sum();
    }

    /** Returns the number of calls that have ended for their callers. */
    public long calls() {
        return admission.ended() + neverBegun.sum();
    }

    /** Returns the number of calls that have begun and have not yet ended for their callers. */
    public long inFlight() {
        return admission.inFlight();
    }

    /** Returns the number of calls that were refused for overload, or under a report-only limit would have been. */
    public long refused() {
        return admission.refused();
    }

    /** Returns whether calls are being refused for overload, or under a report-only limit would be. */
    public boolean isOverloaded(long nowNanos) {
        admission.advance(nowNanos);
        return announceOverload();
    }

    public long timeouts() {
        return timeouts.sum();
    }

    /** Returns the number of calls whose deadline has passed and whose body is still running. */
    public int overrunning() {
        return overrunning.get();
    }

    /** Returns the overrunning calls that began first, oldest first. */
    public List<Overrun> oldestOverruns(int most) {
        return overruns.values().stream()
                .limit(most)
                .map(call -> {
                    Thread thread = call.thread();
                    return new Overrun(
                            thread == null ? null : thread.getName(),
                            call.elapsed().toMillis());
                })
                .toList();
    }

    void listen(Listener listener) {
        listeners.add(listener);
    }

    /** Returns whether a call may start. If so it is counted by {@link #end}, and if not it has been. */
    boolean admit(long nowNanos, long limitNanos, long waitedNanos, boolean enforced) {
        boolean admitted = admission.admit(nowNanos, target(limitNanos), waitedNanos, enforced);
        if (!admitted) {
            announceOverload();
            recordNeverBegun(Outcome.REJECTED, 0, nowNanos);
        }
        return admitted;
    }

    void end(Outcome outcome, long nanos, long nowNanos, long limitNanos, long waitedNanos) {
        admission.end(nowNanos, target(limitNanos), waitedNanos, nanos, outcome);
        announceOverload();
        record(outcome, nanos, nowNanos);
    }

    void recordNeverBegun(Outcome outcome, long nanos, long nowNanos) {
        neverBegun.increment();
        record(outcome, nanos, nowNanos);
    }

    void neverRefuse(boolean never) {
        neverRefused = never;
    }

    /** The overflow stands for many names, which must not share their fate. */
    private long target(long limitNanos) {
        return neverRefused || overflow ? Admission.NO_LIMIT : limitNanos;
    }

    private boolean announceOverload() {
        boolean overloaded = admission.isOverloaded();
        if (overloaded != announcedOverload.get() && announcedOverload.compareAndSet(!overloaded, overloaded)) {
            tell(listener -> listener.overloadChanged(overloaded));
        }
        return overloaded;
    }

    private void record(Outcome outcome, long nanos, long nowNanos) {
        if (outcome == Outcome.TIMEOUT) {
            timeouts.increment();
        }
        for (Listener listener : listeners) {
            try {
                listener.callEnded(outcome, nanos, nowNanos);
            } catch (RuntimeException e) {
                Log.error("Recording a timed call failed", e);
            }
        }
    }

    void reportOnly(boolean only) {
        reportOnly = only;
    }

    Policy adjusted(Policy policy) {
        Policy configured = reportOnly ? policy.withReportOnly(true) : policy;
        UnaryOperator<Policy> change = adjustment;
        return change == null ? configured : change.apply(configured);
    }

    void deadlinePassed(Call call) {
        if (!call.isEnforced()) {
            exceeded.increment();
        }
        tell(listener -> listener.deadlinePassed(call));
    }

    void endedLate(Call call) {
        tell(listener -> listener.endedLate(call));
    }

    private void tell(Consumer<Listener> news) {
        for (Listener listener : listeners) {
            try {
                news.accept(listener);
            } catch (RuntimeException e) {
                Log.error("Recording a timed call failed", e);
            }
        }
    }

    OverrunKey beginOverrun(Call call) {
        OverrunKey key = new OverrunKey(call.startNanos, overrunSequence.getAndIncrement());
        overruns.put(key, call);
        overrunning.incrementAndGet();
        return key;
    }

    void endOverrun(OverrunKey key) {
        overruns.remove(key);
        overrunning.decrementAndGet();
    }

    /** Hears of each call once, on the thread that ends it: for a blocking call, the caller's. */
    @FunctionalInterface
    public interface Listener {

        /** Is given the wheel's time, since reading the clock again would add a fifth to a call's cost. */
        void callEnded(Outcome outcome, long nanos, long nowNanos);

        /** The work is still going on at the limit, and has not been disturbed yet. Called on any thread; be quick. */
        default void deadlinePassed(Call call) {}

        /** Follows {@link #callEnded}, in the caller's context, if the call timed out or passed a report-only limit. */
        default void endedLate(Call call) {}

        /** The name has begun to refuse calls, or has ceased to. */
        default void overloadChanged(boolean overloaded) {}
    }

    /**
     * A call that runs past its deadline.
     *
     * @param thread null if the call occupies none
     * @param ageMillis the time since the call began
     */
    public record Overrun(@Nullable String thread, long ageMillis) {}

    record OverrunKey(long startNanos, long sequence) {}
}
