package dev.timerwheel.internal.wheel;

import org.jspecify.annotations.Nullable;

/** The nodes of one slot, first in, first out. */
final class Bucket {

    final Ring ring;

    /** When the wheel must process this bucket. Meaningful only while it holds a node. */
    long tick;

    /** This bucket's bit in the ring's occupancy map, or 0 while it is in no slot. */
    long bit;

    int size;

    // The list is circular so that appending writes to young nodes only: a store into this long-lived object
    // costs a garbage collector's barrier.
    @Nullable
    Node head;

    Bucket(Ring ring, long bit) {
        this.ring = ring;
        this.bit = bit;
    }

    void append(Node node) {
        Node first = head;
        if (first == null) {
            head = node;
            ring.occupied |= bit;
        } else {
            Node last = first.previous;
            node.previous = last;
            node.next = first;
            last.next = node;
            first.previous = node;
        }
        node.bucket = this;
        size++;
    }

    void unlink(Node node) {
        if (--size == 0) {
            head = null;
            ring.occupied &= ~bit;
        } else {
            Node next = node.next;
            Node previous = node.previous;
            previous.next = next;
            next.previous = previous;
            if (head == node) {
                head = next;
            }
            node.next = node;
            node.previous = node;
        }
        node.bucket = null;
    }
}
