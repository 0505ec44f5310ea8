package dev.timerwheel.internal.loop;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A pool that runs quick tasks on as few threads as keep up, adds threads while tasks block, and idles down to none.
 * Thread-safe. The queue is unbounded; the contexts bound what they put in it.
 */
final class ElasticPool implements Executor {

    /*
     * A ThreadPoolExecutor either starts a thread for each task of a burst or queues behind a blocked one. Here,
     * while tasks are queued and the pool is not full, one thread is the "scout", which runs nothing and watches the
     * queue. It takes a task, and appoints the next scout, if the task arrived at an empty queue or the queue is
     * moving slowly. Once that has happened, scouts take tasks without watching first until some task ends, so a
     * burst of blocking tasks gets its threads as fast as they can be started.
     */

    private static final long WATCH_NANOS = 250_000;

    /** Fewer tasks than this in one watch means that the threads are blocked, or too few. */
    private static final int BRISK = 8;

    private final Threads threads;
    private final ThreadFactory factory;
    private final int maxThreads;
    private final long keepAliveNanos;

    // All guarded by the lock.
    private final ReentrantLock lock = new ReentrantLock();
    private final ArrayDeque<Runnable> queue = new ArrayDeque<>();
    private final ArrayDeque<Worker> idle = new ArrayDeque<>(); // most recently used first, so that the rest expire
    private @Nullable Worker scout;
    private int size;
    private long taken;
    private boolean unattended; // the head of the queue arrived when the queue was empty
    private boolean stalled;
    private boolean closed;

    ElasticPool(Threads threads, ThreadFactory factory, int maxThreads, long keepAliveNanos) {
        this.threads = threads;
        this.factory = factory;
        this.maxThreads = maxThreads;
        this.keepAliveNanos = keepAliveNanos;
    }

    @Override
    public void execute(Runnable task) {
        enqueue(List.of(task), false);
    }

    /**
     * Queues all of the tasks or none. They are callbacks of timers that have fired, so a closed pool takes them too.
     *
     * @throws RejectedExecutionException if the pool has no thread and cannot start one
     */
    void executeAll(List<? extends Runnable> tasks) {
        enqueue(tasks, true);
    }

    private void enqueue(List<? extends Runnable> tasks, boolean evenIfClosed) {
        lock.lock();
        try {
            if (closed && !evenIfClosed) {
                throw new RejectedExecutionException("The timer wheel is closed");
            }
            if (scout == null) {
                appointScout();
            }
            if (queue.isEmpty()) {
                unattended = true;
                if (scout != null) {
                    scout.wake.signal();
                }
            }
            queue.addAll(tasks);
        } finally {
            lock.unlock();
        }
    }

    /** Takes no new tasks. Those already queued still run, with the interrupt flag set. */
    void close() {
        lock.lock();
        try {
            closed = true;
            idle.forEach(worker -> worker.wake.signal());
        } finally {
            lock.unlock();
        }
    }

    /** Removes and returns the tasks that have not begun. */
    List<Runnable> drain() {
        lock.lock();
        try {
            List<Runnable> left = List.copyOf(queue);
            queue.clear();
            return left;
        } finally {
            lock.unlock();
        }
    }

    private void appointScout() {
        Worker rested = idle.pollFirst();
        if (rested != null) {
            scout = rested;
            rested.wake.signal();
        } else if (size < maxThreads) {
            try {
                Worker fresh = new Worker();
                threads.start(factory.newThread(fresh));
                scout = fresh;
                size++;
            } catch (RuntimeException | OutOfMemoryError e) {
                // With a thread left the queue still moves, and the next task tries again.
                if (size == 0) {
                    throw new RejectedExecutionException("Cannot start a thread", e);
                }
            }
        }
    }

    private final class Worker implements Runnable {

        final Condition wake = lock.newCondition();

        @Override
        public void run() {
            boolean more = runNext(false);
            while (more) {
                more = runNext(true);
            }
        }

        // A method of its own, so that an idle thread keeps no finished task reachable.
        private boolean runNext(boolean afterTask) {
            Runnable task = next(afterTask);
            if (task == null) {
                return false;
            }
            try {
                task.run();
            } catch (Throwable e) {
                Log.error("A task of " + Thread.currentThread().getName() + " threw", e);
            }
            return true;
        }

        /** Returns the next task to run, or null if this thread is to end. */
        private @Nullable Runnable next(boolean afterTask) {
            lock.lock();
            try {
                if (afterTask) {
                    stalled = false;
                }
                while (true) {
                    if (scout == this) {
                        watch();
                        scout = null;
                    }
                    Runnable task = queue.poll();
                    if (task != null) {
                        begin();
                        return task;
                    }
                    if (!rest()) {
                        size--;
                        return null;
                    }
                }
            } finally {
                lock.unlock();
            }
        }

        private void watch() {
            while (!queue.isEmpty() && !unattended && !stalled) {
                long takenBefore = taken;
                await(WATCH_NANOS);
                stalled = !queue.isEmpty() && !unattended && taken - takenBefore < BRISK;
            }
        }

        private void begin() {
            taken++;
            unattended = false;
            if (scout == null && !queue.isEmpty()) {
                appointScout();
            }
            // Under the lock, so that the interrupt of a closing engine, which follows close(), is never cleared.
            if (closed) {
                Thread.currentThread().interrupt();
            } else {
                Thread.interrupted();
            }
        }

        /** Returns true when appointed scout, and false when no longer needed. */
        private boolean rest() {
            idle.addFirst(this);
            long endNanos = System.nanoTime() + keepAliveNanos;
            while (scout != this) {
                long leftNanos = endNanos - System.nanoTime();
                if (closed || leftNanos <= 0) {
                    idle.removeLastOccurrence(this);
                    return false;
                }
                await(leftNanos);
            }
            return true;
        }

        @SuppressWarnings("WaitNotInLoop") // both callers loop
        private void await(long nanos) {
            try {
                wake.awaitNanos(nanos);
            } catch (InterruptedException ignored) {
                // Left by a task, or sent by close(), which the caller learns of from the pool's own state.
            }
        }
    }
}
