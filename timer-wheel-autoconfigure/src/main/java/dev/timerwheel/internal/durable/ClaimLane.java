package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The first runs of one method's timers, or their retries. Each lane is claimed by itself and has a share of the
 * threads, so that a backlog in one delays no other. The {@link Dispatcher}'s lock guards all that changes.
 */
final class ClaimLane {

    private static final long WINDOW_NANOS = Duration.ofMillis(50).toNanos();

    final List<String> names;
    final boolean retries;

    /** Runs that were claimed ahead, and wait for a thread. */
    final Deque<Runnable> waiting = new ArrayDeque<>();

    int running;
    long lastTurn;

    /** The earliest due time known. A claim reads the index from there, and so skips the backlogs of other lanes. */
    Instant earliest = Instant.MAX;

    /** That same time, or later while the timer's row is locked or the database is away. */
    Instant claimAt = Instant.MAX;

    Instant lastClaim = Micros.FIRST;
    boolean failedSinceClaim;

    private boolean backlog;
    private long windowBeganNanos;
    private int endedInWindow;
    private int endedInLastWindow;

    ClaimLane(List<String> names, boolean retries) {
        this.names = names;
        this.retries = retries;
    }

    void claimed(boolean asManyAsAsked, long nowNanos) {
        if (!backlog) {
            // Earlier runs say little about the methods of a new backlog.
            windowBeganNanos = nowNanos;
            endedInWindow = 0;
            endedInLastWindow = 0;
        }
        backlog = asManyAsAsked;
    }

    void ended(long nowNanos) {
        running--;
        slide(nowNanos);
        endedInWindow++;
    }

    /** Returns how many runs of a backlog have just ended within 50 ms. */
    int pace(long nowNanos) {
        slide(nowNanos);
        return backlog ? Math.max(endedInWindow, endedInLastWindow) : 0;
    }

    private void slide(long nowNanos) {
        long ageNanos = nowNanos - windowBeganNanos;
        if (ageNanos >= WINDOW_NANOS) {
            endedInLastWindow = ageNanos < 2 * WINDOW_NANOS ? endedInWindow : 0;
            endedInWindow = 0;
            windowBeganNanos = nowNanos;
        }
    }

    /** A committed timer that this instance should wake up for. */
    record Due(String name, boolean retry, Instant at) {}
}
