package dev.timerwheel.internal.timer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The tasks of an {@link ExecutorView} that wait or run. Those that wait are taken by due time, and equal ones in the
 * order in which they were added. Not thread-safe.
 */
final class TaskQueue {

    // Most tasks are timeouts that get cancelled, and sorting those would cost more than all the rest of scheduling.
    // So a task waits unsorted among those of its millisecond. When that has come, the list is halved by due time until
    // its first part is in order. A sort would need memory for each task, which a heap that they have filled cannot
    // give.
    private final TreeMap<Long, TaskList> byStart = new TreeMap<>();

    private final TaskList taken = new TaskList(0);

    /** Adds a task that is not in the queue. Its due time must not change while it waits. */
    void add(ViewTask<?> task) {
        long millisecondNanos = MILLISECONDS.toNanos(NANOSECONDS.toMillis(task.dueNanos()));
        Map.Entry<Long, TaskList> floor = byStart.floorEntry(task.dueNanos());
        (floor != null && floor.getKey() >= millisecondNanos ? floor.getValue() : addList(millisecondNanos)).add(task);
    }

    boolean contains(ViewTask<?> task) {
        return task.list != null;
    }

    boolean isWaiting(ViewTask<?> task) {
        return contains(task) && task.list != taken;
    }

    /** Takes the first of the waiting tasks, of which there must be one. It stays in the queue until it is removed. */
    ViewTask<?> takeFirst() {
        TaskList earliest = byStart.firstEntry().getValue();
        while (!earliest.isSorted()) {
            earliest.splitInto(addList(earliest.middleNanos()));
        }
        ViewTask<?> first = earliest.first();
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
            byStart.remove(list.fromNanos);
        }
        list.remove(task);
    }

    boolean isEmpty() {
        return taken.isEmpty() && byStart.isEmpty();
    }

    List<ViewTask<?>> snapshot() {
        List<ViewTask<?>> tasks = new ArrayList<>();
        taken.copyTo(tasks);
        byStart.values().forEach(list -> list.copyTo(tasks));
        return tasks;
    }

    private TaskList addList(long fromNanos) {
        TaskList list = new TaskList(fromNanos);
        byStart.put(list.fromNanos, list);
        return list;
    }
}
