package dev.timerwheel.internal.loop;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock of one context. Not reentrant, and only for sections that never block or run user code.
 *
 * <p>Waiters poll, so nobody has to be woken and unlocking is a plain store. A queued lock needs a second atomic
 * instruction there, on a path that takes a few tens of nanoseconds in all.
 *
 * <p>The context extends its lock, so that the lock word needs no load to find and shares a line with what it guards.
 */
abstract class ContextLock extends CacheLinePadding {

    private static final int SPINS = 512;
    private static final int YIELDS = 8;
    private static final long BACK_OFF_NANOS = 50_000;

    private static final AtomicIntegerFieldUpdater<ContextLock> HELD =
            AtomicIntegerFieldUpdater.newUpdater(ContextLock.class, "held");

    private volatile int held;
    private volatile boolean contended;

    final void lock() {
        if (HELD.getAndSet(this, 1) != 0) {
            lockSlowly();
        }
    }

    final void unlock() {
        try {
            HELD.lazySet(this, 0);
        } catch (StackOverflowError e) {
            // Not yet compiled, that store may take more stack than is left. This one is slower and takes none.
            held = 0;
        }
    }

    /** Returns whether a thread has had to wait since the last call. A hint only. */
    final boolean takeContended() {
        boolean waited = contended;
        contended = false;
        return waited;
    }

    @SuppressWarnings("ThreadPriorityCheck") // yielding is only a step of the back-off
    private void lockSlowly() {
        contended = true;
        int attempts = 0;
        while (held != 0 || HELD.getAndSet(this, 1) != 0) {
            if (attempts < SPINS) {
                attempts++;
                Thread.onSpinWait();
            } else if (attempts < SPINS + YIELDS || Thread.currentThread().isInterrupted()) {
                attempts = Math.min(attempts + 1, SPINS + YIELDS);
                Thread.yield();
            } else {
                // The holder has lost its processor.
                LockSupport.parkNanos(this, BACK_OFF_NANOS);
            }
        }
    }
}
