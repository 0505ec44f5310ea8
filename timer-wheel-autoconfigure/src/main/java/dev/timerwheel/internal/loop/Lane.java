package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.CoarseWheel;
import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A context, one of its wheels and an executor: all that many timers share, behind one reference in each. */
public final class Lane {

    /** A shorter delay keeps its deadline for too short a time to be worth a lease. */
    private static final long LEAST_LEASED_DELAY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Revoking a lease wakes the loop, which costs about as much as this many readings of the clock. */
    static final int READINGS_A_LEASE = 256;

    /** An application has few delays, unless it draws them at random, and then no lease helps. */
    private static final int MOST_LEASES = 4;

    final WheelContext context;
    final Wheel wheel;
    final Executor executor;

    private final boolean coarse;

    // Threads may race on both: a lease that is overwritten is still revoked, and the count need not be exact.
    private final ClockLeases.@Nullable Lease[] leases = new ClockLeases.Lease[MOST_LEASES];
    int readings;

    Lane(WheelContext context, Wheel wheel, Executor executor) {
        this.context = context;
        this.wheel = wheel;
        this.executor = executor;
        this.coarse = wheel instanceof CoarseWheel;
    }

    /**
     * Arms a new timer of this lane.
     *
     * @throws RejectedExecutionException if the context is full or closed
     */
    public void arm(Timer timer, long nowNanos, long delayNanos) {
        if (!context.add(timer, this, nowNanos, delayNanos)) {
            throw context.refuseClosed();
        }
    }

    /** See {@link Engine#nowNanos}. */
    public long nowNanos() {
        return context.engine.nowNanos();
    }

    /** Returns a time from which to count this delay. On a busy coarse lane that reads no clock: see {@link ClockLeases}. */
    public long nowNanos(long delayNanos) {
        if (!coarse || delayNanos < LEAST_LEASED_DELAY_NANOS) {
            return nowNanos();
        }
        int free = -1;
        for (int i = 0; i < MOST_LEASES; i++) {
            ClockLeases.Lease lease = leases[i];
            if (lease == null || lease.revoked) {
                free = free < 0 ? i : free;
            } else if (lease.delayNanos == delayNanos) {
                return lease.nowNanos;
            }
            if (lease == null) {
                break;
            }
        }
        long nowNanos = nowNanos();
        if (free >= 0 && ++readings >= READINGS_A_LEASE) {
            readings = 0;
            ClockLeases.Lease lease = new ClockLeases.Lease(nowNanos, delayNanos, firingTick(nowNanos, delayNanos));
            if (context.grant(lease)) {
                leases[free] = lease;
            }
        }
        return nowNanos;
    }

    long firingTick(long nowNanos, long delayNanos) {
        long deadlineTick = Nanos.deadlineTick(nowNanos, delayNanos);
        return coarse ? wheel.firingTick(Nanos.floorTick(nowNanos), deadlineTick) : deadlineTick;
    }
}
