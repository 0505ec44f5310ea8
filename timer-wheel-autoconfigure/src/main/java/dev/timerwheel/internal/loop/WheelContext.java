package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.CascadingWheel;
import dev.timerwheel.internal.wheel.CoarseWheel;
import dev.timerwheel.internal.wheel.Node;
import dev.timerwheel.internal.wheel.Wheel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One loop's share of the timers: two wheels, a generation and a lowres cache, behind one short lock. Any thread may
 * arm and cancel; only the current generation's {@link Driver} drains. No user code runs under the lock.
 */
final class WheelContext extends DriverControl {

    /** What {@link #poll} returns to a driver of an older generation. */
    static final long STALE = -1;

    final Callbacks callbacks;
    final Doorstep doorstep;

    private final int maxPending;

    // All guarded by the lock.
    private final Wheel precise = new CascadingWheel();
    private final ClockLeases leases = new ClockLeases(engine::nowNanos);
    private final Wheel coarse = new CoarseWheel(leases::earliestTick);
    private boolean loopMayBlock;
    private boolean closed;
    private long scheduled;
    private long fired;
    private long rejected;
    private long handedOver;
    private @Nullable Lowres latestLowres; // outlasts the cached reading, for snapshots

    /** While {@link #scheduled} is below this, no limit can have been reached, so arming need not count the timers. */
    private long roomUntil;

    private volatile long sweepTick = Wheel.NEVER; // written under the lock
    private volatile @Nullable Lowres lowres; // written under the lock

    WheelContext(Engine engine, int id, int maxPending) {
        super(engine, id);
        this.maxPending = maxPending;
        this.callbacks = new Callbacks(engine);
        this.doorstep = new Doorstep(this, engine.places);
    }

    Lane lane(boolean useCoarse, Executor executor) {
        return new Lane(this, useCoarse ? coarse : precise, executor);
    }

    /** Files a new timer. Returns false if the context is closed. */
    boolean add(Timer timer, Lane lane, long nowNanos, long delayNanos) {
        HeapReserve.hold();
        boolean wake = false;
        String excess;
        lock();
        try {
            long tick = lane.firingTick(nowNanos, delayNanos);
            // The short way: the timer joins the slot of the one before it, for which the driver will wake anyway.
            if (scheduled < roomUntil && !isWakeOwed() && lane.wheel.addIfExpected(timer, tick)) {
                scheduled++;
                return true;
            }
            if (closed) {
                timer.mark(Timer.CLOSED);
                timer.task = null;
                return false;
            }
            // Filing overwrites this state. It stays if the timer is refused, or if memory runs out.
            timer.mark(Timer.CANCELLED);
            excess = scheduled < roomUntil ? null : checkRoom();
            if (excess == null) {
                wake = file(timer, tick, Nanos.floorTick(nowNanos));
            }
        } finally {
            unlock();
        }
        if (excess != null) {
            throw limitReached(excess);
        }
        if (wake) {
            wakeFor(timer);
        }
        return true;
    }

    /** Returns false if the loop could not revoke the lease in time. */
    boolean grant(ClockLeases.Lease lease) {
        boolean wake;
        lock();
        try {
            if (!isRunning() || loopMayBlock || lease.revokeTick <= Nanos.floorTick(lease.nowNanos)) {
                return false;
            }
            leases.grant(lease);
            wake = wakeBy(lease.revokeTick);
        } finally {
            unlock();
        }
        return !wake || wake();
    }

    /** Read without the lock. A stale answer lets a few calls past the limit, or sends one the long way. */
    boolean surelyHasRoom() {
        return scheduled < roomUntil;
    }

    boolean sweepsBy(long nanos) {
        return sweepTick <= Nanos.floorTick(nanos);
    }

    /** Has the loop sweep the doorstep by this tick. Returns false if it will not, as when the wheel is stopped. */
    boolean askForSweep(long latestTick) {
        boolean wake;
        lock();
        try {
            if (!isRunning()) {
                return false;
            }
            long tick = Math.min(sweepTick, latestTick);
            sweepTick = tick;
            wake = wakeBy(tick);
        } finally {
            unlock();
        }
        return !wake || wake();
    }

    /** For the loop, before it polls. */
    void sweepIfDue(long nowTick) {
        if (sweepTick <= nowTick) {
            lock();
            sweepTick = Wheel.NEVER;
            unlock();
            boolean swept = false;
            try {
                doorstep.sweep();
                swept = true;
            } finally {
                if (!swept) {
                    askForSweep(nowTick);
                }
            }
        }
    }

    /** Counts calls that ended before they had a timer. */
    void countCancelled(long calls) {
        lock();
        scheduled += calls;
        roomUntil += calls;
        unlock();
    }

    /** Files a pending timer anew, or with {@code revive} also one that has fired. */
    boolean move(Timer timer, long tick, long nowTick, boolean revive) {
        boolean wake;
        lock();
        try {
            long word = timer.deadlineTick();
            if (word >= 0) {
                wake = wakeBy(timer.lane.wheel.move(timer, tick, nowTick));
            } else if (word == Node.EXPIRED && revive && !closed) {
                wake = file(timer, tick, nowTick);
            } else {
                return false;
            }
        } finally {
            unlock();
        }
        if (wake) {
            wake();
        }
        return true;
    }

    boolean remove(Timer timer) {
        lock();
        try {
            long word = timer.deadlineTick();
            timer.task = null;
            if (word >= 0) {
                Wheel.remove(timer, Timer.CANCELLED);
                return true;
            }
            timer.mark(word == Node.EXPIRED || word == Timer.SPENT ? Timer.SPENT : Timer.CANCELLED);
            return false;
        } finally {
            unlock();
        }
    }

    boolean fireNow(Timer timer) {
        Runnable task;
        lock();
        try {
            task = timer.task;
            if (task == null || timer.deadlineTick() < 0) {
                return false;
            }
            expire(timer);
            handedOver++;
        } finally {
            unlock();
        }
        callbacks.submit(timer.lane.executor, task, Callbacks.NO_DEADLINE);
        return true;
    }

    boolean claim(Timer timer) {
        lock();
        try {
            long word = timer.deadlineTick();
            if (word >= 0) {
                expire(timer);
            } else if (word == Timer.CLOSED) {
                timer.mark(Node.EXPIRED);
            }
            return word >= 0 || word == Timer.CLOSED;
        } finally {
            unlock();
        }
    }

    /** Orders the calling thread with every other that takes the lock. */
    void synchronize() {
        lock();
        unlock();
    }

    RejectedExecutionException refuseClosed() {
        lock();
        rejected++;
        unlock();
        return new RejectedExecutionException("The timer wheel is closed");
    }

    /**
     * Does one bounded turn of work, collecting the timers that fire.
     *
     * @param caller the polling driver, or null on virtual time
     * @return the tick of the next turn, or {@link #STALE}
     */
    long poll(@Nullable Driver caller, long nowTick, Batch due) {
        lock();
        try {
            if (!isCurrent(caller)) {
                return STALE;
            }
            leases.revokeDue(nowTick);
            try {
                precise.drainDue(nowTick, Batch.BUDGET, due);
                coarse.drainDue(nowTick, Batch.BUDGET, due);
            } finally {
                // Memory can run out half way.
                fired += due.size();
                handedOver += due.size();
            }
            leases.forgetPast(coarse.elapsedTick());
            loopMayBlock = due.mayBlock();
            if (loopMayBlock) {
                leases.revokeDue(Wheel.NEVER);
            }
            Lowres cached = lowres;
            if (cached != null && cached.dropTick() <= nowTick) {
                lowres = null;
            }
            return planNextTurn(nowTick);
        } finally {
            unlock();
        }
    }

    /** Returns the tick of the next turn, or {@link Wheel#NEVER}. */
    long nextTurnTick() {
        lock();
        try {
            return isRunning() ? nextWorkTick() : Wheel.NEVER;
        } finally {
            unlock();
        }
    }

    Lowres lowres() {
        Lowres cached = lowres;
        return cached != null ? cached : readLowres();
    }

    /** Cancels every timer of a stopped context, and returns the tasks that must be told. */
    List<Waiter> close() {
        doorstep.sweep();
        List<Waiter> waiters = new ArrayList<>();
        lock();
        try {
            closed = true;
            roomUntil = 0;
            for (Wheel wheel : List.of(precise, coarse)) {
                wheel.clear(Timer.CLOSED, node -> {
                    Timer timer = (Timer) node;
                    if (timer.task instanceof Waiter waiter) {
                        waiters.add(waiter);
                    }
                    timer.task = null;
                });
            }
        } finally {
            unlock();
        }
        return waiters;
    }

    ContextSnapshot snapshot() {
        doorstep.sweep();
        long generation;
        Wheel.State preciseState;
        Wheel.State coarseState;
        Lowres cached;
        Lowres latest;
        lock();
        try {
            generation = generation();
            preciseState = precise.state();
            coarseState = coarse.state();
            cached = lowres;
            latest = latestLowres;
        } finally {
            unlock();
        }
        return ContextSnapshot.of(this, generation, preciseState, coarseState, cached, latest, engine.nowNanos());
    }

    CountersSnapshot counters() {
        doorstep.sweep();
        lock();
        try {
            int precisePending = precise.size();
            int coarsePending = coarse.size();
            return new CountersSnapshot(
                    precisePending,
                    coarsePending,
                    scheduled,
                    fired,
                    scheduled - fired - precisePending - coarsePending,
                    rejected,
                    precise.cascades() + coarse.cascades(),
                    callbacks.wakeUps.get(),
                    handedOver - callbacks.started.get(),
                    callbacks.failures.get());
        } finally {
            unlock();
        }
    }

    @Override
    Driver newDriver() {
        return new Driver(this);
    }

    @Override
    void driverGone() {
        // Only a driver drops a reading that has grown old, so without one the clock would stand still.
        lowres = null;
        leases.revokeDue(Wheel.NEVER);
        loopMayBlock = false;
        // The next timer must take the full way through add(), which asks for a new driver.
        precise.expectNothing();
        coarse.expectNothing();
    }

    @Override
    long nextSlotTick() {
        return Math.min(dueTick(precise), dueTick(coarse));
    }

    private static long dueTick(Wheel wheel) {
        Wheel.Slot next = wheel.nextSlot();
        return next == null ? Wheel.NEVER : next.tick();
    }

    @Override
    long nextWorkTick() {
        Lowres cached = lowres;
        long chores = Math.min(sweepTick, leases.nextRevokeTick());
        long next = Math.min(chores, Math.min(precise.nextWorkTick(), coarse.nextWorkTick()));
        return cached == null ? next : Math.min(next, cached.dropTick());
    }

    /** Puts a timer into its wheel, and returns whether {@link #wake} must follow. */
    private boolean file(Timer timer, long tick, long nowTick) {
        Wheel wheel = timer.lane.wheel;
        long workTick = wheel.add(timer, tick, nowTick);
        scheduled++;
        if (wakeBy(workTick)) {
            return true;
        }
        if (isRunning()) {
            // The driver already plans to wake in time for this slot, so more timers may join it without asking. That
            // holds until the driver plans anew or ends, and both withdraw the permission.
            wheel.expectMoreLike(timer);
        }
        return false;
    }

    private void expire(Timer timer) {
        Wheel.remove(timer, Node.EXPIRED);
        fired++;
    }

    /** Returns null if there is room. Otherwise counts a refusal, and returns what there are too many of. */
    private @Nullable String checkRoom() {
        int pending = precise.size() + coarse.size();
        // A callback counts as started twice if its executor throws and runs it all the same.
        long waiting = Math.max(0, handedOver - callbacks.started.get());
        // Each pending timer may become a waiting callback before the next check.
        roomUntil = scheduled + maxPending - pending - waiting;
        if (pending < maxPending && waiting < maxPending) {
            return null;
        }
        rejected++;
        return pending >= maxPending ? "pending timers" : "callbacks waiting to run";
    }

    // Not under the lock: a stack trace takes microseconds, and a flood of refusals would keep the loop out.
    private RejectedExecutionException limitReached(String excess) {
        return new RejectedExecutionException(threadName() + " has reached its limit of " + maxPending + " " + excess
                + ". Cancel timers that are no longer needed, or raise timer-wheel.max-pending-per-loop");
    }

    // The clock is read under the lock: a reading taken outside could be cached after a later one was returned.
    private Lowres readLowres() {
        Lowres reading;
        boolean wake = false;
        lock();
        try {
            reading = lowres;
            if (reading == null) {
                reading = engine.readLowres();
                if (isRunning() && !engine.isManual()) {
                    lowres = reading;
                    latestLowres = reading;
                    wake = wakeBy(reading.dropTick());
                }
            }
        } finally {
            unlock();
        }
        if (wake) {
            wake();
        }
        return reading;
    }

    private void wakeFor(Timer timer) {
        // Without a loop the timer would never fire, so its owner must hear of it.
        if (!wake() && remove(timer)) {
            throw new RejectedExecutionException("Cannot start the thread " + threadName());
        }
    }
}
