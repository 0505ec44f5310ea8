package dev.timerwheel.durable;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Timers that outlive the application and are shared by its instances. A timer has the name of a {@link DurableTimer}
 * method and a key, and calls that method with the key: at least once, never early, and on one instance at a time.
 *
 * <p>Thread-safe. Each method goes to the database, inside the caller's transaction if there is one. Each throws
 * {@code IllegalArgumentException} for a name that no method of this application has, and for a key that is empty or
 * longer than 255 characters. In a read-only transaction, and where a routing {@code DataSource} leads to a tenant's
 * database, {@code schedule} and {@code cancel} throw {@code IllegalStateException}. Not for users to implement: methods may be added.
 */
public interface DurableTimers {

    /** Creates the timer, or moves it, to fire after the delay. During the timer's own run, this arms it again. */
    void schedule(String name, String key, Duration delay);

    /** Creates the timer, or moves it, to fire at that time. A time that has passed means at once. */
    void schedule(String name, String key, Instant at);

    /**
     * Removes the timer. A run that has begun goes on, but any retry or new arming is dropped.
     *
     * @return whether this prevented a firing: false if there is no such timer, or if it is running
     */
    boolean cancel(String name, String key);

    /** Returns when the timer fires or is retried next. That is empty during its run, unless it was armed again. */
    Optional<Instant> dueAt(String name, String key);
}
