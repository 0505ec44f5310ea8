package dev.timerwheel.internal.timer;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tasks of a {@link TaskQueue}. The links are in the tasks, so that joining and leaving search nothing. A task is in at
 * most one list. Not thread-safe.
 */
final class TaskList {

    /** No task of this list is due earlier. Kept boxed, since removing the list must not fail for lack of memory. */
    final Long fromNanos;

    private @Nullable ViewTask<?> first;
    private @Nullable ViewTask<?> last;
    private int inversions; // neighbours of which the first is due later

    TaskList(long fromNanos) {
        this.fromNanos = fromNanos;
    }

    boolean isEmpty() {
        return first == null;
    }

    /** Returns whether the tasks are in the order of their due times. */
    boolean isSorted() {
        return inversions == 0;
    }

    /** The list must not be empty. */
    ViewTask<?> first() {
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
        }
        inversions += inversion(last, task);
        last = task;
    }

    void remove(ViewTask<?> task) {
        ViewTask<?> before = task.previous;
        ViewTask<?> after = task.next;
        inversions += inversion(before, after) - inversion(before, task) - inversion(task, after);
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

    /** Returns the time halfway between the earliest due time and the latest, rounded up. */
    long middleNanos() {
        long earliestNanos = Long.MAX_VALUE;
        long latestNanos = 0;
        for (ViewTask<?> task = first; task != null; task = task.next) {
            earliestNanos = Math.min(earliestNanos, task.dueNanos());
            latestNanos = Math.max(latestNanos, task.dueNanos());
        }
        return latestNanos - (latestNanos - earliestNanos) / 2;
    }

    /** Hands the other list the tasks that are due from its start on. Both keep the order that the tasks had here. */
    void splitInto(TaskList later) {
        ViewTask<?> task = first;
        first = null;
        last = null;
        inversions = 0;
        while (task != null) {
            ViewTask<?> next = task.next;
            (task.dueNanos() < later.fromNanos ? this : later).add(task);
            task = next;
        }
    }

    private static int inversion(@Nullable ViewTask<?> before, @Nullable ViewTask<?> after) {
        return before != null && after != null && before.dueNanos() > after.dueNanos() ? 1 : 0;
    }
}
