package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When a {@link Call} is due: its own limit, and what the calls around it make of that. It only reads the state, and
 * takes no step. Thread-safe.
 */
abstract class NestedLimit extends CallState {

    static final long NEVER = Long.MAX_VALUE;

    final CallSite site;
    final long startNanos;
    final @Nullable Call parent;
    final @Nullable Duration limit;
    final boolean enforced;

    /** Written before the step that cancels the call, and read only after it. */
    long cancelledNanos;

    private final long limitNanos;
    private final boolean interrupts;
    private final boolean inheritsInterrupt;

    /**
     * @param interrupts whether its own limit has the thread interrupted
     * @param inheritsInterrupt whether the limits around it do, if they interrupt at all
     */
    NestedLimit(
            CallSite site,
            @Nullable Duration limit,
            boolean enforced,
            boolean interrupts,
            long startNanos,
            @Nullable Call parent,
            boolean inheritsInterrupt) {
        this.site = site;
        this.limit = limit;
        this.enforced = enforced;
        this.startNanos = startNanos;
        this.parent = parent;
        this.interrupts = interrupts;
        this.inheritsInterrupt = inheritsInterrupt;
        this.limitNanos = limit == null ? NEVER : Nanos.add(startNanos, Nanos.of(limit));
    }

    public final String name() {
        return site.name;
    }

    public final Guard guard() {
        return site.guard;
    }

    public final @Nullable Call parent() {
        return parent;
    }

    public final boolean isEnforced() {
        return enforced;
    }

    public final Duration elapsed() {
        return Duration.ofNanos(nowNanos() - startNanos);
    }

    /** Returns when its own limit is over, in the engine's time. */
    final long limitNanos() {
        return is(CANCELLED) ? Math.min(cancelledNanos, limitNanos) : limitNanos;
    }

    /** Returns the time left to the deadline, even while a commit suspends it. */
    public final Duration untilDeadline() {
        return Duration.ofNanos(isLate() ? 0 : Math.max(0, deadlineNanos() - nowNanos()));
    }

    /** Returns when the alarm is to ring, or {@link #NEVER}. */
    final long alarmNanos() {
        return enforced ? deadlineNanos() : limitNanos;
    }

    final boolean needsAlarm() {
        return limit != null || alarmNanos() != NEVER;
    }

    /** Returns the tightest limit of this call and those around it, in the engine's time. */
    final long deadlineNanos() {
        long own = enforced && !isLifted() ? limitNanos() : NEVER;
        return parent == null ? own : Math.min(own, inOurTime(parent, parent.deadlineNanos()));
    }

    /** Returns when a thread that runs the work is interrupted. Inside a cooperative call that is after the deadline. */
    final long interruptNanos() {
        if (enforced && interrupts && limit == null) {
            // The threads of a scope are ours, so they are interrupted whatever the mode of the limit that expires.
            return deadlineNanos();
        }
        long own = enforced && interrupts && !isLifted() ? limitNanos() : NEVER;
        return parent == null || !inheritsInterrupt ? own : Math.min(own, inOurTime(parent, parent.interruptNanos()));
    }

    /** Returns whether this call, or an enforced one around it, has been expired. It reads no clock. */
    final boolean isLate() {
        return (enforced && is(LATE)) || (parent != null && parent.isLate());
    }

    final long nowNanos() {
        return site.route.nowNanos();
    }

    /** Each wheel counts time from its own origin. */
    private long inOurTime(Call other, long nanos) {
        return other.site.guard == site.guard || nanos == NEVER
                ? nanos
                : Nanos.add(nowNanos(), Math.max(0, nanos - other.nowNanos()));
    }
}
