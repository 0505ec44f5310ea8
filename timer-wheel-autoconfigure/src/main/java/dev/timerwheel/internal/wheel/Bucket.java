package dev.timerwheel.internal.wheel;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The nodes of one slot, first in, first out, in a list of {@link Chunk}s. */
final class Bucket {

    /*
     * A few timers that outlive their neighbours must not each hold a chunk. So a chunk that has become sparse is
     * merged with a neighbour if the two fit in one, and a sparse last chunk is packed rather than followed by another.
     *
     * The last chunk stays when it is empty. Otherwise a timer that comes and goes alone would need a new one each time.
     */

    final Ring ring;

    /** When the wheel must process this bucket. Meaningful only while it holds a node. */
    long tick;

    /** This bucket's bit in the ring's occupancy map, or 0 while it is in no slot. */
    long bit;

    int size;

    @Nullable
    Chunk head;

    @Nullable
    Chunk tail;

    Bucket(Ring ring, long bit) {
        this.ring = ring;
        this.bit = bit;
    }

    /** Returns the first node of a bucket that is not empty. */
    Node first() {
        Chunk chunk = Objects.requireNonNull(head);
        while (chunk.size == 0) {
            unlink(chunk);
            chunk = Objects.requireNonNull(head);
        }
        return chunk.first();
    }

    /** Returns the chunk to append a node to. */
    Chunk room() {
        Chunk last = tail;
        return last != null && last.hasRoom() ? last : makeRoom(last);
    }

    /** Drops an empty chunk, or merges a sparse one with a neighbour that it fits with. It must not be the last. */
    void dissolve(Chunk chunk) {
        if (chunk.size == 0) {
            unlink(chunk);
        } else if (!merge(chunk.previous, chunk)) {
            merge(chunk, Objects.requireNonNull(chunk.next));
        }
    }

    private Chunk makeRoom(@Nullable Chunk last) {
        // An empty chunk is replaced, not used again: a store into a young array costs the collector less.
        if (last != null && last.size <= Chunk.SPARSE && last.size > 0) {
            last.pack();
            return last;
        }
        Chunk fresh = new Chunk(this);
        fresh.previous = last;
        if (last == null) {
            head = fresh;
        } else {
            last.next = fresh;
        }
        tail = fresh;
        if (last != null && last.size == 0) {
            unlink(last);
        }
        return fresh;
    }

    private boolean merge(@Nullable Chunk earlier, Chunk later) {
        if (earlier == null || earlier.size + later.size > Chunk.CAPACITY) {
            return false;
        }
        earlier.pack();
        while (later.size > 0) {
            earlier.take(later.first());
        }
        unlink(later);
        return true;
    }

    private void unlink(Chunk chunk) {
        Chunk previous = chunk.previous;
        Chunk next = chunk.next;
        if (previous == null) {
            head = next;
        } else {
            previous.next = next;
        }
        if (next == null) {
            tail = previous;
        } else {
            next.previous = previous;
        }
        // An old chunk that is garbage would otherwise keep young ones alive until the next full marking.
        chunk.previous = null;
        chunk.next = null;
    }
}
