package dev.timerwheel.internal.timer;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tasks of a {@link TaskQueue}. The links are in the tasks, so that joining and leaving search nothing. A task is in at
 * most one list. Not thread-safe.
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

    /** The sort is stable. If memory runs out, that is before any link has changed, and the loop tries again. */
    private void sort() {
        List<ViewTask<?>> tasks = new ArrayList<>();
        copyTo(tasks);
        tasks.sort(Comparator.comparingLong(ViewTask::dueNanos));
        first = null;
        last = null;
        sorted = true;
        for (int i = 0; i < tasks.size(); i++) {
            add(tasks.get(i));
        }
    }
}
