package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Wheel;
import java.util.concurrent.locks.LockSupport;

/** The loop thread of one generation of a context. It parks until the next expiry and never ticks. */
final class Driver extends Thread {

    private static final long GIVE_WAY_NANOS = 20_000;
    private static final long OUT_OF_MEMORY_PAUSE_NANOS = 10_000_000;

    final WheelContext context;

    /**
     * Set by a thread whose stack overflowed while it started this one, so that the next timer starts another. A field,
     * because that thread may have no room left for a method call.
     */
    volatile boolean startFailed;

    private final Batch batch;

    private volatile long dispatchingSinceTick = Wheel.NEVER; // written by this thread
    private volatile boolean died; // written by this thread

    Driver(WheelContext context) {
        super(null, null, context.threadName(), 0, false);
        this.context = context;
        this.batch = new Batch(context.callbacks);
    }

    /** Returns when this thread began to hand over callbacks, or {@link Wheel#NEVER} if it is not doing so. */
    long dispatchingSinceTick() {
        return dispatchingSinceTick;
    }

    boolean hasDied() {
        return died;
    }

    @Override
    public void run() {
        try {
            boolean current = true;
            while (current) {
                try {
                    current = turn();
                } catch (OutOfMemoryError e) {
                    // The batch remembers its place, and a wheel allocates before it moves a timer, so the turn can be
                    // taken again.
                    HeapReserve.release();
                    LockSupport.parkNanos(this, OUT_OF_MEMORY_PAUSE_NANOS);
                }
            }
        } catch (Throwable e) {
            died = true;
            Log.error(getName() + " has died; its timers will not fire until the wheel is stopped and started", e);
        }
    }

    /** Returns false once this generation is over. */
    private boolean turn() {
        Engine engine = context.engine;
        long nowTick = engine.nowTick();
        context.sweepIfDue(nowTick);
        long wakeTick = batch.size() > 0 ? nowTick : context.poll(this, nowTick, batch);
        if (wakeTick == WheelContext.STALE) {
            return false;
        }
        if (batch.size() > 0) {
            // A callback may use up the park permit, so the wheels are always polled again before parking.
            dispatchingSinceTick = nowTick;
            warnIfItMayBlock();
            batch.dispatch();
            dispatchingSinceTick = Wheel.NEVER;
        } else if (wakeTick > nowTick) {
            parkUntil(wakeTick);
        } else if (context.takeContended()) {
            // In a long cascade this thread would otherwise retake the lock before any other could.
            LockSupport.parkNanos(this, GIVE_WAY_NANOS);
        }
        return true;
    }

    private void warnIfItMayBlock() {
        Runnable listener = context.engine.mayBlock;
        if (listener != null && batch.mayBlock()) {
            try {
                listener.run();
            } catch (Throwable e) {
                Log.error("Watching " + getName() + " failed", e);
            }
        }
    }

    private void parkUntil(long wakeTick) {
        Thread.interrupted();
        if (wakeTick == Wheel.NEVER) {
            LockSupport.park(this);
        } else {
            LockSupport.parkNanos(this, Nanos.ofTick(wakeTick) - context.engine.nowNanos());
        }
        context.callbacks.wakeUps.incrementAndGet();
    }
}
