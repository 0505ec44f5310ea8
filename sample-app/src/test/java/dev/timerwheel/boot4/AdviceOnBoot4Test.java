package dev.timerwheel.boot4;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.resilience.annotation.ConcurrencyLimit;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Waits in Framework 7's advice count, also in a bean that injects itself. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = "spring.main.allow-circular-references=true")
@ImportAutoConfiguration({AopAutoConfiguration.class, TimerWheelAutoConfiguration.class})
class AdviceOnBoot4Test {

    private final CompletableFuture<String> slow = new CompletableFuture<>();

    @Autowired
    VirtualTime time;

    @Autowired
    Prices prices;

    @ParameterizedTest
    @ValueSource(strings = {"limited", "cooperative", "cached"})
    void aWaitingCallerLeavesAtItsLimitWithTheFallback(String method) throws Exception {
        Function<Supplier<String>, String> call = switch (method) {
            case "limited" -> prices::limited;
            case "cooperative" -> prices::cooperative;
            default -> prices::cached;
        };
        Future<String> holder = waiting(() -> call.apply(slow::join));
        Future<String> caller = waiting(() -> call.apply(slow::join) + Thread.interrupted());
        time.advance(ofMillis(199));
        assertThat(caller).isNotDone();
        time.advance(ofMillis(1));

        assertThat(caller.get(60, SECONDS)).isEqualTo("stale" + false);
        assertThat(holder).isNotDone();
        slow.complete("late");
        assertThat(holder.get(60, SECONDS)).isEqualTo("stale");
        assertThat(call.apply(() -> "fresh")).isEqualTo("fresh");
    }

    @Test
    void theFirstAttemptHasWhatTheWaitLeftAndARetryAFreshLimit() throws Exception {
        List<Long> budgets = new CopyOnWriteArrayList<>();
        Future<String> holder = waiting(() -> prices.retried(slow::join));
        Future<String> caller = waiting(() -> prices.retried(() -> {
            budgets.add(Deadline.current().orElseThrow().remaining().toMillis());
            if (budgets.size() == 1) {
                throw new IllegalStateException("try again");
            }
            return "fresh";
        }));
        time.advance(ofMillis(150));
        slow.complete("first");

        assertThat(List.of(holder.get(60, SECONDS), caller.get(60, SECONDS))).containsExactly("first", "fresh");
        assertThat(budgets).containsExactly(50L, 200L);
    }

    @Test
    void itsJobHasItsLimit() {
        time.advance(ofHours(1));
        assertThat(prices.jobsLimited()).containsOnly(true);
    }

    private static Future<String> waiting(Callable<String> caller) {
        FutureTask<String> task = new FutureTask<>(caller);
        Thread thread = new Thread(task);
        thread.start();
        await().pollDelay(ZERO)
                .pollInterval(ofMillis(2))
                .atMost(ofSeconds(60))
                .until(() -> thread.getState() == Thread.State.WAITING);
        return task;
    }

    static class Prices {
        private final List<Boolean> jobsLimited = new CopyOnWriteArrayList<>();

        @Autowired
        Prices self;

        @ConcurrencyLimit(1)
        @WheelTimeout(value = "200ms", fallback = "stale")
        public String limited(Supplier<String> load) {
            return load.get();
        }

        @ConcurrencyLimit(1)
        @WheelTimeout(value = "200ms", fallback = "stale", mode = TimeoutMode.COOPERATIVE)
        public String cooperative(Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "'tea'", sync = true)
        @WheelTimeout(value = "200ms", fallback = "stale")
        public String cached(Supplier<String> load) {
            return load.get();
        }

        @ConcurrencyLimit(1)
        @Retryable(delay = 1)
        @WheelTimeout("200ms")
        public String retried(Supplier<String> load) {
            return load.get();
        }

        @Scheduled(cron = "0 0 * * * *")
        @WheelTimeout("1s")
        public void job() {
            jobsLimited.add(Deadline.current().isPresent());
        }

        List<Boolean> jobsLimited() {
            return jobsLimited;
        }

        String stale(Supplier<String> load) {
            return "stale";
        }
    }

    @Configuration
    @EnableCaching
    @EnableScheduling
    @EnableResilientMethods
    @Import({VirtualTime.class, ConcurrentMapCacheManager.class, Prices.class})
    static class App {}
}
