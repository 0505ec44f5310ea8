package dev.timerwheel.internal.timer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.OrderedTimer;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A task of an {@link ExecutorView}, and its future. It is in the view's {@link TaskQueue} for as long as it may still run or is
 * running, cancelled or not: that is what termination waits for.
 */
class ViewTask<V extends @Nullable Object> extends FutureTask<V> implements RunnableScheduledFuture<V> {

    // Guarded by the view's lock. The first three are its place in the queue.
    @Nullable
    TaskList list;

    @Nullable
    ViewTask<?> previous;

    @Nullable
    ViewTask<?> next;

    private @Nullable Thread worker;

    private final ExecutorView view;
    private final Alarm alarm;
    private final long periodNanos; // 0 for a task that runs once
    private final boolean fixedRate;

    private volatile long dueNanos; // written under the view's lock

    ViewTask(ExecutorView view, Callable<V> work, long periodNanos, boolean fixedRate) {
        super(work);
        this.view = view;
        this.periodNanos = periodNanos;
        this.fixedRate = fixedRate;
        this.alarm = new Alarm();
    }

    final ViewTask<V> start(long delayNanos) {
        view.lock.lock();
        try {
            if (view.isShutdown()) {
                throw new RejectedExecutionException("This executor has been shut down, or its timer wheel closed");
            }
            // Under the lock, so that no task is given an earlier time than one that has already been handed over.
            long nowNanos = view.nowNanos();
            dueNanos = Nanos.add(nowNanos, delayNanos);
            view.queue.add(this);
            try {
                alarm.start(nowNanos, delayNanos);
            } catch (RuntimeException | Error e) {
                view.queue.remove(this);
                throw e;
            }
        } finally {
            view.lock.unlock();
        }
        return this;
    }

    final long dueNanos() {
        return dueNanos;
    }

    @Override
    public final boolean isPeriodic() {
        return periodNanos != 0;
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        return unit.convert(dueNanos - view.nowNanos(), NANOSECONDS);
    }

    @Override
    public final int compareTo(Delayed other) {
        // Two readings of the clock would make tasks that are due together each earlier than the other.
        return other instanceof ViewTask<?> task && task.view.sharesWheelWith(view)
                ? Long.compare(dueNanos, task.dueNanos)
                : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }

    @Override
    public final boolean cancel(boolean mayInterruptIfRunning) {
        boolean cancelled = super.cancel(mayInterruptIfRunning);
        if (cancelled) {
            withdraw();
        }
        return cancelled;
    }

    /** Runs the work once. As in the JDK, a task that {@code shutdownNow} has returned is cancelled instead. */
    @Override
    public final void run() {
        if (view.isStopped()) {
            cancel(false);
        } else {
            runOnce();
        }
    }

    /** Called when the wheel has closed, or the executor has refused the task. */
    void drop(Throwable cause) {
        if (cause instanceof CancellationException) {
            cancel(false);
        } else {
            setException(cause);
            withdraw();
        }
    }

    /** Takes the task off the wheel and the queue if it is waiting, and returns whether it was. */
    final boolean withdraw() {
        return leave(false);
    }

    final void cancelIfWaiting() {
        leave(true);
    }

    final void interruptIfRunning() {
        view.lock.lock();
        try {
            if (worker != null) {
                worker.interrupt();
            }
        } finally {
            view.lock.unlock();
        }
    }

    private boolean leave(boolean cancel) {
        view.lock.lock();
        try {
            if (worker != null || !view.queue.contains(this)) {
                return false;
            }
            if (cancel) {
                // Before it leaves the queue, so that whoever sees termination finds the future done.
                super.cancel(false);
            }
            alarm.stop();
            view.queue.remove(this);
        } finally {
            view.lock.unlock();
        }
        view.noteTaskGone();
        return true;
    }

    private void runOnce() {
        if (isPeriodic()) {
            runAndReset();
        } else {
            super.run();
        }
    }

    private boolean begin() {
        view.lock.lock();
        try {
            worker = view.queue.contains(this) ? Thread.currentThread() : null;
            return worker != null;
        } finally {
            view.lock.unlock();
        }
    }

    private void end() {
        view.lock.lock();
        try {
            worker = null;
            view.queue.remove(this);
            if (isPeriodic() && !isDone() && repeat()) {
                return;
            }
        } finally {
            view.lock.unlock();
        }
        view.noteTaskGone();
    }

    /** Queues the next run, or else completes the future and returns false. */
    private boolean repeat() {
        try {
            if (!view.isShutdown() && alarm.repeat()) {
                view.queue.add(this);
                return true;
            }
            super.cancel(false);
        } catch (OutOfMemoryError e) {
            alarm.stop();
            setException(e);
        }
        return false;
    }

    private final class Alarm extends OrderedTimer {

        Alarm() {
            super(view.lane);
        }

        void start(long nowNanos, long delayNanos) {
            arm(nowNanos, delayNanos);
        }

        boolean repeat() {
            long nowNanos = nowNanos();
            long nextNanos = Nanos.add(fixedRate ? dueNanos : nowNanos, periodNanos);
            dueNanos = nextNanos;
            return rearm(nowNanos, nextNanos - nowNanos);
        }

        void stop() {
            disarm();
        }

        @Override
        protected @Nullable OrderedTimer takeFirst() {
            view.lock.lock();
            try {
                // A periodic task that went ahead of another may already be waiting for its next run.
                boolean due = view.queue.isWaiting(ViewTask.this) && dueNanos <= nowNanos();
                return due ? view.queue.takeFirst().alarm : null;
            } finally {
                view.lock.unlock();
            }
        }

        @Override
        public void run() {
            boolean interruptedBefore = Thread.currentThread().isInterrupted();
            if (begin()) {
                try {
                    runOnce();
                } finally {
                    end();
                    // Neither cancel nor shutdownNow can reach this thread any more, and not every executor clears it.
                    if (!interruptedBefore) {
                        Thread.interrupted();
                    }
                }
            }
        }

        @Override
        public void fail(Throwable cause) {
            drop(cause);
        }
    }
}
