package dev.timerwheel.internal.wheel;

import java.util.Arrays;

/**
 * The precise wheel, after Tokio's: six levels of 64 slots, from one tick wide and each level 64 times coarser. A node
 * moves down the levels as its deadline nears and expires at its exact tick.
 */
public final class CascadingWheel extends Wheel {

    /*
     * A node's level is given by the highest bit in which its deadline and wheel time differ, so a level's nodes all
     * lie in the block of 64 slots that holds wheel time. The top level is the exception: it also takes everything
     * beyond the wheel's range, and wraps.
     *
     * Moving a crowded slot down when it comes due would hold up the timers in it. So each lower level has a second
     * ring, for the block after the current one, and a crowded slot is "opened" one slot's width ahead of its time:
     * its nodes move to that ring a share each tick, and once it is empty new nodes go straight there. The two rings of
     * a level swap roles with each block, by the block's parity.
     */

    /** A slot with this many nodes is moved down ahead of its time. Fewer move in a few microseconds. */
    static final int CROWD = 256;

    private static final int BITS = 6;
    private static final int TOP = 5;

    private final Opening[] openings = new Opening[TOP + 1];

    public CascadingWheel() {
        super(newRings());
        Arrays.setAll(openings, level -> new Opening());
    }

    private static Ring[] newRings() {
        Ring[] rings = new Ring[2 * TOP + 1];
        for (int i = 0; i < rings.length; i++) {
            int level = i / 2;
            rings[i] = new Ring(level, level * BITS, level == TOP);
        }
        return rings;
    }

    @Override
    public long firingTick(long nowTick, long deadlineTick) {
        return deadlineTick;
    }

    @Override
    Bucket bucketFor(long deadlineTick, int fromLevel) {
        int level = Math.min(TOP, (Long.SIZE - 1 - Long.numberOfLeadingZeros(elapsedTick ^ deadlineTick)) / BITS);
        if (level == TOP && slotTick(deadlineTick, TOP) != openings[TOP].slotTick) {
            return rings[2 * TOP].bucketAt(topSlotTick(deadlineTick));
        }
        while (true) {
            int block = level == TOP ? 0 : (int) (deadlineTick >>> ((level + 1) * BITS)) & 1;
            Bucket bucket = rings[2 * level + block].bucketAt(slotTick(deadlineTick, level));
            // A node from above waits behind those still in an opened slot, so that nodes of one tick keep their order.
            if (level == 0 || bucket.tick != openings[level].slotTick || (level < fromLevel && bucket.size > 0)) {
                return bucket;
            }
            level--;
        }
    }

    @Override
    long spanTicks(Bucket bucket) {
        return 1L << bucket.ring.shift;
    }

    @Override
    long workTick(Bucket bucket) {
        Ring ring = bucket.ring;
        if (ring.level == 0) {
            return bucket.tick;
        }
        if (bucket.tick == openings[ring.level].slotTick) {
            return openings[ring.level].resumeTick();
        }
        return bucket.size >= CROWD ? bucket.tick - (1L << ring.shift) : bucket.tick;
    }

    @Override
    int workAhead(int budget) {
        for (Ring ring : rings) {
            Bucket first = ring.first(elapsedTick);
            if (first != null && workTick(first) <= elapsedTick) {
                Opening opening = openings[ring.level];
                int moves = (int) Math.min(Math.min(budget, first.size), opening.open(first, elapsedTick));
                for (int i = 0; i < moves; i++) {
                    refile(first.first());
                    opening.countMoved();
                }
                // The nodes may have crowded the next slot of a finer level, which this pass has already seen.
                return moves < budget ? moves + workAhead(budget - moves) : moves;
            }
        }
        return 0;
    }

    /** Returns when the top level next reaches the deadline's slot, which may be laps before the deadline. */
    private long topSlotTick(long deadlineTick) {
        int shift = TOP * BITS;
        long next = (elapsedTick >>> shift) + 1;
        long ahead = ((deadlineTick >>> shift) - next) & (Ring.SLOTS - 1);
        // An opened slot must run empty, so its nodes of a later lap wait in the farthest slot instead.
        boolean opened = (next + ahead) << shift == openings[TOP].slotTick;
        return (next + (opened ? Ring.SLOTS - 1 : ahead)) << shift;
    }

    private static long slotTick(long tick, int level) {
        return tick & (-1L << (level * BITS));
    }
}
