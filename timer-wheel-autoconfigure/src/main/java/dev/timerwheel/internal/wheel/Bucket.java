package dev.timerwheel.internal.wheel;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The nodes of one slot, first in, first out. */
final class Bucket {

    final Ring ring;

    /** When the wheel must process this bucket. Meaningful only while it holds a node. */
    long tick;

    /** This bucket's bit in the ring's occupancy map, or 0 while it is in no slot. */
    long bit;

    int size;

    // The last node is the head's "previous", and has no "next". Appending then writes to young nodes only, and few
    // of them: each store of a reference pays the garbage collector's barrier, and one into this old object the most.
    @Nullable
    Node head;

    Bucket(Ring ring, long bit) {
        this.ring = ring;
        this.bit = bit;
    }

    void append(Node node) {
        Node first = head;
        if (first == null) {
            node.previous = node;
            head = node;
            ring.occupied |= bit;
        } else {
            Node last = Objects.requireNonNull(first.previous);
            node.previous = last;
            last.next = node;
            first.previous = node;
        }
        node.bucket = this;
        size++;
    }

    void unlink(Node node) {
        Node first = Objects.requireNonNull(head);
        Node previous = Objects.requireNonNull(node.previous);
        Node next = node.next;
        if (node != first) {
            previous.next = next;
            (next != null ? next : first).previous = previous;
        } else if (next != null) {
            next.previous = previous;
            head = next;
        } else {
            head = null;
            ring.occupied &= ~bit;
        }
        node.previous = null;
        node.next = null;
        node.bucket = null;
        size--;
    }
}
