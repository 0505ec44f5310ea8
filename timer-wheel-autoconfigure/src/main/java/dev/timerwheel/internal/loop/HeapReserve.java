package dev.timerwheel.internal.loop;

import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * Memory that is set aside for the day when timers fill the heap. Only firing frees them, and firing itself takes a
 * little: for moving timers down a level, for a pool's thread and for its queue. There is one reserve, as there is one
 * heap. Thread-safe.
 */
final class HeapReserve {

    /**
     * G1 allocates again only once a whole region is free. By default that is under a thousandth of the heap, and from 1
     * to 32 MB. The array leaves room for its header, so as not to spill into one more region.
     */
    private static final int BYTES =
            (int) Math.max(1 << 20, Math.min(32 << 20, Runtime.getRuntime().maxMemory() >> 10)) - 64;

    private static volatile byte @Nullable [] reserve;

    private HeapReserve() {}

    /**
     * Sets the memory aside unless it is. Arming begins with this, so that new timers cannot use up what was released for
     * the old ones.
     *
     * @throws OutOfMemoryError if that would not leave as much again
     */
    static void hold() {
        if (reserve == null) {
            byte[] asMuchAgain = new byte[BYTES];
            try {
                reserve = new byte[BYTES];
            } finally {
                Reference.reachabilityFence(asMuchAgain);
            }
        }
    }

    static void release() {
        reserve = null;
    }
}
