package dev.timerwheel;

import java.util.concurrent.RejectedExecutionException;

/**
 * Reports keys, such as sessions or connections, that have not been touched for a while. Thread-safe. Keys compare by
 * {@code equals}. Not for users to implement: methods may be added.
 *
 * @see TimerTemplate#idleTimeouts
 */
public interface IdleTimeouts<K> extends AutoCloseable {

    /**
     * Starts the key's idle period from now. A touch is never lost: if it comes too late to prevent an expiry, it starts
     * a new period. Touching a known key allocates nothing, and the pending limit never refuses it.
     *
     * @throws RejectedExecutionException if this or the wheel is closed, or the key is new and the wheel is full
     */
    void touch(K key);

    /**
     * Forgets the key without reporting it.
     *
     * @return whether the key was known, and so whether this prevented a report
     */
    boolean remove(K key);

    /** Returns the number of known keys. */
    int size();

    /** Forgets every key without reporting it, and takes no more. Idempotent. */
    @Override
    void close();
}
