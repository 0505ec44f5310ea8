package dev.timerwheel.internal.wheel;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A hierarchical timer wheel. Not thread-safe. Adding and removing are O(1), finding the next expiry reads one bitmap a
 * ring, and draining does no more work than it is allowed.
 */
public abstract sealed class Wheel permits CascadingWheel, CoarseWheel {

    /*
     * A subclass decides which slot a deadline belongs in; the rest is shared. Two invariants hold:
     *
     *   - a node's slot begins no later than its deadline, and
     *   - every occupied slot begins after wheel time.
     *
     * When a slot comes due, wheel time moves to its beginning and each of its nodes either expires or, if its own
     * deadline is later, is filed again. That one rule is the cascade, the catching up with a postponed deadline,
     * and the handling of a deadline beyond the wheel's range.
     */

    /** The tick of work that does not exist. */
    public static final long NEVER = Long.MAX_VALUE;

    /** Above every level. */
    static final int OUTSIDE = Integer.MAX_VALUE;

    final Ring[] rings;

    long elapsedTick;

    /** Nodes whose deadline was not after wheel time when they were added. */
    private final Bucket overdue;

    /** A bit for each ring that may have nodes left to drain. */
    private int drainingRings;

    // A cache of one slot: its bucket, and the deadlines that belong in it. Most timers have the same delay as the one
    // before, and comparing with two bounds is far quicker than working the slot out. Whatever moves wheel time, or
    // changes where a deadline belongs, empties the cache.
    private Bucket expected;
    private long expectedFromTick;
    private long expectedToTick;

    private long latestNowTick;
    private long cascades;

    Wheel(Ring[] rings) {
        this.rings = rings;
        this.overdue = new Bucket(rings[0], 0);
        this.expected = overdue;
    }

    /** Returns the deadline to file for a timer that is armed at {@code nowTick}. A pure function, safe on any thread. */
    public abstract long firingTick(long nowTick, long deadlineTick);

    /** Returns where a deadline after wheel time belongs, for a node from this level or from {@link #OUTSIDE}. */
    abstract Bucket bucketFor(long deadlineTick, int fromLevel);

    /** Returns how many deadlines, from its own tick on, belong in a bucket until wheel time moves or it is opened. */
    abstract long spanTicks(Bucket bucket);

    /** Returns the tick from which there is work to do on an occupied slot. */
    long workTick(Bucket bucket) {
        return bucket.tick;
    }

    /** See {@link Node#expireIfDue}. */
    long expireIfDue(Node node) {
        return node.expireIfDue(elapsedTick);
    }

    /** Does up to {@code budget} steps of work that is not yet urgent, and returns how many it did. */
    int workAhead(int budget) {
        return 0;
    }

    /** Adds a node that is in no wheel, and returns the tick by which {@link #drainDue} must be called for it. */
    public final long add(Node node, long deadlineTick, long nowTick) {
        Bucket bucket = bucketAsOf(deadlineTick, nowTick);
        bucket.room().add(node, deadlineTick);
        return bucket == overdue ? elapsedTick : workTick(bucket);
    }

    /** Remembers the slot of a node that has just been added, for {@link #addIfExpected}. */
    public final void expectMoreLike(Node node) {
        Bucket bucket = chunkOf(node).bucket;
        if (bucket != overdue) {
            expectedToTick = bucket.tick + spanTicks(bucket);
            expectedFromTick = bucket.tick;
            expected = bucket;
        }
    }

    /**
     * Adds a node if its deadline belongs in the slot that {@link #expectMoreLike} remembered. Unlike {@link #add} it
     * returns no tick, because the caller already plans to drain that slot in time.
     *
     * <p>It also declines when the slot's last chunk is full. So {@code add} sees the slot once for each chunk, and can
     * ask for an earlier turn when the slot has grown so large that it must be moved down ahead of its time.
     *
     * @return false if nothing was done, and the caller must use {@code add}
     */
    public final boolean addIfExpected(Node node, long deadlineTick) {
        Chunk chunk = expected.tail;
        if (deadlineTick < expectedFromTick || deadlineTick >= expectedToTick || chunk == null || !chunk.hasRoom()) {
            return false;
        }
        chunk.add(node, deadlineTick);
        return true;
    }

    /** Forgets the slot that {@link #expectMoreLike} remembered. {@link #drainDue} does so too. */
    public final void expectNothing() {
        expectedToTick = 0;
    }

    /** Gives a node of this wheel a new deadline, which overrides a racing postponement. Returns as {@link #add}. */
    public final long move(Node node, long deadlineTick, long nowTick) {
        Chunk from = chunkOf(node);
        Bucket bucket = bucketAsOf(deadlineTick, nowTick);
        bucket.room().take(node);
        node.set(deadlineTick, node.index());
        from.tidy();
        return bucket == overdue ? elapsedTick : workTick(bucket);
    }

    /** Removes a node from the wheel that holds it, and leaves it in a negative state. Allocates nothing. */
    public static void remove(Node node, long state) {
        Chunk chunk = chunkOf(node);
        chunk.remove(node, state);
        chunk.tidy();
    }

    /**
     * Expires the nodes that are due, earliest first, and passes each to {@code due} with the deadline that it had.
     * The consumer may add and remove nodes.
     *
     * @param budget the most nodes to expire or move
     * @return the number expired or moved; less than the budget only if no work is left for this tick
     */
    public final int drainDue(long nowTick, int budget, ObjLongConsumer<Node> due) {
        int work = 0;
        while (work < budget) {
            expectNothing();
            Bucket bucket = dueBucket();
            if (bucket != null) {
                drainFirst(bucket, due);
                work++;
            } else if (!detachNextSlots(nowTick)) {
                elapsedTick = Math.max(elapsedTick, nowTick);
                return work + workAhead(budget - work);
            }
        }
        return work;
    }

    /** Returns the tick by which {@link #drainDue} must next be called, or {@link #NEVER}. */
    public final long nextWorkTick() {
        if (dueBucket() != null) {
            return elapsedTick;
        }
        long next = NEVER;
        for (Ring ring : rings) {
            Bucket first = ring.first(elapsedTick);
            if (first != null) {
                next = Math.min(next, workTick(first));
            }
        }
        return next;
    }

    /** Returns the next slot that must be processed, or null if the wheel is empty. */
    public final @Nullable Slot nextSlot() {
        Bucket due = dueBucket();
        if (due != null) {
            return new Slot(elapsedTick, due.ring.level, due.ring.slotOf(elapsedTick));
        }
        Bucket next = earliestBucket();
        return next == null ? null : new Slot(next.tick, next.ring.level, next.ring.slotOf(next.tick));
    }

    /** Removes every node, leaves it in a negative state, and passes it to {@code removed}. */
    public final void clear(long state, Consumer<Node> removed) {
        for (Bucket bucket = nextBucket(); bucket != null; bucket = nextBucket()) {
            while (bucket.size > 0) {
                Node node = bucket.first();
                remove(node, state);
                removed.accept(node);
            }
        }
    }

    /** Describes each level, finest first, in time that does not depend on the number of nodes. */
    public final List<Level> levels() {
        List<Level> levels = new ArrayList<>();
        for (Ring ring : rings) {
            int nodes = ring.size() + (ring == overdue.ring ? overdue.size : 0);
            long occupied = ring.occupied;
            if (ring.level < levels.size()) {
                Level twin = levels.remove(ring.level);
                nodes += twin.nodes();
                occupied |= twin.occupied();
            }
            levels.add(new Level(ring.level, 1L << ring.shift, nodes, occupied));
        }
        return levels;
    }

    /** Returns a copy of all that can be seen from outside, to be studied without holding the wheel. */
    public final State state() {
        return new State(size(), elapsedTick, nextSlot(), levels());
    }

    /** Counts the nodes, in time that does not depend on their number. */
    public final int size() {
        int size = overdue.size;
        for (Ring ring : rings) {
            size += ring.size();
        }
        return size;
    }

    /** Returns wheel time: every slot up to this tick has been taken up. */
    public final long elapsedTick() {
        return elapsedTick;
    }

    /** Returns how often a node has been moved from one slot to another. */
    public final long cascades() {
        return cascades;
    }

    /** Moves a node to where its deadline, which is after wheel time, now belongs. */
    final void refile(Node node) {
        bucketFor(node.deadlineTick(), chunkOf(node).bucket.ring.level).room().take(node);
        cascades++;
    }

    private static Chunk chunkOf(Node node) {
        return Objects.requireNonNull(node.chunk, "the node is in no wheel");
    }

    private Bucket bucketAsOf(long deadlineTick, long nowTick) {
        if (nowTick > latestNowTick) {
            forward(nowTick);
        }
        return deadlineTick <= elapsedTick ? overdue : bucketFor(deadlineTick, OUTSIDE);
    }

    /** Brings wheel time as close to now as the slots allow, so that a new node is filed by its real delay. */
    private void forward(long nowTick) {
        latestNowTick = nowTick;
        expectNothing();
        if (drainingBucket() == null) {
            Bucket next = earliestBucket();
            elapsedTick = Math.max(elapsedTick, next == null ? nowTick : Math.min(nowTick, next.tick - 1));
        }
    }

    private void drainFirst(Bucket bucket, ObjLongConsumer<Node> due) {
        Node node = bucket.first();
        long deadlineTick = expireIfDue(node);
        if (deadlineTick <= elapsedTick) {
            chunkOf(node).remove(node, Node.EXPIRED);
            due.accept(node, deadlineTick);
        } else {
            refile(node);
        }
    }

    /** Moves wheel time to the earliest slots if they are due. Slots of several levels can begin at one tick. */
    private boolean detachNextSlots(long nowTick) {
        Bucket next = earliestBucket();
        if (next == null || next.tick > nowTick) {
            return false;
        }
        long tick = next.tick;
        for (int i = 0; i < rings.length; i++) {
            Bucket first = rings[i].first(elapsedTick);
            if (first != null && first.tick == tick) {
                rings[i].detach(first);
                drainingRings |= 1 << i;
            }
        }
        elapsedTick = tick;
        return true;
    }

    private @Nullable Bucket nextBucket() {
        Bucket due = dueBucket();
        return due != null ? due : earliestBucket();
    }

    private @Nullable Bucket dueBucket() {
        Bucket draining = drainingBucket();
        return draining == null && overdue.size > 0 ? overdue : draining;
    }

    private @Nullable Bucket drainingBucket() {
        while (drainingRings != 0) {
            Bucket bucket = rings[Integer.numberOfTrailingZeros(drainingRings)].draining;
            if (bucket.size > 0) {
                return bucket;
            }
            drainingRings &= drainingRings - 1;
        }
        return null;
    }

    private @Nullable Bucket earliestBucket() {
        Bucket earliest = null;
        for (Ring ring : rings) {
            Bucket first = ring.first(elapsedTick);
            if (first != null && (earliest == null || first.tick < earliest.tick)) {
                earliest = first;
            }
        }
        return earliest;
    }

    /** A wheel at one moment. */
    public record State(
            int size, long elapsedTick, @Nullable Slot nextSlot, List<Level> levels) {}

    /** A slot, and the tick at which it begins. */
    public record Slot(long tick, int level, int index) {}

    /** One level: the width of its slots, how many nodes they hold, and a bit for each that is occupied. */
    public record Level(int level, long granularityTicks, int nodes, long occupied) {}
}
