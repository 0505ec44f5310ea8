package dev.timerwheel.internal.wheel;

/**
 * The slot of one level that was last opened to be moved down early, and the pace of that move. Moving it all in one
 * go would take a processor from the callbacks, and the lock from arming threads, for milliseconds.
 */
final class Opening {

    /** A tick moves at least this many nodes, which take some tens of microseconds. Fewer would mean more wake-ups. */
    static final int LEAST_SHARE = 2048;

    /** The beginning of the slot. */
    long slotTick;

    private long shareTick;
    private long shareLeft;

    /** Opens the bucket, which is not yet due, unless it is open. Returns how many more nodes may move in this tick. */
    long open(Bucket bucket, long nowTick) {
        if (shareTick != nowTick || slotTick != bucket.tick) {
            slotTick = bucket.tick;
            shareTick = nowTick;
            // Twice an even share, which leaves time to move the nodes down again.
            shareLeft = Math.max(LEAST_SHARE, 2L * bucket.size / (slotTick - nowTick));
        }
        return shareLeft;
    }

    void countMoved() {
        shareLeft--;
    }

    /** Returns the tick from which the open slot may go on moving. */
    long resumeTick() {
        return shareLeft > 0 ? shareTick : shareTick + 1;
    }
}
