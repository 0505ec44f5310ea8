package dev.timerwheel.internal.timer;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tasks of a {@link TaskQueue}. The links are in the tasks, so that joining and leaving search nothing, and sorting needs
 * no memory when tasks have filled the heap. A task is in at most one list. Not thread-safe.
 */
final class TaskList {

    private @Nullable ViewTask<?> first;
    private @Nullable ViewTask<?> last;
    private boolean sorted = true;

    boolean isEmpty() {
        return first == null;
    }

    /** Returns the task that is due first, and of equal ones the oldest. The list must not be empty. */
    ViewTask<?> earliest() {
        if (!sorted) {
            sort();
        }
        return Objects.requireNonNull(first);
    }

    void add(ViewTask<?> task) {
        task.list = this;
        task.previous = last;
        task.next = null;
        if (last == null) {
            first = task;
        } else {
            last.next = task;
            sorted &= last.dueNanos() <= task.dueNanos();
        }
        last = task;
    }

    void remove(ViewTask<?> task) {
        ViewTask<?> before = task.previous;
        ViewTask<?> after = task.next;
        if (before == null) {
            first = after;
        } else {
            before.next = after;
        }
        if (after == null) {
            last = before;
        } else {
            after.previous = before;
        }
        task.list = null;
        task.previous = null;
        task.next = null;
    }

    void copyTo(List<ViewTask<?>> tasks) {
        for (ViewTask<?> task = first; task != null; task = task.next) {
            tasks.add(task);
        }
    }

    /** A merge sort: each pass merges neighbouring stretches that are in order, until only one is left. */
    private void sort() {
        while (!sorted) {
            ViewTask<?> rest = first;
            first = null;
            last = null;
            sorted = true;
            while (rest != null) {
                ViewTask<?> second = cutAfterStretch(rest);
                ViewTask<?> third = second == null ? null : cutAfterStretch(second);
                addMerged(rest, second);
                rest = third;
            }
        }
    }

    /** Ends the chain at the first task that is out of order, and returns that task. */
    private static @Nullable ViewTask<?> cutAfterStretch(ViewTask<?> start) {
        ViewTask<?> end = start;
        while (end.next != null && end.dueNanos() <= end.next.dueNanos()) {
            end = end.next;
        }
        ViewTask<?> rest = end.next;
        end.next = null;
        return rest;
    }

    private void addMerged(@Nullable ViewTask<?> older, @Nullable ViewTask<?> newer) {
        while (true) {
            ViewTask<?> task;
            if (older != null && (newer == null || older.dueNanos() <= newer.dueNanos())) {
                task = older;
                older = task.next;
            } else if (newer != null) {
                task = newer;
                newer = task.next;
            } else {
                return;
            }
            add(task);
        }
    }
}
