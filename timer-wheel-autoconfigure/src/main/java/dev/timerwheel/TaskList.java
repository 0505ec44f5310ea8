package dev.timerwheel;

import dev.timerwheel.internal.loop.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that an {@link ExecutorView} has waiting or running in one wheel context, oldest first. There is one for each
 * context so that scheduling shares no lock between them. The caller holds {@link #lock} unless a method says otherwise.
 */
final class TaskList {

    final ReentrantLock lock = new ReentrantLock();
    final ExecutorView view;
    final Lane lane;

    private @Nullable ViewTask<?> first;
    private @Nullable ViewTask<?> last;

    TaskList(ExecutorView view, Lane lane) {
        this.view = view;
        this.lane = lane;
    }

    void add(ViewTask<?> task) {
        task.previous = last;
        if (last == null) {
            first = task;
        } else {
            last.next = task;
        }
        last = task;
    }

    boolean contains(ViewTask<?> task) {
        return task.previous != null || first == task;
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
        task.previous = null;
        task.next = null;
    }

    /** Takes the lock itself. */
    boolean isEmpty() {
        lock.lock();
        try {
            return first == null;
        } finally {
            lock.unlock();
        }
    }

    /** Takes the lock itself. */
    List<ViewTask<?>> snapshot() {
        List<ViewTask<?>> tasks = new ArrayList<>();
        lock.lock();
        try {
            for (ViewTask<?> task = first; task != null; task = task.next) {
                tasks.add(task);
            }
        } finally {
            lock.unlock();
        }
        return tasks;
    }
}
