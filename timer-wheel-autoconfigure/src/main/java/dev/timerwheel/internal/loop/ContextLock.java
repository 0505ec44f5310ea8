package dev.timerwheel.internal.loop;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;

/**
 * The lock of one context. Not reentrant, and only for sections that never block or run user code.
 *
 * <p>Waiters poll, so nobody has to be woken and unlocking is a plain store. A queued lock needs a second atomic
 * instruction there, on a path that takes a few tens of nanoseconds in all.
 */
final class ContextLock {

    private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(int[].class);

    // Both words sit in the middle of an array, so that no other context's state shares their cache line.
    private static final int HELD = 16;
    private static final int CONTENDED = HELD + 1;

    private static final int SPINS = 512;
    private static final int YIELDS = 8;
    private static final long BACK_OFF_NANOS = 50_000;

    private final int[] words = new int[2 * HELD + 2];

    private volatile int fence; // always 0: writing and then reading it keeps a plain store behind all earlier ones

    void lock() {
        if (!WORD.compareAndSet(words, HELD, 0, 1)) {
            lockSlowly();
        }
    }

    void unlock() {
        try {
            WORD.setRelease(words, HELD, 0);
        } catch (StackOverflowError e) {
            // Not yet compiled, that store takes more stack than locking may have. This way takes none.
            fence = 0;
            words[HELD] = fence;
        }
    }

    /** Returns whether a thread has had to wait since the last call. A hint only. */
    boolean takeContended() {
        return (int) WORD.getAndSet(words, CONTENDED, 0) != 0;
    }

    @SuppressWarnings("ThreadPriorityCheck") // yielding is only a step of the back-off
    private void lockSlowly() {
        WORD.setOpaque(words, CONTENDED, 1);
        int attempts = 0;
        while ((int) WORD.getOpaque(words, HELD) != 0 || !WORD.compareAndSet(words, HELD, 0, 1)) {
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
