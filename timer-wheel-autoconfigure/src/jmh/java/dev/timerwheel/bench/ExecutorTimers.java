package dev.timerwheel.bench;

import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The JDK's two schedulers. Each gets one worker: the callbacks are cheap, so more would only contend. */
record ExecutorTimers(ScheduledExecutorService executor) implements Timers {

    static ExecutorTimers threadPool(ThreadFactory threads) {
        ScheduledThreadPoolExecutor pool = new ScheduledThreadPoolExecutor(1, threads);
        pool.setRemoveOnCancelPolicy(true);
        return new ExecutorTimers(pool);
    }

    static boolean forkJoinSchedules() {
        return ScheduledExecutorService.class.isAssignableFrom(ForkJoinPool.class);
    }

    static ExecutorTimers forkJoin() {
        // First in, first out, or the oldest callbacks of a burst would run last.
        ForkJoinPool pool = new ForkJoinPool(1, ForkJoinPool.defaultForkJoinWorkerThreadFactory, null, true);
        return new ExecutorTimers((ScheduledExecutorService) pool);
    }

    @Override
    public Future<?> arm(Delay delay, Task task) {
        return executor.schedule(task, delay.millis(), TimeUnit.MILLISECONDS);
    }

    @Override
    public void cancel(Object handle) {
        ((Future<?>) handle).cancel(false);
    }
}
