package dev.timerwheel.internal.wheel;

import org.jspecify.annotations.Nullable;

/** Sixty-four slots of one width, with a bit for each that is occupied. */
final class Ring {

    static final int SLOTS = 64;

    final int level;

    /** A slot is {@code 1 << shift} ticks wide. */
    final int shift;

    long occupied;

    /** What is left of the slot that came due last. */
    Bucket draining = new Bucket(this, 0);

    private final boolean wraps;
    private final Bucket[] buckets = new Bucket[SLOTS];

    /** A ring that {@code wraps} spans the 64 slots after the current one; any other spans one aligned block of 64. */
    Ring(int level, int shift, boolean wraps) {
        this.level = level;
        this.shift = shift;
        this.wraps = wraps;
        for (int slot = 0; slot < SLOTS; slot++) {
            buckets[slot] = new Bucket(this, 1L << slot);
        }
    }

    int slotOf(long tick) {
        return (int) (tick >>> shift) & (SLOTS - 1);
    }

    /** Returns the bucket of the slot that begins at {@code slotTick}. */
    Bucket bucketAt(long slotTick) {
        Bucket bucket = buckets[slotOf(slotTick)];
        bucket.tick = slotTick;
        return bucket;
    }

    /** Returns the occupied slot that comes due first. */
    @Nullable
    Bucket first(long elapsedTick) {
        if (occupied == 0) {
            return null;
        }
        // Scan from the slot after the current one: where the ring wraps, the current slot holds the farthest timers.
        int from = wraps ? slotOf(elapsedTick) + 1 : 0;
        return buckets[(from + Long.numberOfTrailingZeros(Long.rotateRight(occupied, from))) & (SLOTS - 1)];
    }

    /** Makes a slot's bucket the draining one, so that the slot can take the next lap's nodes at once. */
    void detach(Bucket due) {
        Bucket empty = draining;
        empty.bit = due.bit;
        buckets[slotOf(due.tick)] = empty;
        occupied &= ~due.bit;
        due.bit = 0;
        draining = due;
    }

    int size() {
        int size = draining.size;
        for (long left = occupied; left != 0; left &= left - 1) {
            size += buckets[Long.numberOfTrailingZeros(left)].size;
        }
        return size;
    }
}
