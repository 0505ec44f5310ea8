package dev.timerwheel.internal.call;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.loop.Guest;
import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Stands for a thread's outermost call until somebody needs it, as a thin lock stands for a monitor. It holds only the
 * arguments from which the {@link BlockingCall} is built, and serves that thread's next call too.
 *
 * <p>Two things build the call: its thread looks at its {@link CallStack}, or a sweep of the doorstep gives it a
 * timer. A call that ends before either has met no deadline, and is only counted.
 */
final class ThinCall extends Guest implements Running {

    private final @Nullable Object[] cell;
    private final Lane lane;

    // Written by the thread before the call begins.
    private CallSite site;
    private @Nullable Duration limit; // null once the call has failed to begin or to end
    private boolean enforced;
    private boolean interrupts;
    private long startNanos;
    private long waitedNanos;

    /** Set under this object's monitor, and cleared only when no sweep can find the call any more. */
    private @Nullable BlockingCall built;

    private ThinCall(@Nullable Object[] cell, Lane lane, CallSite site) {
        super(lane);
        this.cell = cell;
        this.lane = lane;
        this.site = site;
    }

    /** Starts a call on this thread, or returns null if it cannot be a thin one. */
    @SuppressWarnings("ReferenceEquality")
    static @Nullable ThinCall start(
            CallSite site, Policy policy, @Nullable Object[] cell, long nowNanos, long waitedNanos) {
        Duration limit = policy.limit();
        long leftNanos = limit == null ? 0 : Nanos.of(limit) - waitedNanos;
        Guest occupant = site.places.occupant();
        if (leftNanos < LEAST_DELAY_NANOS || !CallStack.isEmpty(cell) || (occupant != null && occupant.isInCall())) {
            return null;
        }
        ThinCall thin = occupant instanceof ThinCall own && own.cell == cell
                ? own
                : new ThinCall(cell, site.route.lane(), site);
        // Storing a reference costs the collector's barrier.
        if (thin.site != site || thin.limit != limit) {
            thin.site = site;
            thin.limit = limit;
        }
        thin.enforced = policy.isEnforced();
        thin.interrupts = policy.mode() != TimeoutMode.COOPERATIVE;
        thin.startNanos = nowNanos - waitedNanos;
        thin.waitedNanos = waitedNanos;
        try {
            if (!thin.beginCall(occupant, Nanos.add(nowNanos, leftNanos))) {
                return null;
            }
        } catch (RuntimeException | Error e) {
            // Without a call, since the stack may have overflowed: a sweep would have the thread interrupted later.
            synchronized (thin) {
                thin.limit = null;
                BlockingCall swept = thin.built;
                if (swept != null) {
                    synchronized (swept) {
                        swept.closed = true;
                    }
                }
            }
            throw e;
        }
        cell[CallStack.TOP] = thin;
        return thin;
    }

    @Override
    public void complete(@Nullable Throwable failure) {
        boolean withoutTimer = false;
        BlockingCall running;
        try {
            withoutTimer = endCall();
            running = withoutTimer && built == null ? null : inflate();
        } catch (Error e) {
            // Out of stack or heap, so again without a call. A pooled thread must not stay in this one for good.
            synchronized (this) {
                limit = null;
                running = built;
            }
            if (cell[CallStack.TOP] == this) {
                cell[CallStack.TOP] = running;
            }
            if (running == null) {
                throw e;
            }
        }
        if (running == null) {
            cell[CallStack.TOP] = null;
            site.disown(failure);
            site.count(BlockingCall.outcomeInTime(failure), limit, startNanos, waitedNanos);
            return;
        }
        if (withoutTimer) {
            built = null;
        }
        running.complete(failure);
    }

    /** For the call's thread: puts the built call in the place of this one. */
    BlockingCall inflate() {
        BlockingCall running = build();
        if (cell[CallStack.TOP] == this) {
            cell[CallStack.TOP] = running;
        }
        return running;
    }

    @Override
    protected void arm() {
        Call call = build().call();
        if (call.needsAlarm()) {
            new Alarm(lane, call).startLate();
        }
    }

    private synchronized BlockingCall build() {
        if (built == null) {
            Call call = new Call(site, limit, enforced, interrupts, startNanos, null, false);
            call.waitedNanos = waitedNanos;
            built = new BlockingCall(cell, null, call);
        }
        return built;
    }
}
