package dev.timerwheel;

/** What a timed call does to its work at the deadline. */
public enum TimeoutMode {

    /** Runs the {@link Deadline#onExpiry} hooks and interrupts the thread. */
    INTERRUPT,

    /**
     * Runs the hooks only, and holds back the interrupts of calls around it. For code that an interrupt would damage,
     * such as a shared {@code FileChannel}.
     */
    COOPERATIVE,

    /**
     * Runs the body on a bounded pool and interrupts it there; the caller leaves on time whatever the body does. For
     * code that nothing can stop. It cannot be used in a transaction.
     */
    ABANDON
}
