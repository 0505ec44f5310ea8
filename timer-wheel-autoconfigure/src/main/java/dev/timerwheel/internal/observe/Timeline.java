package dev.timerwheel.internal.observe;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * What became of one name's calls in each step of the last ten minutes. Thread-safe.
 *
 * <p>A good call writes nothing here unless it is the first of its step: that notes the name's total, and a step's calls
 * are the difference between two totals.
 */
public final class Timeline {

    private static final int STEPS = 40;
    private static final Duration STEP = Duration.ofSeconds(15);

    /** After so long without a call over the limit, the trouble is over. */
    private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

    private final LongSupplier totalCalls;

    // Written under this object's monitor.
    private final Deque<Step> steps = new ArrayDeque<>(0); // those with calls, newest first
    private volatile long nextStepNanos;
    private long quietAtNanos;
    private @Nullable Instant overLimitSince;

    /** @param totalCalls has counted a call by the time this class hears of it */
    Timeline(LongSupplier totalCalls) {
        this.totalCalls = totalCalls;
    }

    void callEnded(long nowNanos, boolean refused) {
        if (refused || nowNanos >= nextStepNanos) {
            synchronized (this) {
                stepAt(nowNanos).refused += refused ? 1 : 0;
            }
        }
    }

    synchronized void wentOverLimit(long nowNanos, Instant time) {
        stepAt(nowNanos).overLimit++;
        overLimitSince = nowNanos >= quietAtNanos ? time : overLimitSince;
        quietAtNanos = nowNanos + QUIET_NANOS;
    }

    /** Returns null if no call has ended in these minutes. */
    synchronized @Nullable Reading read(long nowNanos) {
        long[] calls = new long[STEPS];
        long[] overLimit = new long[STEPS];
        long[] refused = new long[STEPS];
        long total = totalCalls.getAsLong();
        for (Step step : steps) {
            long age = nowNanos / STEP.toNanos() - step.number;
            if (age >= 0 && age < STEPS) {
                int index = STEPS - 1 - (int) age;
                overLimit[index] = step.overLimit;
                refused[index] = step.refused;
                // Calls that race at a step's start may have been put into the one before.
                calls[index] = Math.max(total - step.callsBefore, step.overLimit + step.refused);
            }
            total = step.callsBefore;
        }
        List<Long> all = unlessAllZero(calls);
        Instant since = nowNanos < quietAtNanos ? overLimitSince : null;
        return all == null
                ? null
                : new Reading(STEP.toMillis(), all, unlessAllZero(overLimit), unlessAllZero(refused), since);
    }

    private Step stepAt(long nowNanos) {
        if (nowNanos >= nextStepNanos) {
            if (steps.size() == STEPS) {
                steps.removeLast();
            }
            steps.addFirst(new Step(nowNanos / STEP.toNanos(), totalCalls.getAsLong() - 1));
            nextStepNanos = (steps.getFirst().number + 1) * STEP.toNanos();
        }
        return steps.getFirst();
    }

    private static @Nullable List<Long> unlessAllZero(long[] counts) {
        return Arrays.stream(counts).sum() == 0
                ? null
                : Arrays.stream(counts).boxed().toList();
    }

    /** The endpoint's field {@code history}. Its lists have a count for each step, oldest first. */
    public record Reading(
            long stepMillis,
            List<Long> calls,
            @Nullable List<Long> overLimit,
            @Nullable List<Long> refused,
            @Nullable Instant overLimitSince) {}

    private static final class Step {

        final long number;
        final long callsBefore;
        long overLimit;
        long refused;

        Step(long number, long callsBefore) {
            this.number = number;
            this.callsBefore = callsBefore;
        }
    }
}
