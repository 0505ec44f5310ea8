package dev.timerwheel.internal.scheduling;

import java.time.Duration;

/** When a job runs. {@link #untilDue} is safe from any thread; the rest is called by one run at a time. */
interface JobSchedule {

    /** Returns how long until the next run, or a negative time if that is overdue or under way. */
    Duration untilDue();

    /** Notes that a run begins. */
    default void begin() {}

    /** Notes that a run has ended, and returns whether there is to be another. */
    boolean advance();
}
