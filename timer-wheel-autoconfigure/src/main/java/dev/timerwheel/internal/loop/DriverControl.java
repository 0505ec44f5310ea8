package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** The part of a {@link WheelContext} that starts, wakes and retires its {@link Driver}, one for each generation. */
abstract class DriverControl extends ContextLock {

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

    final Engine engine;
    final int id;

    // All guarded by the lock.
    private long wakeTick = Wheel.NEVER;
    private long generation;
    private boolean running = true;
    private long runningSinceTick;
    private @Nullable Driver driver;

    private volatile boolean wakeOwed; // set under the lock, cleared by the thread that has woken the driver

    DriverControl(Engine engine, int id) {
        this.engine = engine;
        this.id = id;
    }

    abstract Driver newDriver();

    /** Under the lock: returns the tick by which the driver must take a turn, or {@link Wheel#NEVER}. */
    abstract long nextWorkTick();

    /** Under the lock: returns the tick of the next slot, which may be overdue, or {@link Wheel#NEVER}. */
    abstract long nextSlotTick();

    /** Under the lock: the driver has been stopped or could not start, so nothing may rely on its next turn. */
    abstract void driverGone();

    final String threadName() {
        return "timer-wheel-" + id;
    }

    /** Under the lock. */
    final long generation() {
        return generation;
    }

    /** Under the lock. */
    final boolean isRunning() {
        return running;
    }

    final boolean isWakeOwed() {
        return wakeOwed;
    }

    /** Under the lock: returns whether this driver, or null on virtual time, may take a turn. */
    final boolean isCurrent(@Nullable Driver caller) {
        return running && caller == driver;
    }

    /** Under the lock, at the end of a turn: returns the tick of the next. */
    final long planNextTurn(long nowTick) {
        wakeTick = Math.min(wakeTick > nowTick ? wakeTick : Wheel.NEVER, nextWorkTick());
        return wakeTick;
    }

    /** Under the lock: asks for a turn by this tick, and returns whether {@link #wake} must follow. */
    final boolean wakeBy(long tick) {
        if ((tick >= wakeTick && !wakeOwed) || !running) {
            return false;
        }
        wakeOwed = true;
        if (tick < wakeTick) {
            wakeTick = tick;
        }
        return true;
    }

    /** Unparks the driver, or starts this generation's. Returns false if no thread could be had. */
    final boolean wake() {
        Driver current;
        boolean fresh = false;
        lock();
        try {
            if ((driver == null || driver.startFailed) && running && !engine.isManual()) {
                driver = newDriver();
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
            // Plain stores, because the stack may have no room for the call to forget().
            current.startFailed = true;
            wakeOwed = true;
            throw e;
        } catch (RuntimeException | OutOfMemoryError e) {
            forget(current);
            Log.error("Cannot start the thread " + threadName() + "; the next timer will try again", e);
            return false;
        }
    }

    /** Ends this generation, and returns its driver if it had one. */
    final @Nullable Driver stop() {
        Driver stale;
        lock();
        try {
            running = false;
            generation++;
            stale = driver;
            dropDriver();
        } finally {
            unlock();
        }
        LockSupport.unpark(stale);
        return stale;
    }

    final void start(long nowTick) {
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

    final LoopSnapshot loop() {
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
            long owedSinceTick = Math.min(driver.dispatchingSinceTick(), nextSlotTick());
            long behind = Math.max(0, nowTick - Math.max(owedSinceTick, runningSinceTick));
            return new LoopSnapshot(id, threadName(), driver.hasDied(), behind, driver);
        } finally {
            unlock();
        }
    }

    private void forget(Driver unstarted) {
        lock();
        try {
            if (driver == unstarted) {
                dropDriver();
            }
        } finally {
            unlock();
        }
    }

    private void dropDriver() {
        driver = null;
        wakeTick = Wheel.NEVER;
        wakeOwed = false;
        driverGone();
    }
}
