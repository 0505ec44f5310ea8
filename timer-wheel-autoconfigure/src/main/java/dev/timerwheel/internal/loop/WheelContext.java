package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.CascadingWheel;
import dev.timerwheel.internal.wheel.CoarseWheel;
import dev.timerwheel.internal.wheel.Node;
import dev.timerwheel.internal.wheel.Wheel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One loop's share of the timers: two wheels, a generation and a lowres cache, behind one short lock. Any thread may
 * arm and cancel; only the current generation's {@link Driver} drains. No user code runs under the lock.
 */
final class WheelContext extends ContextLock {

    /*
     * No wake-up is lost because wakeTick changes only under the lock. The driver reads it there and parks without
     * blocking on anything else in between; a thread that then lowers it unparks the driver, and the permit is kept
     * if the driver has not parked yet.
     *
     * wakeTick stays put until it is reached, even if the timer that set it is cancelled. Otherwise every short timed
     * call on a quiet wheel would wake the loop.
     *
     * A thread can overflow its stack between lowering wakeTick and waking the driver. No later deadline would then
     * wake it again, so the wake-up counts as owed until it has been made, and any arming makes one that is owed.
     */

    /** What {@link #poll} returns to a driver of an older generation. */
    static final long STALE = -1;

    final Engine engine;
    final int id;
    final Callbacks callbacks;

    private final int maxPending;

    // All guarded by the lock.
    private final Wheel precise = new CascadingWheel();
    private final Wheel coarse = new CoarseWheel();
    private long wakeTick = Wheel.NEVER;
    private long generation;
    private boolean running = true;
    private boolean closed;
    private long runningSinceTick;
    private long scheduled;
    private long fired;
    private long rejected;
    private long handedOver;
    private long startedAtLeast; // spares arming a read of the counter that callback threads write
    private @Nullable Driver driver;

    private volatile @Nullable Lowres lowres; // written under the lock
    private volatile boolean wakeOwed; // set under the lock, cleared by the thread that has woken the driver

    WheelContext(Engine engine, int id, int maxPending) {
        this.engine = engine;
        this.id = id;
        this.maxPending = maxPending;
        this.callbacks = new Callbacks(engine);
    }

    String threadName() {
        return "timer-wheel-" + id;
    }

    Lane lane(boolean useCoarse, Executor executor) {
        return new Lane(this, useCoarse ? coarse : precise, executor);
    }

    /** Files a new timer. Returns false if the context is closed. */
    boolean add(Timer timer, long nowTick) {
        boolean wake = false;
        String excess = null;
        lock();
        try {
            if (closed) {
                abandon(timer);
                return false;
            }
            if (precise.size() + coarse.size() >= maxPending || handedOver - startedAtLeast >= maxPending) {
                excess = checkRoom(timer);
            }
            if (excess == null) {
                scheduled++;
                wake = wakeBy(timer.lane.wheel.add(timer, nowTick));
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

    /** Files a pending timer anew, or with {@code revive} also one that has fired. */
    boolean move(Timer timer, long tick, long nowTick, boolean revive) {
        boolean wake;
        lock();
        try {
            long word = timer.deadlineTick();
            if (word >= 0) {
                timer.lane.wheel.remove(timer);
            } else if (word == Node.EXPIRED && revive && !closed) {
                scheduled++;
            } else {
                return false;
            }
            timer.deadlineTick(tick);
            wake = wakeBy(timer.lane.wheel.add(timer, nowTick));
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
            if (word >= 0) {
                timer.lane.wheel.remove(timer);
            }
            timer.deadlineTick(word == Node.EXPIRED || word == Timer.SPENT ? Timer.SPENT : Timer.CANCELLED);
            timer.task = null;
            return word >= 0;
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
                timer.deadlineTick(Node.EXPIRED);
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
            if (!running || caller != driver) {
                return STALE;
            }
            precise.drainDue(nowTick, Batch.BUDGET, due);
            coarse.drainDue(nowTick, Batch.BUDGET, due);
            fired += due.size();
            handedOver += due.size();
            Lowres cached = lowres;
            if (cached != null && cached.dropTick() <= nowTick) {
                lowres = null;
            }
            wakeTick = Math.min(wakeTick > nowTick ? wakeTick : Wheel.NEVER, nextWorkTick());
            return wakeTick;
        } finally {
            unlock();
        }
    }

    /** Returns the tick of the next turn, or {@link Wheel#NEVER}. */
    long nextTurnTick() {
        lock();
        try {
            return running ? nextWorkTick() : Wheel.NEVER;
        } finally {
            unlock();
        }
    }

    Lowres lowres() {
        Lowres cached = lowres;
        return cached != null ? cached : readLowres();
    }

    /** Ends this generation, and returns its driver if it had one. */
    @Nullable
    Driver stop() {
        Driver stale;
        lock();
        try {
            running = false;
            wakeOwed = false;
            generation++;
            lowres = null;
            wakeTick = Wheel.NEVER;
            stale = driver;
            driver = null;
        } finally {
            unlock();
        }
        LockSupport.unpark(stale);
        return stale;
    }

    void start(long nowTick) {
        boolean wake;
        lock();
        try {
            running = true;
            runningSinceTick = nowTick;
            wake = wakeBy(nextWorkTick());
        } finally {
            unlock();
        }
        if (wake) {
            wake();
        }
    }

    /** Cancels every timer of a stopped context, and returns the tasks that must be told. */
    List<Waiter> close() {
        List<Waiter> waiters = new ArrayList<>();
        lock();
        try {
            closed = true;
            for (Wheel wheel : List.of(precise, coarse)) {
                wheel.clear(node -> {
                    Timer timer = (Timer) node;
                    if (timer.task instanceof Waiter waiter) {
                        waiters.add(waiter);
                    }
                    abandon(timer);
                });
            }
        } finally {
            unlock();
        }
        return waiters;
    }

    ContextSnapshot snapshot() {
        long nowNanos = engine.nowNanos();
        lock();
        try {
            return ContextSnapshot.of(this, generation, precise, coarse, lowres, nowNanos);
        } finally {
            unlock();
        }
    }

    CountersSnapshot counters() {
        lock();
        try {
            return new CountersSnapshot(
                    precise.size(),
                    coarse.size(),
                    scheduled,
                    fired,
                    scheduled - fired - precise.size() - coarse.size(),
                    rejected,
                    precise.cascades() + coarse.cascades(),
                    callbacks.wakeUps.get(),
                    handedOver - callbacks.started.get(),
                    callbacks.failures.get());
        } finally {
            unlock();
        }
    }

    LoopSnapshot loop() {
        long nowTick = engine.nowTick();
        lock();
        try {
            if (!running || engine.isManual()) {
                return new LoopSnapshot(id, threadName(), false, 0, null);
            }
            if (driver == null) {
                boolean failedToStart = wakeTick == Wheel.NEVER && nextWorkTick() != Wheel.NEVER;
                return new LoopSnapshot(id, threadName(), failedToStart, 0, null);
            }
            long owedSinceTick = Math.min(driver.dispatchingSinceTick(), Math.min(dueTick(precise), dueTick(coarse)));
            long behind = Math.max(0, nowTick - Math.max(owedSinceTick, runningSinceTick));
            return new LoopSnapshot(id, threadName(), driver.hasDied(), behind, driver);
        } finally {
            unlock();
        }
    }

    private static long dueTick(Wheel wheel) {
        Wheel.Slot next = wheel.nextSlot();
        return next == null ? Wheel.NEVER : next.tick();
    }

    private long nextWorkTick() {
        Lowres cached = lowres;
        long next = Math.min(precise.nextWorkTick(), coarse.nextWorkTick());
        return cached == null ? next : Math.min(next, cached.dropTick());
    }

    private void expire(Timer timer) {
        timer.lane.wheel.remove(timer);
        timer.deadlineTick(Node.EXPIRED);
        fired++;
    }

    private static void abandon(Timer timer) {
        timer.deadlineTick(Timer.CLOSED);
        timer.task = null;
    }

    /** Returns null if there is room. Otherwise refuses the timer, and returns what there are too many of. */
    private @Nullable String checkRoom(Timer timer) {
        startedAtLeast = callbacks.started.get();
        boolean full = precise.size() + coarse.size() >= maxPending;
        if (full || handedOver - startedAtLeast >= maxPending) {
            rejected++;
            timer.deadlineTick(Timer.CANCELLED);
            return full ? "pending timers" : "callbacks waiting to run";
        }
        return null;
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
                if (running && !engine.isManual()) {
                    lowres = reading;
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

    /** Asks for a turn by this tick, and returns whether the driver must be told. */
    private boolean wakeBy(long tick) {
        if ((tick >= wakeTick && !wakeOwed) || !running) {
            return false;
        }
        wakeOwed = true;
        if (tick < wakeTick) {
            wakeTick = tick;
        }
        return true;
    }

    private void wakeFor(Timer timer) {
        // Without a loop the timer would never fire, so its owner must hear of it.
        if (!wake() && remove(timer)) {
            throw new RejectedExecutionException("Cannot start the thread " + threadName());
        }
    }

    /** Unparks the driver, or starts this generation's. Returns false if no thread could be had. */
    private boolean wake() {
        Driver current;
        boolean fresh = false;
        lock();
        try {
            if ((driver == null || driver.stillborn) && running && !engine.isManual()) {
                driver = new Driver(this);
                fresh = true;
            }
            current = driver;
        } finally {
            unlock();
        }
        if (current == null || !fresh) {
            LockSupport.unpark(current);
            wakeOwed = false;
            return true;
        }
        try {
            engine.threads.start(current);
            wakeOwed = false;
            return true;
        } catch (StackOverflowError e) {
            // There may be no room for any call.
            current.stillborn = true;
            wakeOwed = true;
            throw e;
        } catch (RuntimeException | OutOfMemoryError e) {
            forget(current);
            Log.error("Cannot start the thread " + threadName() + "; the next timer will try again", e);
            return false;
        }
    }

    private void forget(Driver unstarted) {
        lock();
        try {
            if (driver == unstarted) {
                driver = null;
                wakeTick = Wheel.NEVER;
                wakeOwed = false;
                lowres = null;
            }
        } finally {
            unlock();
        }
    }
}
