package dev.timerwheel.internal.durable;

import java.time.Duration;

/**
 * Decides how many timers to claim. A claimed timer can no longer be cancelled or go to another instance, so the rule is
 * one for each free thread. In a backlog of quick methods that would make claims the main cost, so as many more are
 * claimed as have just ended within 50 ms. Thread-safe.
 */
final class Intake {

    static final int MOST_PER_THREAD = 20;

    private static final long WINDOW_NANOS = Duration.ofMillis(50).toNanos();

    private final int threads;
    private final int mostAhead;

    // All guarded by this.
    private int held;
    private boolean backlog;
    private long windowBeganNanos;
    private int endedInWindow;
    private int endedInLastWindow;

    Intake(int threads, boolean mayClaimAhead) {
        this.threads = threads;
        this.mostAhead = mayClaimAhead ? threads * (MOST_PER_THREAD - 1) : 0;
    }

    /** Returns how many timers to claim now. If none, {@link #ended} will say when to try again. */
    synchronized int ask(long nowNanos) {
        int room = room(nowNanos);
        if (room == 0 && !backlog) {
            forgetPace(nowNanos);
            backlog = true;
        }
        return room;
    }

    synchronized void claimed(int asked, int got, long nowNanos) {
        held += got;
        if (!backlog) {
            forgetPace(nowNanos);
        }
        backlog = got == asked;
    }

    /** Notes the end of a run, and returns whether to claim again. */
    synchronized boolean ended(long nowNanos) {
        held--;
        slide(nowNanos);
        endedInWindow++;
        return backlog && room(nowNanos) > 0;
    }

    /** Returns whether more may be due than has been claimed. */
    synchronized boolean hasBacklog() {
        return backlog;
    }

    private int room(long nowNanos) {
        slide(nowNanos);
        int ahead = backlog ? Math.min(mostAhead, Math.max(endedInWindow, endedInLastWindow)) : 0;
        // Few large claims cost less than many small ones, so wait until most of the queue has gone.
        return held < threads + ahead / 4 ? threads + ahead - held : 0;
    }

    /** Earlier runs say little about the methods of a new backlog. */
    private void forgetPace(long nowNanos) {
        windowBeganNanos = nowNanos;
        endedInWindow = 0;
        endedInLastWindow = 0;
    }

    private void slide(long nowNanos) {
        long ageNanos = nowNanos - windowBeganNanos;
        if (ageNanos >= WINDOW_NANOS) {
            endedInLastWindow = ageNanos < 2 * WINDOW_NANOS ? endedInWindow : 0;
            endedInWindow = 0;
            windowBeganNanos = nowNanos;
        }
    }
}
