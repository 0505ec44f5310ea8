package dev.timerwheel.docs;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;

/** The examples of docs/timers-and-scheduling.md that no test holds. */
@SuppressWarnings({"UnusedVariable", "FutureReturnValueIgnored"}) // the page's text goes on where they stop
abstract class TimersAndSchedulingExamples {

    void timers(TimerTemplate timers) {
        TimerHandle flush = timers.schedule(Duration.ofSeconds(5), this::flush);
        flush.reset(Duration.ofSeconds(5)); // another write came in: start the wait again

        TimerHandle heartbeat = timers.scheduleEvery(Duration.ZERO, Duration.ofSeconds(1), this::ping);
        heartbeat.cancel();
    }

    void futures(TimerTemplate timers) {
        CompletableFuture<String> quote = timers.timeout(Duration.ofMillis(250), fetchQuote());
        CompletableFuture<String> retry = timers.after(Duration.ofSeconds(1)).thenCompose(ignored -> fetchQuote());
    }

    @Bean(defaultCandidate = false, destroyMethod = "shutdownNow")
    ScheduledExecutorService retryExecutor(TimerTemplate timers) {
        return timers.asScheduledExecutorService();
    }

    @Scheduled(cron = "0 0 3 * * *", scheduler = "timerWheelTaskScheduler")
    void purge() {
        deleteExpiredQuotes();
    }

    abstract void flush();

    abstract void ping();

    abstract void deleteExpiredQuotes();

    abstract CompletableFuture<String> fetchQuote();
}
