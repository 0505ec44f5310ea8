package dev.timerwheel.internal.timer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.internal.loop.Engine;
import dev.timerwheel.internal.loop.Lane;
import dev.timerwheel.internal.loop.Log;
import dev.timerwheel.internal.loop.Route;
import dev.timerwheel.internal.loop.Waiter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The wheel as a {@link ScheduledExecutorService}, with the default policies of the JDK's own. */
public final class ExecutorView extends AbstractExecutorService implements ScheduledExecutorService {

    /*
     * A task joins the queue only if it finds shutdownRequested unset under the lock, and shutting down sets the flag
     * before it reads the queue. So it misses no task, and from then on the queue only shrinks.
     */

    final ReentrantLock lock = new ReentrantLock();
    final TaskQueue queue = new TaskQueue(); // guarded by the lock

    /** The same for every task, whichever thread submits it: two loops could not hand tasks over in one order. */
    final Lane lane;

    private final Engine engine;
    private final CountDownLatch terminated = new CountDownLatch(1);

    private volatile boolean shutdownRequested;
    private volatile boolean stopped;

    public ExecutorView(Route route) {
        this.lane = route.lane();
        this.engine = route.engine();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable command, long delay, TimeUnit unit) {
        return schedule(Executors.callable(Objects.requireNonNull(command, "command")), delay, unit);
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> callable, long delay, TimeUnit unit) {
        return new ViewTask<>(this, Objects.requireNonNull(callable, "callable"), 0, false).start(nanos(delay, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable command, long initialDelay, long period, TimeUnit unit) {
        return repeat(command, nanos(initialDelay, unit), positiveNanos(period, unit, "period"), true);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable command, long initialDelay, long delay, TimeUnit unit) {
        return repeat(command, nanos(initialDelay, unit), positiveNanos(delay, unit, "delay"), false);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // a Command logs its own failure
    public void execute(Runnable command) {
        new Command(this, Objects.requireNonNull(command, "command")).start(0);
    }

    @Override
    public Future<?> submit(Runnable task) {
        return schedule(task, 0, NANOSECONDS);
    }

    @Override
    public <T> Future<T> submit(Runnable task, T result) {
        return schedule(Executors.callable(Objects.requireNonNull(task, "task"), result), 0, NANOSECONDS);
    }

    @Override
    public <T> Future<T> submit(Callable<T> task) {
        return schedule(task, 0, NANOSECONDS);
    }

    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks) throws InterruptedException, ExecutionException {
        try {
            return invokeAny(tasks, Long.MAX_VALUE, NANOSECONDS);
        } catch (TimeoutException afterCenturies) {
            throw new ExecutionException(afterCenturies);
        }
    }

    // The inherited one hides each task in a wrapper, and would wait for ever for one that the wheel has dropped.
    @Override
    public <T> T invokeAny(Collection<? extends Callable<T>> tasks, long timeout, TimeUnit unit)
            throws InterruptedException, ExecutionException, TimeoutException {
        long timeoutNanos = nanos(timeout, unit);
        long startNanos = System.nanoTime();
        BlockingQueue<Future<T>> ended = new LinkedBlockingQueue<>();
        List<Invocation<T>> invocations = new ArrayList<>();
        for (Callable<T> task : tasks) {
            invocations.add(new Invocation<>(task) {
                @Override
                protected void done() {
                    ended.add(this);
                }
            });
        }
        if (invocations.isEmpty()) {
            throw new IllegalArgumentException("tasks must not be empty");
        }
        try {
            invocations.forEach(this::execute);
            Throwable failure = null;
            for (int i = 0; i < invocations.size(); i++) {
                Future<T> next = ended.poll(timeoutNanos - (System.nanoTime() - startNanos), NANOSECONDS);
                if (next == null) {
                    throw new TimeoutException("No task succeeded within " + timeout + " " + unit);
                }
                try {
                    return next.get();
                } catch (ExecutionException e) {
                    failure = e.getCause();
                } catch (CancellationException e) {
                    failure = e;
                }
            }
            throw new ExecutionException(failure);
        } finally {
            invocations.forEach(invocation -> invocation.cancel(true));
        }
    }

    @Override
    public void shutdown() {
        shutdownRequested = true;
        for (ViewTask<?> task : tasks()) {
            // One that is running cancels itself when that run ends.
            if (task.isPeriodic()) {
                task.cancelIfWaiting();
            }
        }
        noteTaskGone();
    }

    @Override
    public List<Runnable> shutdownNow() {
        shutdownRequested = true;
        stopped = true;
        // Interrupts come last, or a thread that one has freed could begin a task that is yet to be withdrawn.
        List<ViewTask<?>> tasks = tasks();
        List<Runnable> waiting = new ArrayList<>();
        for (ViewTask<?> task : tasks) {
            if (task.withdraw()) {
                waiting.add(task);
            }
        }
        tasks.forEach(ViewTask::interruptIfRunning);
        noteTaskGone();
        return waiting;
    }

    @Override
    public boolean isShutdown() {
        return shutdownRequested || engine.isClosed();
    }

    @Override
    public boolean isTerminated() {
        if (!isShutdown()) {
            return false;
        }
        lock.lock();
        try {
            return queue.isEmpty();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        // A view without tasks would not hear of the wheel closing.
        Runnable listener = this::noteTaskGone;
        engine.addCloseListener(listener);
        try {
            return isTerminated() || terminated.await(timeout, unit) || isTerminated();
        } finally {
            engine.removeCloseListener(listener);
        }
    }

    @Override
    protected <T> RunnableFuture<T> newTaskFor(Callable<T> callable) {
        return new Invocation<>(callable);
    }

    long nowNanos() {
        return engine.nowNanos();
    }

    boolean sharesWheelWith(ExecutorView other) {
        return engine == other.engine;
    }

    boolean isStopped() {
        return stopped;
    }

    void noteTaskGone() {
        if (isTerminated()) {
            terminated.countDown();
        }
    }

    private ScheduledFuture<?> repeat(Runnable command, long delayNanos, long periodNanos, boolean fixedRate) {
        Callable<Object> work = Executors.callable(Objects.requireNonNull(command, "command"));
        return new ViewTask<>(this, work, periodNanos, fixedRate).start(delayNanos);
    }

    private List<ViewTask<?>> tasks() {
        lock.lock();
        try {
            return queue.snapshot();
        } finally {
            lock.unlock();
        }
    }

    private static long nanos(long amount, TimeUnit unit) {
        return Math.max(0, Objects.requireNonNull(unit, "unit").toNanos(amount));
    }

    private static long positiveNanos(long amount, TimeUnit unit, String argument) {
        if (amount <= 0) {
            throw new IllegalArgumentException(argument + " must be positive, but is " + amount);
        }
        return unit.toNanos(amount);
    }

    /** A task of {@link #execute}. Nobody holds its future, so it logs a failure, and tells the command if it is dropped. */
    private static final class Command extends ViewTask<Object> {

        private final Runnable command;

        Command(ExecutorView view, Runnable command) {
            super(view, Executors.callable(command), 0, false);
            this.command = command;
        }

        @Override
        protected void setException(Throwable failure) {
            super.setException(failure);
            Log.error("A task given to execute() threw", failure);
        }

        @Override
        void drop(Throwable cause) {
            cancel(false);
            if (command instanceof Waiter waiter) {
                waiter.fail(cause);
            } else if (command instanceof Future<?> future) {
                future.cancel(false);
            }
        }
    }

    /** One of the tasks of {@code invokeAll} or {@code invokeAny}. */
    private static class Invocation<T extends @Nullable Object> extends FutureTask<T> implements Waiter {

        Invocation(Callable<T> task) {
            super(task);
        }

        @Override
        public void fail(Throwable cause) {
            if (cause instanceof CancellationException) {
                cancel(false);
            } else {
                setException(cause);
            }
        }
    }
}
