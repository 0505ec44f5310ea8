package dev.timerwheel.internal.call;

/**
 * How many calls of an overloaded name may run at once. Quick calls raise the cap and slow ones lower it, so that calls
 * wait just long enough to keep the bottleneck busy. Durations are shares of the limit. Not thread-safe.
 */
final class ConcurrencyCap {

    /** A call may spend this much of its spare time in a queue. Its work can then take twice as long, and be in time. */
    private static final double WAIT_SHARE = 1.0 / 3;

    /** The most that one call moves the cap. A change shows only a call's duration later, so more would oscillate. */
    private static final double STEP = 0.6;

    /** Assumed of the work while calls time out, which hides how long it takes. Too low a guess would starve it. */
    private static final double CAUTIOUS_GUESS = 0.6;

    private static final double NO_TIME_TO_SPARE = 0.85;
    private static final int LEAST_CALLS_A_ROUND = 4;

    private double calls;
    private double usual; // how long a call takes that does not queue
    private double callsWhenQuick;
    private boolean hasHelped;
    private int failedRounds;

    // The round, which lasts at least as long as the limit.
    private long roundStartNanos;
    private int ended;
    private int timedOut;
    private double took;

    /** @param answered how many calls the name can answer in the time of its limit */
    ConcurrencyCap(double answered, double usual, long nowNanos) {
        this.usual = Math.min(usual, NO_TIME_TO_SPARE);
        this.calls = Math.max(1, answered * target());
        this.callsWhenQuick = calls;
        this.roundStartNanos = nowNanos;
    }

    boolean admits(long inFlight, double queued) {
        return inFlight < calls && queued <= allowedWait();
    }

    /**
     * Hears of a call that began under this cap.
     *
     * @param duration without the wait for a server thread, which the cap cannot shorten
     * @return false if the cap does not help: calls are late however few of them run
     */
    boolean ended(double duration, boolean late, long inFlight, long nowNanos, long limitNanos) {
        // Slow work has little time to spare, so a small difference says as much as a large one does of quick work.
        double spare = (target() - duration) / Math.min(target(), 3 * allowedWait());
        double change = late ? -STEP : STEP * Math.max(-1, Math.min(1, spare));
        // A cap that is far from being reached has not been shown to be too low.
        if (change < 0 || calls < 2 * inFlight + 2) {
            calls = Math.max(1, calls + change);
        }
        ended++;
        timedOut += late ? 1 : 0;
        took += duration;
        if (ended >= LEAST_CALLS_A_ROUND && nowNanos - roundStartNanos >= limitNanos) {
            judgeRound(took / ended);
            roundStartNanos = nowNanos;
            ended = 0;
            timedOut = 0;
            took = 0;
        }
        // A queue has had time to drain by then. A cap that has helped before gets longer to follow a change.
        return failedRounds < (hasHelped && calls > 2 ? 5 : 3);
    }

    private void judgeRound(double mean) {
        if (timedOut * 5 >= ended || (mean > NO_TIME_TO_SPARE && mean > target())) {
            usual = timedOut > 1 ? Math.max(usual, CAUTIOUS_GUESS) : usual;
            // While nothing is answered, another service may still be working off the calls that we gave up on.
            failedRounds = timedOut == ended ? failedRounds / 2 : failedRounds + 1;
        } else if (mean <= target()) {
            usual = Math.min(usual, mean);
            callsWhenQuick = calls;
            hasHelped = true;
            failedRounds = 0;
        } else if (calls <= Math.max(2, 0.6 * callsWhenQuick)) {
            // Far fewer calls at once are still slow, so the work takes longer than was thought.
            usual = Math.min(target(), NO_TIME_TO_SPARE);
            callsWhenQuick = calls;
        }
    }

    private double allowedWait() {
        return (1 - usual) * WAIT_SHARE;
    }

    private double target() {
        return usual + allowedWait();
    }
}
