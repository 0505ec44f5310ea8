package dev.timerwheel.internal.timer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

/**
 * The tasks of an {@link ExecutorView} that wait or run. Those that wait are taken by due time, and equal ones in the
 * order in which they were added. Not thread-safe.
 */
final class TaskQueue {

    // Most tasks are timeouts that get cancelled, and sorting those would cost more than all the rest of scheduling.
    // So a task waits unsorted among those of its millisecond, which are sorted only when that millisecond has come.
    private final TreeMap<Long, TaskList> byMillisecond = new TreeMap<>();

    private final TaskList taken = new TaskList();

    /** Adds a task that is not in the queue. Its due time must not change while it waits. */
    void add(ViewTask<?> task) {
        byMillisecond
                .computeIfAbsent(millisecondOf(task), absent -> new TaskList())
                .add(task);
    }

    boolean contains(ViewTask<?> task) {
        return task.list != null;
    }

    boolean isWaiting(ViewTask<?> task) {
        return contains(task) && task.list != taken;
    }

    /** Takes the first of the waiting tasks, of which there must be one. It stays in the queue until it is removed. */
    ViewTask<?> takeFirst() {
        ViewTask<?> first = byMillisecond.firstEntry().getValue().earliest();
        remove(first);
        taken.add(first);
        return first;
    }

    /** Does nothing if the task is not in the queue. */
    void remove(ViewTask<?> task) {
        TaskList list = task.list;
        if (list == null) {
            return;
        }
        if (list != taken && task.previous == null && task.next == null) {
            byMillisecond.remove(millisecondOf(task));
        }
        list.remove(task);
    }

    boolean isEmpty() {
        return taken.isEmpty() && byMillisecond.isEmpty();
    }

    List<ViewTask<?>> snapshot() {
        List<ViewTask<?>> tasks = new ArrayList<>();
        taken.copyTo(tasks);
        byMillisecond.values().forEach(list -> list.copyTo(tasks));
        return tasks;
    }

    private static long millisecondOf(ViewTask<?> task) {
        return NANOSECONDS.toMillis(task.dueNanos());
    }
}
