package dev.timerwheel.internal.guard;

/** The API's {@code TransactionOutcome}, which is a floor above. Of several, the later constant counts. */
public enum TransactionEnd {
    NONE,
    ROLLED_BACK,
    COMMITTED,
    UNKNOWN
}
