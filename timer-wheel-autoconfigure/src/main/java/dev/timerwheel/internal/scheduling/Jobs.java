package dev.timerwheel.internal.scheduling;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** A scheduler's jobs, and the gate that they pass before each run. Thread-safe. */
final class Jobs {

    // All guarded by this object's monitor.
    private final Set<Job> live = new HashSet<>();
    private final Set<Job> held = new LinkedHashSet<>();
    private final Set<Thread> running = new HashSet<>();
    private final List<Runnable> whenIdle = new ArrayList<>();
    private int concurrency = Integer.MAX_VALUE;
    private boolean paused;
    private boolean closed;

    synchronized void checkOpen() {
        if (closed) {
            throw new RejectedExecutionException("The scheduler has been shut down");
        }
    }

    synchronized void limit(int concurrency) {
        this.concurrency = concurrency;
    }

    synchronized void add(Job job) {
        live.add(job);
    }

    synchronized void remove(Job job) {
        live.remove(job);
        held.remove(job);
    }

    /** Returns whether the job may run on this thread now. If not, it is held for {@link #next} or {@link #resume}. */
    synchronized boolean enter(Job job) {
        boolean admitted = !paused && running.size() < concurrency;
        if (admitted) {
            running.add(Thread.currentThread());
        } else if (live.contains(job)) {
            held.add(job);
            job.hold();
        }
        return admitted;
    }

    /**
     * Returns the job that has waited longest for a turn, which this thread then runs, or else ends this thread's run.
     * So no thread is blocked by the concurrency limit, and a job that is always due starves no other.
     */
    @Nullable
    Job next() {
        synchronized (this) {
            if (!paused && !held.isEmpty()) {
                Job job = held.iterator().next();
                held.remove(job);
                return job;
            }
            running.remove(Thread.currentThread());
        }
        leave();
        return null;
    }

    /** Ends this thread's run. */
    void leave() {
        List<Runnable> callbacks;
        synchronized (this) {
            running.remove(Thread.currentThread());
            if (!running.isEmpty()) {
                return;
            }
            callbacks = List.copyOf(whenIdle);
            whenIdle.clear();
        }
        callbacks.forEach(Runnable::run);
    }

    /** Lets no more runs begin, and calls back when those under way have ended. */
    void pause(Runnable callback) {
        synchronized (this) {
            paused = true;
            whenIdle.add(callback);
        }
        // This also keeps a job that closes its own context from waiting for itself.
        leave();
    }

    void resume() {
        List<Job> due;
        synchronized (this) {
            paused = closed;
            due = List.copyOf(held);
            held.clear();
        }
        due.forEach(Job::arm);
    }

    synchronized boolean isPaused() {
        return paused;
    }

    /** Cancels every job for good, and interrupts those that are running. */
    void close() {
        List<Job> left;
        synchronized (this) {
            closed = true;
            paused = true;
            left = List.copyOf(live);
        }
        left.forEach(job -> job.cancel(true));
    }
}
