package dev.timerwheel.aspect;

import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Tells when a thread runs a transaction's completion callbacks, in which Spring still reports it as active. */
final class Completion implements TransactionSynchronization {

    private static final ThreadLocal<@Nullable Completion> INNERMOST = new ThreadLocal<>();

    private final @Nullable Completion suspended = INNERMOST.get();

    private boolean underWay; // owned by the transaction's thread

    private Completion() {}

    /** A transaction has begun on this thread. Follow it with {@link #ended}. */
    static void began() {
        Completion completion = new Completion();
        INNERMOST.set(completion);
        if (TransactionSynchronizationManager.isSynchronizationActive()) {
            TransactionSynchronizationManager.registerSynchronization(completion);
        }
    }

    static void ended() {
        Completion completion = INNERMOST.get();
        INNERMOST.set(completion == null ? null : completion.suspended);
    }

    static boolean isUnderWay() {
        Completion completion = INNERMOST.get();
        return completion != null && completion.underWay;
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void afterCommit() {
        underWay = true;
    }

    @Override
    public void afterCompletion(int status) {
        underWay = true;
    }
}
