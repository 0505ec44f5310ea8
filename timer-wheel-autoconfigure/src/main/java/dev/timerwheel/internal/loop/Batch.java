package dev.timerwheel.internal.loop;

import dev.timerwheel.internal.wheel.Node;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The timers that fired in one turn: filled under the context's lock, handed to their executors outside it. Used by
 * one thread.
 */
final class Batch implements ObjLongConsumer<Node> {

    /** The most nodes that a turn expires or moves in each wheel, which bounds how long it holds the lock. */
    static final int BUDGET = 128;

    private final Callbacks callbacks;

    // The task is copied out because cancelling a timer that has fired clears its own field.
    // Storing it in a Runnable[] would check its class, and so wait for it to come from memory, under the lock.
    private final @Nullable Object[] tasks = new Object[2 * BUDGET];
    private final @Nullable Executor[] executors = new Executor[2 * BUDGET];
    private final long[] dueTicks = new long[2 * BUDGET];
    private int size;
    private int next;

    /** Taken out of its group's order, and not yet handed over. */
    private @Nullable OrderedTimer taken;

    Batch(Callbacks callbacks) {
        this.callbacks = callbacks;
    }

    @Override
    public void accept(Node node, long dueTick) {
        Timer timer = (Timer) node;
        tasks[size] = timer.task;
        executors[size] = timer.lane.executor;
        dueTicks[size++] = dueTick;
    }

    int size() {
        return size;
    }

    /** Returns whether handing over runs code that is not the engine's, and so may block. */
    boolean mayBlock() {
        for (int i = next; i < size; i++) {
            if (!(executors[i] instanceof ElasticPool)) {
                return true;
            }
        }
        return false;
    }

    /** Hands over every callback, in order. If memory runs out, another call goes on where this one stopped. */
    void dispatch() {
        for (int i = next; i < size; i++) {
            // The cast reads the task, so the processor fetches them all at once rather than waiting for each as it
            // runs. Without this, firing a crowd of timers costs half as much again.
            task(i);
        }
        while (next < size) {
            Executor executor = Objects.requireNonNull(executors[next]);
            int end = next + 1;
            if (tasks[next] instanceof OrderedTimer fired) {
                submitUpTo(fired, executor, dueTicks[next]);
            } else if (executor instanceof ElasticPool pool) {
                while (end < size && executors[end] == pool && !(tasks[end] instanceof OrderedTimer)) {
                    end++;
                }
                List<Callbacks.Firing> firings = new ArrayList<>(end - next);
                for (int i = next; i < end; i++) {
                    firings.add(callbacks.firing(task(i), dueTicks[i]));
                }
                callbacks.submitAll(pool, firings);
            } else {
                submit(executor, task(next), dueTicks[next]);
            }
            for (; next < end; next++) {
                tasks[next] = null;
                executors[next] = null;
            }
        }
        size = 0;
        next = 0;
    }

    /** Hands over the timers of a group that come before one that has fired, and then that one. */
    private void submitUpTo(OrderedTimer fired, Executor executor, long dueTick) {
        OrderedTimer first;
        do {
            first = taken != null ? taken : fired.takeFirst();
            if (first == null) {
                // It has been cancelled, or went ahead of another.
                callbacks.started.incrementAndGet();
                return;
            }
            if (taken == null) {
                first.claim();
                if (first != fired) {
                    // One more callback waits than the context has counted.
                    callbacks.started.decrementAndGet();
                }
            }
            taken = first;
            submit(executor, first, dueTick);
            taken = null;
        } while (first != fired);
    }

    private void submit(Executor executor, Runnable task, long dueTick) {
        if (executor instanceof ElasticPool pool) {
            callbacks.submitAll(pool, List.of(callbacks.firing(task, dueTick)));
        } else {
            callbacks.submit(executor, task, dueTick);
            // A callback that ran on this thread may have interrupted it.
            Thread.interrupted();
        }
    }

    private Runnable task(int index) {
        return (Runnable) Objects.requireNonNull(tasks[index]);
    }
}
