package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Log;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One call with a second attempt if the first is slow. */
public final class Hedge<T extends @Nullable Object> {

    private final Scope scope;

    private volatile @Nullable T result;

    // Guarded by this object's monitor.
    private int attempts = 1; // those that have not failed
    private @Nullable Throwable firstFailure;

    private Hedge(Scope scope) {
        this.scope = scope;
    }

    /** Returns the first success. Throws the timeout, or the first failure once every attempt has failed. */
    public static <T extends @Nullable Object> @Nullable T run(
            CallSite site, Policy policy, long delayNanos, Callable<T> work) throws Throwable {
        Budget budget = site.quotas.hedges();
        budget.earn();
        try (Scope scope = new Scope(site, policy)) {
            Hedge<T> hedge = new Hedge<>(scope);
            scope.start(work, hedge::ended);
            if (!scope.endsWithin(delayNanos) && !site.isOverloaded() && hedge.addAttempt(budget)) {
                scope.start(work, hedge::ended);
            }
            Throwable failure = scope.awaitFailure();
            if (failure != null) {
                throw failure;
            }
            return hedge.result;
        }
    }

    private synchronized boolean addAttempt(Budget budget) {
        boolean added = attempts > 0 && budget.spend();
        attempts += added ? 1 : 0;
        return added;
    }

    @SuppressWarnings("ReferenceEquality")
    private void ended(@Nullable T value, @Nullable Throwable failure) {
        if (failure != null) {
            failed(failure);
        } else if (scope.answer(() -> result = value)) {
            return;
        }
        // Nobody else will ever see it.
        if (value != result && value instanceof AutoCloseable unused) {
            try {
                unused.close();
            } catch (Exception e) {
                Log.error("Closing the result of an attempt that lost failed", e);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void failed(Throwable failure) {
        Throwable first;
        synchronized (this) {
            first = firstFailure == null ? failure : firstFailure;
            firstFailure = first;
            if (--attempts > 0) {
                return;
            }
        }
        if (first != failure) {
            first.addSuppressed(failure);
        }
        scope.fail(first);
    }

    /** One name's second attempts: a small burst, and beyond that one for every ten calls. Thread-safe. */
    static final class Budget {

        private static final int CALLS_AN_ATTEMPT = 10;
        private static final int MOST = 5 * CALLS_AN_ATTEMPT;

        private final AtomicInteger calls = new AtomicInteger(MOST);

        void earn() {
            calls.updateAndGet(saved -> Math.min(saved + 1, MOST));
        }

        boolean spend() {
            return calls.getAndUpdate(saved -> saved >= CALLS_AN_ATTEMPT ? saved - CALLS_AN_ATTEMPT : saved)
                    >= CALLS_AN_ATTEMPT;
        }
    }
}
