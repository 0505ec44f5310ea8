package dev.timerwheel.internal.call;

import dev.timerwheel.internal.loop.Log;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** One name's share of a pool. Tasks beyond it wait, in order, so that the pool keeps room for others. Thread-safe. */
final class Quota implements Executor {

    private final Executor pool;
    private final int most;

    // Guarded by this object's monitor.
    private final Queue<Runnable> waiting = new ArrayDeque<>(0);
    private int running;

    Quota(Executor pool, int most) {
        this.pool = pool;
        this.most = most;
    }

    /** If the pool is closed, or cannot start a thread, the task runs on this one. */
    @Override
    public void execute(Runnable task) {
        synchronized (this) {
            if (running == most) {
                waiting.add(task);
                return;
            }
            running++;
        }
        submit(task);
    }

    /** Forgets a task that still waits. */
    synchronized void withdraw(Runnable task) {
        waiting.remove(task);
    }

    private void submit(@Nullable Runnable first) {
        for (Runnable task = first; task != null; task = next()) {
            Runnable taken = task;
            try {
                pool.execute(() -> {
                    run(taken);
                    submit(next());
                });
                return;
            } catch (RejectedExecutionException e) {
                run(taken);
            }
        }
    }

    private synchronized @Nullable Runnable next() {
        Runnable task = waiting.poll();
        if (task == null) {
            running--;
        }
        return task;
    }

    private static void run(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) {
            Log.error("Delivering a timeout failed", e);
        }
    }
}
