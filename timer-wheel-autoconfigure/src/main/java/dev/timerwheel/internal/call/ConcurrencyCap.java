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

    private static final int LEAST_CALLS_A_ROUND = 4;

    /** Assumed of the work while calls time out, which hides how long it takes. Too low a guess would starve it. */
    private static final double CAUTIOUS_GUESS = 0.6;

    private double calls;
    private double usual;

    // The round, which lasts at least as long as the limit.
    private long roundStartNanos;
    private int ended;
    private int timedOut;
    private double took;
    private double capAtStart;
    private double capBefore; // at the start of the round before, in which this one's calls may have begun

    // An earlier round that was too slow, with which later ones are compared. The cap is 0 if there is none.
    private double slowCap;
    private double slowMean;

    /**
     * @param answered how many calls the name can answer in the time of its limit
     * @param usual how long a call takes that does not queue
     */
    ConcurrencyCap(double answered, double usual, long nowNanos) {
        this.usual = usual;
        this.calls = Math.max(1, answered * target());
        this.roundStartNanos = nowNanos;
this.capAtStart = calls;
this.capBefore = calls;
    }

    

    boolean admits(long inFlight, double queued) {
        return inFlight < calls && queued <= allowedWait();
    }

    /**
     * Hears of a call that began under this cap.
     *
     * @param duration without the wait for a server thread, which the cap cannot shorten
     * @return false if the cap does not help: calls time out however few of them run
     */
    boolean ended(double duration, boolean late, long inFlight, long nowNanos, long limitNanos) {
        double change = STEP * Math.max(-1, Math.min(1, (target() - duration) / Math.min(target(), 3 * allowedWait())));
        // A cap that is far from being reached has not been shown to be too low.
        if (change < 0 || calls < 2 * inFlight + 2) {
            calls = Math.max(1, calls + change);
        }
        ended++;
        timedOut += late ? 1 : 0;
        took += duration;
        if (ended < LEAST_CALLS_A_ROUND || nowNanos - roundStartNanos < limitNanos) {
            return true;
        }
        boolean helps = judgeRound(took / ended);
        roundStartNanos = nowNanos;
        ended = 0;
        timedOut = 0;
        took = 0;
capBefore = capAtStart;
capAtStart = calls;
return helps;
    }

    private boolean judgeRound(double mean) {
        boolean troubled = timedOut * 5 >= ended;
        if (troubled) {
            usual = Math.max(usual, CAUTIOUS_GUESS);
        }
        // While nothing is answered, another service may still be working off the calls that we gave up on.
        if ((mean <= target() && !troubled) || timedOut == ended) {
            usual = Math.min(usual, mean);
            slowCap = 0;
        } else if (slowCap == 0 || mean < 0.85 * slowMean) {
            slowCap = calls;
            slowMean = mean;
        } else if (Math.max(capBefore, capAtStart) <= Math.max(2, 0.9 * slowCap)) {
            // Fewer calls at once were no quicker, so it is the work that takes this long.
            usual = mean;
            calls = slowCap;
            slowCap = 0;
            return !troubled;
        }
        return true;
    }

    private double allowedWait() {
        return (1 - usual) * WAIT_SHARE;
    }

    private double target() {
        return usual + allowedWait();
    }
}
