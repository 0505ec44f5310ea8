package dev.timerwheel.internal.loop;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** Takes a context's fired timers to their executors, contains what goes wrong there, and counts. Thread-safe. */
final class Callbacks {

    /** The due tick of a timer that was fired by hand, and so cannot be late. */
    static final long NO_DEADLINE = -1;

    /** Callbacks that no longer wait: begun, or refused by their executor. */
    final AtomicLong started = new AtomicLong();

    final AtomicLong failures = new AtomicLong();
    final AtomicLong wakeUps = new AtomicLong();

    private final Engine engine;

    Callbacks(Engine engine) {
        this.engine = engine;
    }

    Firing firing(Runnable task, long dueTick) {
        return new Firing(task, dueTick);
    }

    void submit(Executor executor, Runnable task, long dueTick) {
        Firing firing = new Firing(task, dueTick);
        try {
            try {
                execute(executor, firing);
            } catch (OutOfMemoryError e) {
                // Once only: the executor may be short of threads instead, and must not hold up the loop for that.
                HeapReserve.release();
                execute(executor, firing);
            }
        } catch (Throwable e) {
            refused(task, e);
        }
    }

    void submitAll(ElasticPool pool, List<Firing> firings) {
        try {
            pool.executeAll(firings);
        } catch (RejectedExecutionException e) {
            firings.forEach(firing -> firing.fail(e));
        }
    }

    private static void execute(Executor executor, Firing firing) {
        if (executor instanceof ElasticPool pool) {
            pool.executeAll(List.of(firing));
        } else {
            executor.execute(firing);
        }
    }

    private void refused(Runnable task, Throwable cause) {
        started.incrementAndGet();
        failures.incrementAndGet();
        Log.error("An executor refused a timer's callback, which will not run", cause);
        if (task instanceof Waiter waiter) {
            // Failing a future runs its dependents, which must not hold up the loop.
            engine.runUrgently(() -> Engine.tell(waiter, cause));
        }
    }

    /**
     * One run of a timer's task. It never throws. The flag says that it has begun: an executor that ran out of memory
     * may have queued it all the same, and then has it twice.
     */
    @SuppressWarnings("serial") // extends the flag only to save an object for each callback
    final class Firing extends AtomicBoolean implements Waiter {

        private final Runnable task;
        private final long dueTick;

        private Firing(Runnable task, long dueTick) {
            this.task = task;
            this.dueTick = dueTick;
        }

        @Override
        public void run() {
            if (getAndSet(true)) {
                return;
            }
            started.incrementAndGet();
            try {
                LongConsumer lateness = engine.lateness;
                if (lateness != null && dueTick != NO_DEADLINE) {
                    lateness.accept(engine.nowNanos() - Nanos.ofTick(dueTick));
                }
            } catch (Throwable e) {
                Log.error("Recording a timer's lateness failed", e);
            }
            try {
                task.run();
            } catch (Throwable e) {
                failures.incrementAndGet();
                Log.error("A timer's callback threw", e);
            }
        }

        @Override
        public void fail(Throwable cause) {
            if (engine.isClosed()) {
                started.incrementAndGet();
                if (task instanceof Waiter waiter) {
                    Engine.tell(waiter, Engine.closedException());
                }
            } else {
                refused(task, cause);
            }
        }
    }
}
