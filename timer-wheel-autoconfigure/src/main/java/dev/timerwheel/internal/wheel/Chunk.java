package dev.timerwheel.internal.wheel;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A stretch of a {@link Bucket}'s nodes, in their order, with a gap where one has left. */
final class Chunk {

    /*
     * An array, not links between the nodes. Each store of a reference pays the collector's barrier, and a list needs
     * twice as many to file a node and take it out again. A list also has the loop, and the collector, wait for one
     * node to arrive from memory before they can ask for the next.
     *
     * The caller's stack can overflow at any call. So a method that moves a node makes its calls first, and then
     * changes the rest with plain stores.
     */

    /** A power of two. */
    static final int CAPACITY = 64;

    /** A chunk with no more nodes than this is worth merging. A power of two. */
    static final int SPARSE = CAPACITY / 4;

    final Bucket bucket;

    @Nullable
    Chunk previous;

    @Nullable
    Chunk next;

    /** How many nodes it holds. */
    int size;

    private final @Nullable Node[] nodes = new Node[CAPACITY];

    // No node lies before the start, or from the end on.
    private int start;
    private int end;

    private boolean fetched;

    Chunk(Bucket bucket) {
        this.bucket = bucket;
    }

    boolean hasRoom() {
        return end < CAPACITY;
    }

    /** Returns the first node of a chunk that is not empty. */
    Node first() {
        if (!fetched) {
            fetched = fetch();
        }
        Node node = nodes[start];
        while (node == null) {
            node = nodes[++start];
        }
        return node;
    }

    /** Appends a node that is in no wheel. */
    void add(Node node, long deadlineTick) {
        int index = end;
        node.set(deadlineTick, index);
        node.chunk = this;
        nodes[index] = node;
        end = index + 1;
        size++;
        if (bucket.size++ == 0) {
            bucket.ring.occupied |= bucket.bit;
        }
    }

    /** Appends a node, taking it from the chunk that it is in. */
    void take(Node node) {
        Chunk from = Objects.requireNonNull(node.chunk);
        from.nodes[node.reindex(end)] = null;
        from.size--;
        if (--from.bucket.size == 0) {
            from.bucket.ring.occupied &= ~from.bucket.bit;
        }
        node.chunk = this;
        nodes[end++] = node;
        size++;
        if (bucket.size++ == 0) {
            bucket.ring.occupied |= bucket.bit;
        }
    }

    /** Takes a node out of the wheel, and leaves it in this state. */
    void remove(Node node, long state) {
        int index = node.index();
        node.mark(state);
        node.chunk = null;
        nodes[index] = null;
        size--;
        if (--bucket.size == 0) {
            bucket.ring.occupied &= ~bucket.bit;
        }
    }

    /** To be called when a node has left out of turn. Allocates nothing. */
    void tidy() {
        // One test for "empty or just turned sparse", as nearly every cancel comes through here.
        if ((size & ~SPARSE) == 0 && next != null) {
            bucket.dissolve(this);
        }
    }

    /**
     * Reads every node, so that the processor waits for them all at once. The CAS that moves or expires a node would
     * have it wait for each in turn, which doubles the cost of firing a crowd of timers. The outcome is always true, but
     * the compiler drops a read that nothing depends on.
     */
    private boolean fetch() {
        boolean all = true;
        for (int i = start; i < end; i++) {
            Node node = nodes[i];
            all &= node == null || (node.chunk == this && node.index() == i);
        }
        return all;
    }

    /** Closes the gaps. */
    void pack() {
        start = 0;
        fetched = false;
        int packed = 0;
        for (int i = 0; packed < size; i++) {
            Node node = nodes[i];
            if (node != null) {
                node.reindex(packed);
                nodes[i] = null;
                nodes[packed++] = node;
            }
        }
        end = packed;
    }
}
