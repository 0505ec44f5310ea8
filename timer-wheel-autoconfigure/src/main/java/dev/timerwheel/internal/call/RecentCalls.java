package dev.timerwheel.internal.call;

import java.util.concurrent.atomic.LongAdder;

/** Counts one name's calls, in all and for each recent slice of time. Any thread may add; one at a time does the rest. */
final class RecentCalls {

    /** How many slices are kept. Together they are as long as the name's limit. */
    static final int SLICES = 8;

    final Count started = new Count();
    final Count ended = new Count();
    final Count timedOut = new Count();

    /** Those that were cancelled, or found no thread or timer. They say nothing of the work. */
    final Count dropped = new Count();

    /** Answers that came in time, but much later than usual. */
    final Count slow = new Count();

    /** The other answers, but for those that took next to no time. */
    final Count ordinary = new Count();

    /** The sum of the calls' durations, each in thousandths of its limit. */
    final Count permille = new Count();

    private final Count[] all = {started, ended, timedOut, dropped, slow, ordinary, permille};

    long inFlight() {
        // In this order it is never negative.
        long over = ended.sum();
        return started.sum() - over;
    }

    /** Returns how many calls ended in time, with a result or their own exception, in the last so many slices. */
    long answered(int slices) {
        return Math.max(0, ended.last(slices) - timedOut.last(slices) - dropped.last(slices));
    }

    /** Ends the current slice. */
    void nextSlice() {
        for (Count count : all) {
            System.arraycopy(count.totals, 0, count.totals, 1, SLICES);
            count.totals[0] = count.sum();
        }
    }

    @SuppressWarnings("serial")
    static final class Count extends LongAdder {

        /** The sum at the end of each slice, newest first. */
        private final long[] totals = new long[SLICES + 1];

        long last(int slices) {
            return totals[0] - totals[slices];
        }
    }
}
