package dev.timerwheel;

import java.time.Duration;

/**
 * A timer. Any method may be called from any thread, and takes constant time. Not for users to implement: methods may
 * be added.
 *
 * <p>Each arming ends in exactly one way: it fires, is cancelled, or is replaced by a reset. It has fired once it leaves
 * the wheel, which is before its task starts. Dropping a handle does not cancel the timer.
 */
public interface TimerHandle extends AutoCloseable {

    /**
     * Arms the timer again from now, also after it has elapsed. For a periodic task this moves the next run, and the
     * runs after it follow from there.
     *
     * @return false only if the timer is cancelled or the wheel is closed
     */
    boolean reset(Duration delay);

    /**
     * Fires the timer now: this thread hands the task to its executor.
     *
     * @return whether the timer was pending
     */
    boolean elapse();

    /**
     * Cancels the timer for good and lets go of the task. A task that has fired still runs.
     *
     * @return whether this prevented a firing
     */
    boolean cancel();

    /** Returns whether the latest arming has fired. A periodic task is never elapsed. */
    boolean isElapsed();

    /** Returns whether {@link #cancel} was called, in time or not, or the wheel closed while the timer was pending. */
    boolean isCancelled();

    /** The same as {@link #cancel}. */
    @Override
    void close();
}
