package dev.timerwheel.sample;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;

/** Threads that each make one call after another, with a short pause, until they are stopped. */
final class Callers {

    private final ScheduledExecutorService threads;

    @SuppressWarnings("FutureReturnValueIgnored") // the calls end with the executor
    Callers(int count, Callable<?> call) {
        threads = Executors.newScheduledThreadPool(count);
        for (int i = 0; i < count; i++) {
            threads.scheduleWithFixedDelay(() -> make(call), 30L * i, 30, MILLISECONDS);
        }
    }

    /** Offers the name {@code reports} far more than its pool of one can serve within the limit. */
    static Callers overloading(TimerTemplate timers) {
        Semaphore pool = new Semaphore(1, true);
        return new Callers(
                40,
                () -> timers.named("reports").call(Duration.ofSeconds(1), () -> {
                    Deadline.Registration waiting = Deadline.blockedOn("pool");
                    try (waiting) {
                        pool.acquire();
                    }
                    try {
                        Thread.sleep(100);
                        return "report";
                    } finally {
                        pool.release();
                    }
                }));
    }

    void stop() throws InterruptedException {
        threads.shutdown();
        assertThat(threads.awaitTermination(60, SECONDS)).isTrue();
    }

    private static void make(Callable<?> call) {
        try {
            call.call();
        } catch (WheelTimeoutException expected) {
            // That is the trouble which the callers are there to cause.
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
