package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.IdleTimeouts;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

@SpringBootTest
@Import(VirtualTime.class)
class VirtualTimeInSpringTest {

    @Autowired
    VirtualTime time;

    @Autowired
    Reports reports;

    @Autowired
    TimerTemplate timers;

    @Autowired
    Quotes quotes;

    // The tests share one context, and so one time.
    @BeforeEach
    void startOnTheHour() {
        Instant now = time.clock().instant();
        time.advance(Duration.between(now, now.truncatedTo(ChronoUnit.HOURS).plus(1, ChronoUnit.HOURS)));
        reports.runs().clear();
        reports.refreshes().clear();
    }

    @Test
    void aWeekOfAnHourlyJobIs168Runs() {
        time.advance(ofDays(7));
        assertThat(reports.runs()).hasSize(168);
    }

    @Test
    void eachJobRunsAtItsOwnTimeAndNotATickBefore() {
        Instant start = time.clock().instant();
        time.advance(ofMinutes(60).minusMillis(1));
        assertThat(reports.runs()).isEmpty();
        assertThat(reports.refreshes()).isEmpty();

        time.advance(ofMinutes(90));
        assertThat(reports.runs()).containsExactly(start.plus(ofMinutes(60)), start.plus(ofMinutes(120)));
        assertThat(reports.refreshes()).isEqualTo(reports.runs());
    }

    @Test
    void theTemplateAndIdleTimeoutsFollowIt() {
        List<String> fired = new ArrayList<>();
        TimerHandle timer = timers.schedule(ofSeconds(30), () -> fired.add("timer"));
        try (IdleTimeouts<String> idle = timers.idleTimeouts(ofSeconds(30), fired::add)) {
            idle.touch("session");
            time.advance(ofMillis(29_999));
            assertThat(fired).isEmpty();
            time.advance(ofMillis(1));
            assertThat(fired).containsExactly("timer", "session");
            assertThat(timer.isElapsed()).isTrue();
        }
    }

    @Test
    void aBlockingMethodTimesOutAtItsLimit() {
        assertThat(quotes.quote(taking(ofMillis(249)))).isEqualTo("42");
        assertThatThrownBy(() -> quotes.quote(taking(ofMillis(250)))).isInstanceOf(WheelTimeoutException.class);
    }

    private Supplier<String> taking(Duration duration) {
        return () -> {
            time.advance(duration);
            return "42";
        };
    }

    @Test
    void aMethodThatBlocksOnAnotherThreadIsInterrupted() throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        FutureTask<String> call = new FutureTask<>(() -> quotes.quote(() -> {
            begun.countDown();
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            return "too late";
        }));
        new Thread(call).start();
        begun.await();
        time.advance(ofMillis(250));
        assertThatThrownBy(call::get).hasCauseInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void aFutureTimesOutAtItsLimit() {
        CompletableFuture<String> quote = quotes.neverAnswered();
        time.advance(ofMillis(249));
        assertThat(quote).isNotDone();
        time.advance(ofMillis(1));
        assertThatThrownBy(quote::join).hasCauseInstanceOf(WheelTimeoutException.class);
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration({TaskSchedulingAutoConfiguration.class, TimerWheelAutoConfiguration.class})
    @EnableScheduling
    @Import({Reports.class, Quotes.class})
    static class App {

        @Bean
        Clock clock(VirtualTime time) {
            return time.clock();
        }
    }

    static class Quotes {

        @WheelTimeout("250ms")
        public String quote(Supplier<String> supplier) {
            return supplier.get();
        }

        @WheelTimeout("250ms")
        public CompletableFuture<String> neverAnswered() {
            return new CompletableFuture<>();
        }
    }

    static class Reports {
        private final List<Instant> runs = new ArrayList<>();
        private final List<Instant> refreshes = new ArrayList<>();
        private final Clock clock;

        Reports(Clock clock) {
            this.clock = clock;
        }

        @Scheduled(cron = "0 0 * * * *")
        void report() {
            runs.add(clock.instant());
        }

        @Scheduled(initialDelay = 1, fixedDelay = 1, timeUnit = HOURS)
        void refresh() {
            refreshes.add(clock.instant());
        }

        List<Instant> runs() {
            return runs;
        }

        List<Instant> refreshes() {
            return refreshes;
        }
    }
}
