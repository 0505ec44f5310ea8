package dev.timerwheel.internal.call;

import static dev.timerwheel.internal.call.RecentCalls.SLICES;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one name is overloaded, and which of its calls to refuse. It reads no clock, and its memory is fixed.
 * Thread-safe: a healthy call adds to striped counts, and never waits for the lock.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // written under the lock
final class Admission {

    /*
     * Timeouts alone do not show overload, since calls may hang or be slow however few there are. A queue has a mark of
     * its own: answers keep coming at a steady rate, each later than the last, until calls begin to time out. Calls that
     * hang leave the other answers quick. Work that has become slow leaves a gap in the answers first.
     *
     * The mark is missed if a name starts out overloaded, or comes out of an outage so. Then next to nothing is answered,
     * so there is little to lose, and a cap is tried after a while.
     */

    /** In place of a limit: the call is only counted. */
    static final long NO_LIMIT = 0;

    /** Fewer within one limit could be chance, or a lone caller's. */
    private static final int LEAST_TIMEOUTS = 5;

    /** Keeps a very short limit from reacting to each pause of the JVM. */
    private static final long LEAST_SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long LEAST_COLLAPSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    // In slices.
    private static final int COLLAPSE = 2 * SLICES;
    private static final int CALM = 5 * SLICES;
    private static final int PAUSE = 30 * SLICES;

    /** Halves the best rate in about 60 limits. */
    private static final double FORGETTING = 0.9985;

    private final RecentCalls recent = new RecentCalls();
    private final ReentrantLock lock = new ReentrantLock();

    private volatile long sliceNanos = LEAST_SLICE_NANOS; // by the limit of the latest call

    // Written under the lock.
    private volatile long sliceStartNanos;

    private volatile @Nullable ConcurrencyCap cap; // null while the name is healthy
    private volatile boolean refusing; // whether this cap has refused a call
    private volatile long refused;
    private volatile double usual = Double.NaN; // the share of its limit that a call takes when it does not queue

    // Guarded by the lock.
    private double mostAnswered; // within one limit, of late
    private int troubledSlices; // how long calls have been timing out
    private int collapsedSlices; // how long nearly all have
    private int calmSlices; // since the last refusal
    private int pauseSlices; // until a cap that did not help may be tried again
    private long answeredUnderCap; // within one limit, by that cap
    private boolean workIsSlow;
    private long sinceNanos;
    private long admittedNanos;
    private long onlyReported; // calls that ran although this cap would have refused them

    long inFlight() {
        return recent.inFlight();
    }

    long ended() {
        return recent.ended.sum();
    }

    long refused() {
        return refused;
    }

    /** Returns whether it was refusing calls when it last heard the time. */
    boolean isOverloaded() {
        return cap != null && refusing;
    }

    /**
     * Returns whether a call may start. If so it must be {@linkplain #end ended}.
     *
     * @param queuedNanos how long it has waited for a server thread
     * @param enforced if not, a refusal is only counted
     */
    boolean admit(long nowNanos, long limitNanos, long queuedNanos, boolean enforced) {
        if (cap == null || limitNanos == NO_LIMIT) {
            recent.started.increment();
            return true;
        }
        lock.lock();
        try {
            advance(nowNanos, limitNanos);
            ConcurrencyCap now = cap;
            // Calls that never end must not shut out all others.
            long inFlight = nowNanos - admittedNanos > limitNanos / 2 ? 0 : inFlight() - onlyReported;
            if (now == null || now.admits(inFlight, (double) queuedNanos / limitNanos)) {
                admittedNanos = nowNanos;
            } else {
                refused++;
                refusing = true;
                calmSlices = 0;
                if (enforced) {
                    return false;
                }
                onlyReported++;
            }
            recent.started.increment();
            return true;
        } finally {
            lock.unlock();
        }
    }

    /** @param tookNanos from the call's arrival, so with {@code queuedNanos} */
    void end(long nowNanos, long limitNanos, long queuedNanos, long tookNanos, Outcome outcome) {
        if (limitNanos != NO_LIMIT) {
            advance(nowNanos, limitNanos);
        }
        recent.ended.increment();
        boolean answered = outcome == Outcome.SUCCESS || outcome == Outcome.ERROR;
        if (limitNanos == NO_LIMIT || !(answered || tookNanos >= limitNanos - limitNanos / 10)) {
            // That includes a timeout by a tighter limit around the call, which is for that limit's name to act on.
            recent.dropped.increment();
            return;
        }
        boolean late = !answered || tookNanos > limitNanos;
        // Most calls are too quick to matter.
        if (tookNanos > limitNanos / 32) {
            double share = Math.min(1, (double) tookNanos / limitNanos);
            recent.permille.add((long) (share * 1000));
            if (late) {
                recent.timedOut.increment();
            } else if (share > (2 + usual) / 3) {
                recent.slow.increment();
            } else {
                recent.ordinary.increment();
            }
        }
        if (cap != null) {
            adjustCap(nowNanos, limitNanos, tookNanos - queuedNanos, late);
        }
    }

    /** Lets time pass. */
    void advance(long nowNanos) {
        advance(nowNanos, sliceNanos * SLICES);
    }

    private void advance(long nowNanos, long limitNanos) {
        long lengthNanos = Math.max(LEAST_SLICE_NANOS, limitNanos / SLICES);
        if (sliceNanos != lengthNanos) {
            sliceNanos = lengthNanos;
        }
        if (nowNanos - sliceStartNanos < lengthNanos || !lock.tryLock()) {
            return;
        }
        try {
            // After a longer time without calls, more slices would change nothing.
            for (int slices = 0; nowNanos - sliceStartNanos >= lengthNanos; slices++) {
                sliceStartNanos = slices > CALM ? nowNanos : sliceStartNanos + lengthNanos;
                recent.nextSlice();
                judge(nowNanos);
            }
        } finally {
            lock.unlock();
        }
    }

    private void adjustCap(long nowNanos, long limitNanos, long ranNanos, boolean late) {
        lock.lock();
        try {
            ConcurrencyCap now = cap;
            double share = Math.min(1, (double) ranNanos / limitNanos);
            if (now != null
                    && nowNanos - ranNanos >= sinceNanos
                    && !now.ended(share, late, inFlight(), nowNanos, limitNanos)) {
                answeredUnderCap = recent.answered(SLICES);
                workIsSlow = true;
                pauseSlices = PAUSE;
                cap = null;
            }
        } finally {
            lock.unlock();
        }
    }

    private void judge(long nowNanos) {
        long answered = recent.answered(SLICES);
        long timedOut = recent.timedOut.last(SLICES);
        boolean troubled = timedOut >= LEAST_TIMEOUTS && timedOut * 6 >= answered;
        troubledSlices = troubled ? troubledSlices + 1 : 0;
        collapsedSlices = troubled && timedOut >= 4 * answered ? collapsedSlices + 1 : 0;
        pauseSlices = Math.max(0, pauseSlices - 1);
        mostAnswered = Math.max((double) answered, mostAnswered * FORGETTING);
        if (cap != null) {
            cap = ++calmSlices > CALM ? null : cap;
        } else if (!troubled) {
            workIsSlow &= timedOut > 0 || pauseSlices > 0;
            learnUsualDuration(0.005);
        } else if (hasQueue() || hasCollapsed()) {
            sinceNanos = nowNanos;
            admittedNanos = nowNanos;
            calmSlices = 0;
            onlyReported = 0;
            refusing = false;
            cap = new ConcurrencyCap(
                    Math.max((double) answered, mostAnswered / 2), Double.isNaN(usual) ? 0 : usual, nowNanos);
        } else if (timedOut < 2 * answered) {
            learnUsualDuration(0.1);
        }
    }

    /** It falls quickly and rises slowly, since a queue that builds up must not come to look usual. */
    private void learnUsualDuration(double rise) {
        long calls = recent.answered(1) + recent.timedOut.last(1);
        if (calls > 0) {
            double mean = Math.min(1, recent.permille.last(1) / 1000.0 / calls);
            double weight = mean < usual ? Math.min(0.25, calls / 20.0) : rise;
            usual = Double.isNaN(usual) ? mean : usual + weight * (mean - usual);
        }
    }

    private boolean hasQueue() {
        long before = recent.answered(7) - recent.answered(4);
        // More answers now than half a limit ago mean that there was a gap.
        long surplus = recent.answered(3) - 2 * before;
        workIsSlow |= troubledSlices <= SLICES / 2 && surplus >= 3;
        return !workIsSlow && surplus <= 0 && (answersAreSlow(3, 3) || answersAreSlow(6, 3));
    }

    /** With no answer at all, and no more calls than it used to answer, it is an outage. */
    private boolean hasCollapsed() {
        return (pauseSlices == 0 || recent.answered(SLICES) * 2 < answeredUnderCap)
                && collapsedSlices >= Math.max(COLLAPSE, LEAST_COLLAPSE_NANOS / sliceNanos)
                && (recent.answered(SLICES) == 0
                        ? recent.started.last(SLICES) > 1.5 * mostAnswered
                        : Double.isNaN(usual) || answersAreSlow(SLICES, 1));
    }

    /** Some calls may never meet the queue, such as those that a cache answers. */
    private boolean answersAreSlow(int slices, int least) {
        long slow = recent.slow.last(slices);
        return slow >= least && slow >= 3 * recent.ordinary.last(slices) && slow * 5 >= 2 * recent.answered(slices);
    }
}
