package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * How long a connection may stay busy after its deadline.
 *
 * @param commitGrace null for no end
 */
record Graces(TimerWheel wheel, Duration grace, @Nullable Duration commitGrace) {

    /** For an abort that no timed call covers. Returns null if the application is closing, or the wheel is full. */
    @Nullable
    TimerHandle afterGrace(Runnable abort) {
        // An abort may hang, so each gets a thread.
        SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor("timer-wheel-jdbc-abort-");
        threads.setDaemon(true);
        try {
            return new TimerTemplate(wheel).withExecutor(threads).schedule(grace, abort);
        } catch (RejectedExecutionException e) {
            return null;
        }
    }
}
