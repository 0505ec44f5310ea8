package dev.timerwheel.internal.call;

/** How a timed call ended, as its caller saw it. */
public enum Outcome {
    SUCCESS,
    ERROR,
    /** Its own limit, or one around it, expired. */
    TIMEOUT,
    CANCELLED,
    /** It never ran: its name was overloaded, or there was no room for its timer, or no thread for its body. */
    REJECTED
}
