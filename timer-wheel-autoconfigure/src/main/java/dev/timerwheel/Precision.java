package dev.timerwheel;

/** Which wheel holds a timer. Neither ever fires early. */
public enum Precision {

    /** Late by at most 1 ms, plus the operating system's delay. For timeouts and schedules. */
    PRECISE,

    /** Late by at most 16 ms plus 13% of the delay, and wakes the loop far less. For idle and keep-alive timers. */
    COARSE
}
