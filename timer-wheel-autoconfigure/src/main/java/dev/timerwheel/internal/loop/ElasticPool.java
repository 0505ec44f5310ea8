package dev.timerwheel.internal.loop;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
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
     *
     * The queue also stands still when the threads are only waiting for a processor, and more of them would make that
     * worse. A thread's state does not tell: one that reads a socket is RUNNABLE too. So a pool that has a few threads
     * grows further only on two more signs. Every thread is inside a task, since between tasks nothing blocks for long.
     * And the pool's patience has run out, which each task that ends adds to and time uses up: threads that are short of
     * processors end many tasks whenever they get one, and blocked threads end none.
     *
     * The threads use a monitor and park, because a Lock and its Conditions allocate, and would fail on a full heap.
     */

    private static final long WATCH_NANOS = 250_000;

    /** Fewer tasks than this in one watch means that the threads are blocked, or too few. */
    private static final int BRISK = 8;

    /** A pool grows to this many threads at the first sign of need. */
    private static final int FEW = 8;

    private static final long PATIENCE_PER_TASK_NANOS = WATCH_NANOS / BRISK;

    /** A few time slices of the operating system. */
    private static final long MOST_PATIENCE_NANOS = 20_000_000;

    private final Threads threads;
    private final ThreadFactory factory;
    private final int maxThreads;
    private final long keepAliveNanos;
    private final LongSupplier nanoTime;

    private final AtomicInteger insideTasks = new AtomicInteger();

    // All guarded by the lock.
    private final Object lock = new Object();
    private final ArrayDeque<Runnable> queue = new ArrayDeque<>();
    private final ArrayList<Worker> idle = new ArrayList<>(FEW); // the last is used first, so that the rest expire
    private @Nullable Worker scout;
    private int size;
    private long taken;
    private boolean unattended; // the head of the queue arrived when the queue was empty
    private boolean stalled; // a watch found the queue slow, and no task has ended since
    private long patienceNanos;
    private long patienceAsOfNanos;
    private boolean closed;

    ElasticPool(Threads threads, ThreadFactory factory, int maxThreads, long keepAliveNanos, LongSupplier nanoTime) {
        this.threads = threads;
        this.factory = factory;
        this.maxThreads = maxThreads;
        this.keepAliveNanos = keepAliveNanos;
        this.nanoTime = nanoTime;
        this.patienceAsOfNanos = nanoTime.getAsLong();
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
        Worker toWake = null;
        synchronized (lock) {
            if (closed && !evenIfClosed) {
                throw new RejectedExecutionException("The timer wheel is closed");
            }
            if (scout == null) {
                appointScout();
            } else if (queue.isEmpty()) {
                toWake = scout;
            }
            unattended |= queue.isEmpty();
            queue.addAll(tasks);
        }
        if (toWake != null) {
            toWake.wake();
        }
    }

    /** Takes no new tasks. Those already queued still run, with the interrupt flag set. */
    void close() {
        synchronized (lock) {
            closed = true;
            idle.forEach(Worker::wake);
        }
    }

    /** Removes and returns the tasks that have not begun. */
    List<Runnable> drain() {
        synchronized (lock) {
            List<Runnable> left = List.copyOf(queue);
            queue.clear();
            return left;
        }
    }

    private void appointScout() {
        if (!idle.isEmpty()) {
            Worker rested = idle.remove(idle.size() - 1);
            rested.resting = false;
            scout = rested;
            rested.wake();
        } else if (size < maxThreads) {
            try {
                startScout();
            } catch (RuntimeException | OutOfMemoryError e) {
                // With a thread left the queue still moves, and the next task tries again.
                if (size == 0) {
                    throw e;
                }
            }
        }
    }

    /** Refuses if the system has no thread to give. A full heap stays an error, on which the loop tries again. */
    private void startScout() {
        // Now, so that going to rest allocates nothing.
        idle.ensureCapacity(size + 1);
        Worker fresh = new Worker();
        try {
            threads.start(fresh.thread);
        } catch (RuntimeException | OutOfMemoryError e) {
            throw new RejectedExecutionException("Cannot start a thread", e);
        }
        scout = fresh;
        size++;
    }

    /** Returns whether the scout may leave its post although a new thread may have to be started for it. */
    private boolean mayGrow() {
        long nowNanos = nanoTime.getAsLong();
        patienceNanos = Math.max(0, Math.min(MOST_PATIENCE_NANOS, patienceNanos - (nowNanos - patienceAsOfNanos)));
        patienceAsOfNanos = nowNanos;
        return size <= FEW || !idle.isEmpty() || (patienceNanos == 0 && insideTasks.get() == size - 1);
    }

    private final class Worker implements Runnable {

        final Thread thread = factory.newThread(this);

        // All guarded by the lock.
        boolean resting;
        private long restEndNanos;
        private boolean watching;
        private long takenBeforeWatch;

        void wake() {
            LockSupport.unpark(thread);
        }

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
            insideTasks.incrementAndGet();
            try {
                task.run();
            } catch (Throwable e) {
                Log.error("A task of the timer wheel's pool threw", e);
            }
            insideTasks.decrementAndGet();
            return true;
        }

        /** Returns the next task to run, or null if this thread is to end. */
        private @Nullable Runnable next(boolean afterTask) {
            for (boolean ended = afterTask; ; ended = false) {
                long pauseNanos = 0;
                synchronized (lock) {
                    if (ended) {
                        stalled = false;
                        patienceNanos += PATIENCE_PER_TASK_NANOS;
                    }
                    if (resting) {
                        pauseNanos = restEndNanos - nanoTime.getAsLong();
                        if (closed || pauseNanos <= 0) {
                            idle.remove(this);
                            size--;
                            return null;
                        }
                    } else if (scout == this && keepsWatching()) {
                        pauseNanos = WATCH_NANOS;
                    } else if (queue.isEmpty()) {
                        rest();
                    } else {
                        return take();
                    }
                }
                if (pauseNanos > 0) {
                    // Left by a task, or sent by close(), which this thread learns of from the pool's own state.
                    Thread.interrupted();
                    LockSupport.parkNanos(this, pauseNanos);
                }
            }
        }

        /** Returns true to begin a watch. Otherwise this thread is no longer the scout. */
        private boolean keepsWatching() {
            if (watching && !queue.isEmpty() && !unattended) {
                stalled = taken - takenBeforeWatch < BRISK;
            }
            takenBeforeWatch = taken;
            watching = !queue.isEmpty() && !(mayGrow() && (unattended || stalled));
            if (!watching) {
                scout = null;
            }
            return watching;
        }

        private Runnable take() {
            Runnable task = queue.remove();
            taken++;
            unattended = false;
            if (scout == null && !queue.isEmpty()) {
                appointScout();
            }
            // Under the lock, so that the interrupt of a closing engine, which follows close(), is never cleared.
            if (closed) {
                thread.interrupt();
            } else {
                Thread.interrupted();
            }
            return task;
        }

        private void rest() {
            resting = true;
            restEndNanos = nanoTime.getAsLong() + keepAliveNanos;
            idle.add(this);
        }
    }
}
