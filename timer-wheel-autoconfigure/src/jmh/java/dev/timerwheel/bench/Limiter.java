package dev.timerwheel.bench;

/** A subject that can guard a call. */
interface Limiter {

    /** Runs the work under a limit of 30 seconds. */
    Object call(Work work) throws Exception;

    /** Lets go of what the subject keeps for this thread, which makes no more calls. */
    default void threadEnds() {}

    /**
     * Ends any thread that would keep the JVM alive. It releases no timers: JMH's profilers would charge that to the
     * last iteration.
     */
    default void allowExit() throws Exception {}
}
