package dev.timerwheel.internal.wheel;

import java.util.function.LongUnaryOperator;

/**
 * The coarse wheel, after those of ntex and Linux: eight levels of 64 buckets, from 16 ticks wide and each level eight
 * times coarser. A timer is rounded up to a bucket of the level that fits its delay, and fires with that bucket.
 */
public final class CoarseWheel extends Wheel {

    /*
     * The rounding is done once, by firingTick, from the real delay, and the node keeps the rounded deadline. That is
     * what bounds lateness wherever wheel time stands, and what makes postponing safe: a later deadline is never
     * before the bucket that the node sits in.
     *
     * A rounded deadline normally lies on a boundary of the level that can reach it, so nothing cascades. Behind an
     * overdue timer, or beyond the wheel's range, it does not; the node then waits in the last bucket before its
     * deadline and is filed again from there.
     */

    private static final int UNIT_BITS = 4;
    private static final int LEVEL_BITS = 3;
    private static final int TOP = 7;

    private final LongUnaryOperator earliestTick;

    /** @param earliestTick may hold back the nodes with some deadline: returns the tick before which they must not expire */
    public CoarseWheel(LongUnaryOperator earliestTick) {
        super(newRings());
        this.earliestTick = earliestTick;
    }

    private static Ring[] newRings() {
        Ring[] rings = new Ring[TOP + 1];
        for (int level = 0; level <= TOP; level++) {
            rings[level] = new Ring(level, shift(level), true);
        }
        return rings;
    }

    @Override
    public long firingTick(long nowTick, long deadlineTick) {
        long delay = deadlineTick - nowTick;
        if (delay <= 0) {
            return deadlineTick & (-1L << UNIT_BITS);
        }
        int level = 0;
        // One bucket of each level is kept back for the rounding.
        while (level < TOP && delay >>> shift(level) >= Ring.SLOTS - 1) {
            level++;
        }
        return roundUp(deadlineTick, shift(level));
    }

    @Override
    Bucket bucketFor(long deadlineTick, int fromLevel) {
        for (Ring ring : rings) {
            // No finer level can take over from level 0, so there an unrounded deadline goes up.
            long bucket = ring.level == 0 ? ((deadlineTick - 1) >>> ring.shift) + 1 : deadlineTick >>> ring.shift;
            if (bucket - (elapsedTick >>> ring.shift) <= Ring.SLOTS) {
                return ring.bucketAt(bucket << ring.shift);
            }
        }
        Ring top = rings[TOP];
        return top.bucketAt(((elapsedTick >>> top.shift) + Ring.SLOTS) << top.shift);
    }

    @Override
    long expireIfDue(Node node) {
        while (true) {
            long deadlineTick = node.deadlineTick();
            if (deadlineTick > elapsedTick) {
                return deadlineTick;
            }
            long heldUntilTick = earliestTick.applyAsLong(deadlineTick);
            if (heldUntilTick > elapsedTick) {
                node.postpone(heldUntilTick);
            } else if (node.expireIfDue(deadlineTick) == deadlineTick) {
                // Had it been postponed meanwhile, its new deadline might be one that is held back.
                return deadlineTick;
            }
        }
    }

    @Override
    long spanTicks(Bucket bucket) {
        return 1;
    }

    private static int shift(int level) {
        return UNIT_BITS + level * LEVEL_BITS;
    }

    private static long roundUp(long tick, int shift) {
        return (((tick - 1) >>> shift) + 1) << shift;
    }
}
