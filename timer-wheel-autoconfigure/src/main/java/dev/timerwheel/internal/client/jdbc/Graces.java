package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** How long a connection of one data source may stay busy after its deadline. It also owns the threads for their cancels. */
final class Graces {

    final Duration grace;

    /** Null for no end. */
    final @Nullable Duration commitGrace;

    private final TimerTemplate aborts;

    Graces(TimerWheel wheel, Duration grace, @Nullable Duration commitGrace) {
        // An abort may hang, so each gets a thread.
        SimpleAsyncTaskExecutor threads = new SimpleAsyncTaskExecutor("timer-wheel-jdbc-abort-");
        threads.setDaemon(true);
        this.aborts = new TimerTemplate(wheel).withExecutor(threads);
        this.grace = grace;
        this.commitGrace = commitGrace;
    }

    /** For an abort that no timed call covers. Returns null if the application is closing, or the wheel is full. */
    @Nullable
    TimerHandle afterGrace(Runnable abort) {
        try {
            return aborts.schedule(grace, abort);
        } catch (RejectedExecutionException e) {
            return null;
        }
    }
}
