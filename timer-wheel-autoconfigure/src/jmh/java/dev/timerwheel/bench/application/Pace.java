package dev.timerwheel.bench.application;

import java.util.concurrent.locks.LockSupport;

/** Keeps to a timetable, whatever became of the work that is already under way. */
final class Pace {

    private Pace() {}

    static void until(long dueNanos) {
        for (long left = dueNanos - System.nanoTime(); left > 0; left = dueNanos - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
