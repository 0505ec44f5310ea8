package dev.timerwheel;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.internal.loop.Nanos;
import dev.timerwheel.internal.loop.Timer;
import dev.timerwheel.internal.loop.Waiter;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A task of an {@link ExecutorView}, and its future. It is in its {@link TaskList} for as long as it may still run or is
 * running, cancelled or not: that is what termination waits for.
 */
class ViewTask<V extends @Nullable Object> extends FutureTask<V> implements RunnableScheduledFuture<V> {

    // Guarded by the list's lock.
    @Nullable
    ViewTask<?> previous;

    @Nullable
    ViewTask<?> next;

    private @Nullable Thread worker;

    private final TaskList list;
    private final Alarm alarm;
    private final long periodNanos; // 0 for a task that runs once
    private final boolean fixedRate;

    private volatile long dueNanos; // written under the list's lock

    ViewTask(TaskList list, Callable<V> work, long periodNanos, boolean fixedRate) {
        super(work);
        this.list = list;
        this.periodNanos = periodNanos;
        this.fixedRate = fixedRate;
        this.alarm = new Alarm();
    }

    final ViewTask<V> start(long delayNanos) {
        long nowNanos = list.view.nowNanos();
        list.lock.lock();
        try {
            if (list.view.isShutdown()) {
                throw new RejectedExecutionException("This executor has been shut down, or its timer wheel closed");
            }
            dueNanos = Nanos.add(nowNanos, delayNanos);
            alarm.start(nowNanos, delayNanos);
            list.add(this);
        } finally {
            list.lock.unlock();
        }
        return this;
    }

    @Override
    public final boolean isPeriodic() {
        return periodNanos != 0;
    }

    @Override
    public final long getDelay(TimeUnit unit) {
        return unit.convert(dueNanos - list.view.nowNanos(), NANOSECONDS);
    }

    @Override
    public final int compareTo(Delayed other) {
        // Two readings of the clock would make tasks that are due together each earlier than the other.
        return other instanceof ViewTask<?> task && task.list.view.sharesWheelWith(list.view)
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
        if (list.view.isStopped()) {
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

    /** Takes the task off the wheel and the list if it is waiting, and returns whether it was. */
    final boolean withdraw() {
        return leave(false);
    }

    final void cancelIfWaiting() {
        leave(true);
    }

    final void interruptIfRunning() {
        list.lock.lock();
        try {
            if (worker != null) {
                worker.interrupt();
            }
        } finally {
            list.lock.unlock();
        }
    }

    private boolean leave(boolean cancel) {
        list.lock.lock();
        try {
            if (worker != null || !list.contains(this)) {
                return false;
            }
            if (cancel) {
                // Before it leaves the list, so that whoever sees termination finds the future done.
                super.cancel(false);
            }
            alarm.stop();
            list.remove(this);
        } finally {
            list.lock.unlock();
        }
        list.view.noteTaskGone();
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
        list.lock.lock();
        try {
            worker = list.contains(this) ? Thread.currentThread() : null;
            return worker != null;
        } finally {
            list.lock.unlock();
        }
    }

    private void end() {
        list.lock.lock();
        try {
            worker = null;
            if (isPeriodic() && !isDone()) {
                if (!list.view.isShutdown() && alarm.repeat()) {
                    return;
                }
                super.cancel(false);
            }
            list.remove(this);
        } finally {
            list.lock.unlock();
        }
        list.view.noteTaskGone();
    }

    private final class Alarm extends Timer implements Waiter {

        Alarm() {
            super(list.lane);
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
