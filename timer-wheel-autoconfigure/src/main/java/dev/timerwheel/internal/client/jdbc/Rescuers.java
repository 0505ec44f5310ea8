package dev.timerwheel.internal.client.jdbc;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The threads and the graces of one data source. Thread-safe. Borrows and cancels hang when the network does, so each
 * job has a pool of its own, and an abort never waits behind them.
 */
final class Rescuers implements AutoCloseable {

    private static final int MOST_THREADS = 64;

    /** What a call gets that begins when the grace is spent, so that a late rollback need not cost a connection. */
    private static final Duration LEAST_GRACE = Duration.ofMillis(250);

    final ThreadPoolExecutor borrows = pool("borrow");
    final ThreadPoolExecutor cancels = pool("cancel");
    final TimerTemplate aborts;

    private final ThreadPoolExecutor abortThreads = pool("abort");
    private final Duration grace;
    private final @Nullable Duration commitGrace;

    Rescuers(TimerWheel wheel, Duration grace, @Nullable Duration commitGrace) {
        this.aborts = new TimerTemplate(wheel).withExecutor(abortThreads);
        this.grace = grace;
        this.commitGrace = commitGrace;
    }

    /**
     * Returns how much longer a call may take, or null for no end. It counts from the deadline, so that a statement, its
     * rollback and the close share one grace.
     */
    @Nullable
    Duration graceLeft(Rule rule, @Nullable Deadline deadline) {
        Duration whole = rule == Rule.COMMIT ? commitGrace : grace;
        if (whole == null || deadline == null) {
            return whole;
        }
        Duration least = Collections.min(List.of(whole, LEAST_GRACE));
        return Collections.max(List.of(whole.minus(overdue(deadline)), least));
    }

    @Override
    public void close() {
        // A borrow that waits here has a caller, whom only running it releases before the deadline.
        borrows.shutdown();
        cancels.shutdownNow();
        abortThreads.shutdown();
    }

    private static Duration overdue(Deadline deadline) {
        try {
            deadline.check();
            return Duration.ZERO;
        } catch (WheelTimeoutException timeout) {
            Duration overdue = timeout.getElapsed().minus(timeout.getLimit());
            return overdue.isNegative() ? Duration.ZERO : overdue;
        }
    }

    private static ThreadPoolExecutor pool(String job) {
        AtomicInteger count = new AtomicInteger();
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(MOST_THREADS, MOST_THREADS, 5, SECONDS, new LinkedBlockingQueue<>(), task -> {
                    String name = "timer-wheel-jdbc-" + job + "-" + count.incrementAndGet();
                    Thread thread = new Thread(null, task, name, 0, false);
                    thread.setDaemon(true);
                    return thread;
                });
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
