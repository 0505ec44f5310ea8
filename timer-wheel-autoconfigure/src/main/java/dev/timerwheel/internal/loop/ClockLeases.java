package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The readings of the clock that a context's coarse timers use again. Guarded by the context's lock. */
final class ClockLeases {

    /*
     * A coarse deadline is rounded up to its bucket, so all timers with one delay get the same deadline for a while: for
     * a second, if the delay is 30 s. One reading of the clock serves them all, until the loop revokes it shortly before
     * that time is over.
     *
     * The loop may come late, as after a pause. So it reads the clock after it has revoked a lease, which is after every
     * arming that has used the lease began. If the delay from that reading ends after the deadline, the timers with that
     * deadline are held back until then. So none fires early, and none is later than the loop was.
     */

    /** How long before its end a lease is revoked, so that an ordinary wake-up is in time. */
    private static final long MARGIN_TICKS = 8;

    private final LongSupplier clock;

    // Linked lists, since revoking must not fail for lack of memory.
    private @Nullable Lease granted;
    private @Nullable Lease overstayed;

    private long nextRevokeTick = Wheel.NEVER;

    ClockLeases(LongSupplier clock) {
        this.clock = clock;
    }

    /** Returns the tick by which {@link #revokeDue} must be called, or {@link Wheel#NEVER}. */
    long nextRevokeTick() {
        return nextRevokeTick;
    }

    void grant(Lease lease) {
        lease.next = granted;
        granted = lease;
        nextRevokeTick = Math.min(nextRevokeTick, lease.revokeTick);
    }

    /** Revokes the leases that are due by this tick. The coarse wheel must not be drained up to a tick without it. */
    void revokeDue(long tick) {
        if (tick < nextRevokeTick) {
            return;
        }
        Lease lease = granted;
        granted = null;
        nextRevokeTick = Wheel.NEVER;
        while (lease != null) {
            Lease next = lease.next;
            if (lease.revokeTick > tick) {
                grant(lease);
            } else {
                revoke(lease);
            }
            lease = next;
        }
    }

    /** Returns the tick before which a timer with this deadline must not fire. */
    long earliestTick(long deadlineTick) {
        long earliest = deadlineTick;
        for (Lease lease = overstayed; lease != null; lease = lease.next) {
            earliest = lease.deadlineTick == deadlineTick ? Math.max(earliest, lease.heldUntilTick) : earliest;
        }
        return earliest;
    }

    /** Forgets the leases that hold nothing back any more. */
    void forgetPast(long wheelTick) {
        Lease lease = overstayed;
        overstayed = null;
        while (lease != null) {
            Lease next = lease.next;
            if (lease.heldUntilTick > wheelTick) {
                keep(lease);
            }
            lease = next;
        }
    }

    private void revoke(Lease lease) {
        lease.revoked = true;
        lease.next = null;
        lease.heldUntilTick = Nanos.deadlineTick(clock.getAsLong(), lease.delayNanos);
        if (lease.heldUntilTick > lease.deadlineTick) {
            keep(lease);
        }
    }

    private void keep(Lease lease) {
        lease.next = overstayed;
        overstayed = lease;
    }

    /** A reading of the clock that is as good as a new one for timers with one delay. Any thread may use it. */
    static final class Lease {

        final long nowNanos;
        final long delayNanos;
        final long revokeTick;

        volatile boolean revoked; // written under the lock

        private final long deadlineTick;
        private long heldUntilTick;
        private @Nullable Lease next;

        Lease(long nowNanos, long delayNanos, long deadlineTick) {
            this.nowNanos = nowNanos;
            this.delayNanos = delayNanos;
            this.deadlineTick = deadlineTick;
            this.revokeTick = deadlineTick - Nanos.floorTick(delayNanos) - MARGIN_TICKS;
        }
    }
}
