package dev.timerwheel;

/**
 * What became of the Spring transactions that began inside a call which timed out. Of several transactions, the later
 * constant counts. It says nothing of statements that were committed one by one, outside any transaction.
 *
 * @see WheelTimeoutException#getTransactionOutcome
 */
public enum TransactionOutcome {

    /** No transaction began inside the call. One that the call only joined is its caller's. */
    NONE,

    /** Nothing was committed, and nothing will be. */
    ROLLED_BACK,

    /** A transaction has committed, although the call timed out. */
    COMMITTED,

    /** A commit was sent and not confirmed, or work that may yet commit is still running. */
    UNKNOWN
}
