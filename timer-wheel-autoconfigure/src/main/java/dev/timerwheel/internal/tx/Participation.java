package dev.timerwheel.internal.tx;

/** The part that a method's {@code @Transactional} gives it in its caller's transaction. */
public enum Participation {
    /** It has no such advice. */
    NONE,
    READS,
    WRITES,
    /** It has a transaction or a savepoint of its own, or suspends its caller's. */
    APART
}
