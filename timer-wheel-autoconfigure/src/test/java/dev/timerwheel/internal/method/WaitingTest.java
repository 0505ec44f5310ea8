package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.Outcome;
import io.github.resilience4j.bulkhead.annotation.Bulkhead;
import io.github.resilience4j.springboot3.bulkhead.autoconfigure.BulkheadAutoConfiguration;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ConcurrencyThrottleInterceptor;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCache;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** Callers on real threads wait behind one that nothing stops, while virtual time passes. Every limit is 500 ms. */
@SuppressWarnings("FutureReturnValueIgnored") // the first caller only stands in the way
class WaitingTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Advice.class, Prices.class)
            .with(
                    "resilience4j.bulkhead.instances.prices.max-concurrent-calls=1",
                    "resilience4j.bulkhead.instances.prices.max-wait-duration=1h");

    private final CompletableFuture<String> slow = new CompletableFuture<>();
    private final List<Thread> threads = new ArrayList<>();
    private final List<Duration> budgets = new CopyOnWriteArrayList<>();

    @AfterEach
    void finish() throws InterruptedException {
        slow.complete("slow");
        for (Thread thread : threads) {
            thread.join(60_000);
        }
        for (String manager : List.of("caffeine", "map")) {
            prices().caches(manager).getCache("prices").clear();
        }
        assertThat(app.pending()).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"caffeine", "map", "decorated", "cooperative", "throttled", "throttledCooperative", "bulkhead"})
    void eachCallerLeavesAtItsOwnLimitWithTheFallback(String method) throws Exception {
        waiting(() -> call(method, slow::join));
        List<Future<String>> callers = new ArrayList<>();
        app.advance(600);
        for (int i = 0; i < 10; i++) {
            callers.add(waiting(() -> call(method, slow::join) + Thread.interrupted()));
            app.advance(10);
        }
        app.advance(399);
        assertThat(callers).noneMatch(Future::isDone);

        app.advance(1);
        for (Future<String> caller : callers) {
            assertThat(caller.get(60, SECONDS)).isEqualTo("stale after 500 ms" + false);
            app.advance(10);
        }
        assertThat(app.outcomes()).containsOnly(Outcome.TIMEOUT).hasSize(10);
    }

    @Test
    void callersThatWouldAbandonTheirBodiesLeaveTogether() throws Exception {
        List<Future<String>> callers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            callers.add(waiting(() -> call("abandon", slow::join)));
        }
        app.advance(500);
        for (Future<String> caller : callers) {
            assertThat(caller.get(60, SECONDS)).isEqualTo("stale after 500 ms");
        }
        assertThat(app.outcomes()).containsOnly(Outcome.TIMEOUT).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"caffeine", "map"})
    void aCallerThatGetsAnothersValueIsNoTimedCall(String method) throws Exception {
        Future<String> loader = waiting(() -> call(method, slow::join));
        Future<String> other = waiting(() -> call(method, () -> "again"));
        slow.complete("slow");

        assertThat(List.of(loader.get(60, SECONDS), other.get(60, SECONDS), call(method, () -> "again")))
                .containsOnly("slow");
        assertThat(app.outcomes()).containsExactly(Outcome.SUCCESS);
    }

    @Test
    void aCallerWhoseThreadIsInterruptedWaitsOnAsInTheCacheItself() throws Exception {
        waiting(() -> call("caffeine", slow::join));
        Future<String> other = waiting(() -> {
            Thread.currentThread().interrupt();
            return call("caffeine", () -> "again") + Thread.interrupted();
        });
        slow.complete("slow");
        assertThat(other.get(60, SECONDS)).isEqualTo("slow" + true);
    }

    @Test
    void caffeinesStatisticsCountEachCallOnce() {
        var cache = ((CaffeineCache) prices().caches("caffeine").getCache("prices")).getNativeCache();
        var before = cache.stats();
        call("caffeine", () -> "1");
        call("caffeine", () -> "2");
        assertThat(cache.stats().minus(before).missCount()).isOne();
        assertThat(cache.stats().minus(before).hitCount()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"caffeine", "map", "throttled", "throttledCooperative", "bulkhead"})
    void aCallerWhoseTurnComesHasWhatIsLeft(String method) throws Exception {
        waiting(() -> call(method, slow::join));
        Future<String> next = waiting(() -> call(method, this::noteBudget));
        app.advance(300);
        slow.completeExceptionally(new IllegalStateException("no price"));

        assertThat(next.get(60, SECONDS)).isEqualTo("fresh");
        assertThat(budgets).containsExactly(ofMillis(200));
        assertThat(app.outcomes()).containsExactly(Outcome.ERROR, Outcome.SUCCESS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"retriedAroundCache", "retriedInThrottle"})
    void aRetryHasAFreshLimit(String method) throws Exception {
        waiting(() -> call(method, slow::join));
        Future<String> next = waiting(() -> call(method, () -> {
            String answer = noteBudget();
            if (budgets.size() == 1) {
                throw new IllegalArgumentException("try again");
            }
            return answer;
        }));
        app.advance(300);
        slow.completeExceptionally(new IllegalStateException("no price"));

        assertThat(next.get(60, SECONDS)).isEqualTo("fresh");
        assertThat(budgets).containsExactly(ofMillis(200), ofMillis(500));
    }

    @ParameterizedTest
    @ValueSource(strings = {"untimed", "throttledUntimed", "caffeine", "throttled"})
    void aCallersCooperativeLimitEndsTheWaitToo(String method) {
        TimerTemplate timers = app.bean(TimerTemplate.class).named("page").withMode(TimeoutMode.COOPERATIVE);
        waiting(() -> call(method, slow::join));
        Future<String> caller = waiting(() -> timers.call(ofMillis(100), () -> call(method, slow::join)));
        app.advance(100);

        assertThatThrownBy(() -> caller.get(60, SECONDS))
                .cause()
                .isInstanceOfSatisfying(
                        WheelTimeoutException.class,
                        timeout -> assertThat(timeout.getName()).isEqualTo("page"));
    }

    @Test
    void aThrottleHasAllItsPermitsAfterCallersHaveLeft() throws Exception {
        Future<String> holder = waiting(() -> call("throttled", slow::join));
        Future<String> leaver = waiting(() -> call("throttled", slow::join));
        app.advance(500);
        leaver.get(60, SECONDS);
        slow.complete("slow");
        holder.get(60, SECONDS);

        assertThat(call("throttled", () -> "free")).isEqualTo("free");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void loadsOfAFutureOrAStreamThatTakeTurnsDoNotEachGetALimit(boolean stream) throws Exception {
        List<Future<String>> callers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            callers.add(stream ? prices().stream("tea").toFuture() : prices().future("tea"));
        }
        await().pollInterval(ofMillis(5)).atMost(ofSeconds(60)).until(() -> app.pending() > 0);
        app.advance(500);

        for (Future<String> caller : callers) {
            assertThat(caller.get(60, SECONDS)).isEqualTo("stale");
        }
        assertThat(app.outcomes()).containsOnly(Outcome.TIMEOUT).hasSize(3);
    }

    @ParameterizedTest
    @EnumSource
    void aBodyThatFinishesLateStillEvicts(TimeoutMode mode) {
        call("caffeine", () -> "old");
        Supplier<String> late = () -> {
            app.advance(500);
            return "tea";
        };
        assertThatThrownBy(() -> {
                    switch (mode) {
                        case INTERRUPT -> prices().change(late);
                        case COOPERATIVE -> prices().changeCooperatively(late);
                        case ABANDON -> prices().changeAbandoned(late);
                    }
                })
                .isInstanceOf(WheelTimeoutException.class);

        await().pollInterval(ofMillis(5))
                .until(() -> prices().caches("caffeine").getCache("prices").get("tea") == null);
    }

    @Test
    void aDeadlineThatPassesJustAfterTheBodyLeavesNoStaleEntry() {
        call("caffeine", () -> "old");
        Advised proxy = (Advised) prices();
        Advisor eviction = Arrays.stream(proxy.getAdvisors())
                .filter(advisor -> advisor.getAdvice() instanceof LateEviction
                        && ((MethodAdvisor) advisor)
                                .matches(ClassUtils.getMethod(Prices.class, "change", Supplier.class), Prices.class))
                .findFirst()
                .orElseThrow();
        Advisor pause = new DefaultPointcutAdvisor((MethodInterceptor) invocation -> {
            Object result = invocation.proceed();
            app.advance(500);
            return result;
        });
        proxy.addAdvisor(proxy.indexOf(eviction), pause);
        try {
            assertThat(prices().change(() -> "tea")).isEqualTo("tea");
        } finally {
            proxy.removeAdvisor(pause);
        }
        assertThat(call("caffeine", () -> "new")).isEqualTo("new");
    }

    @Test
    void aBodyThatFailsEvictsNothingAsWithoutALimit() {
        call("caffeine", () -> "old");
        assertThatThrownBy(() -> prices().change(() -> {
                    app.advance(500);
                    throw new IllegalStateException("stopped");
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(call("caffeine", () -> "new")).isEqualTo("old");
    }

    private String noteBudget() {
        budgets.add(Deadline.current().orElseThrow().remaining());
        return Thread.currentThread().isInterrupted() ? "interrupted" : "fresh";
    }

    /** Starts a caller, and returns once it waits. */
    private Future<String> waiting(Callable<String> caller) {
        FutureTask<String> task = new FutureTask<>(caller);
        Thread thread = new Thread(task);
        threads.add(thread);
        thread.start();
        await().pollDelay(Duration.ZERO)
                .pollInterval(ofMillis(2))
                .atMost(ofSeconds(60))
                .until(() -> thread.getState().name().endsWith("WAITING") && !thread.isInterrupted());
        return task;
    }

    private static Prices prices() {
        return app.bean(Prices.class);
    }

    private static String call(String method, Supplier<String> load) {
        BiFunction<String, Supplier<String>, String> call = switch (method) {
            case "caffeine" -> prices()::caffeine;
            case "map" -> prices()::map;
            case "decorated" -> prices()::decorated;
            case "cooperative" -> prices()::cooperative;
            case "abandon" -> prices()::abandon;
            case "bulkhead" -> prices()::bulkhead;
            case "untimed" -> prices()::untimed;
            case "throttled" -> prices()::throttled;
            case "throttledCooperative" -> prices()::throttledCooperative;
            case "throttledUntimed" -> prices()::throttledUntimed;
            case "retriedAroundCache" -> prices()::retriedAroundCache;
            default -> prices()::retriedInThrottle;
        };
        return call.apply("tea", load);
    }

    @EnableCaching
    @EnableRetry
    @ImportAutoConfiguration(BulkheadAutoConfiguration.class)
    static class Advice {
        @Bean
        @Primary
        CacheManager caffeine() {
            CaffeineCacheManager caches = new CaffeineCacheManager();
            caches.setCacheSpecification("maximumSize=100,recordStats");
            return caches;
        }

        @Bean
        CacheManager map() {
            return new ConcurrentMapCacheManager();
        }

        /** It hands out a new decorator for each call. */
        @Bean
        CacheManager decorated(CacheManager caffeine) {
            return new TransactionAwareCacheManagerProxy(caffeine);
        }

        @Bean
        static Advisor throttle() {
            NameMatchMethodPointcutAdvisor advisor =
                    new NameMatchMethodPointcutAdvisor(new ConcurrencyThrottleInterceptor());
            advisor.setMappedNames("throttled*", "retriedInThrottle");
            advisor.setOrder(0);
            return advisor;
        }
    }

    static class Prices {
        private final Map<String, CacheManager> managers;

        Prices(Map<String, CacheManager> managers) {
            this.managers = managers;
        }

        CacheManager caches(String name) {
            return managers.get(name);
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true)
        @WheelTimeout(value = "500ms", fallback = "stale")
        public String caffeine(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true, cacheManager = "map")
        @WheelTimeout(value = "500ms", fallback = "stale")
        public String map(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true, cacheManager = "decorated")
        @WheelTimeout(value = "500ms", fallback = "stale")
        public String decorated(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true)
        @WheelTimeout(value = "500ms", fallback = "stale", mode = TimeoutMode.COOPERATIVE)
        public String cooperative(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true)
        @WheelTimeout(value = "500ms", fallback = "stale", mode = TimeoutMode.ABANDON)
        public String abandon(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", key = "#item", sync = true)
        public String untimed(String item, Supplier<String> load) {
            return load.get();
        }

        @WheelTimeout(value = "500ms", fallback = "stale")
        public String throttled(String item, Supplier<String> load) {
            return load.get();
        }

        @WheelTimeout(value = "500ms", fallback = "stale", mode = TimeoutMode.COOPERATIVE)
        public String throttledCooperative(String item, Supplier<String> load) {
            return load.get();
        }

        @Bulkhead(name = "prices")
        @WheelTimeout(value = "500ms", fallback = "stale")
        public String bulkhead(String item, Supplier<String> load) {
            return load.get();
        }

        public String throttledUntimed(String item, Supplier<String> load) {
            return load.get();
        }

        @Retryable(retryFor = IllegalArgumentException.class, backoff = @Backoff(1))
        @Cacheable(cacheNames = "prices", key = "#item", sync = true)
        @WheelTimeout("500ms")
        public String retriedAroundCache(String item, Supplier<String> load) {
            return load.get();
        }

        @Retryable(retryFor = IllegalArgumentException.class, backoff = @Backoff(1))
        @WheelTimeout("500ms")
        public String retriedInThrottle(String item, Supplier<String> load) {
            return load.get();
        }

        @Cacheable(cacheNames = "prices", sync = true, cacheManager = "map")
        @WheelTimeout(value = "500ms", fallback = "staleFuture")
        public CompletableFuture<String> future(String item) {
            return new CompletableFuture<>();
        }

        @Cacheable(cacheNames = "prices", sync = true, cacheManager = "map")
        @WheelTimeout(value = "500ms", fallback = "staleStream")
        public Mono<String> stream(String item) {
            return Mono.never();
        }

        @CacheEvict(cacheNames = "prices", key = "#result")
        @WheelTimeout("500ms")
        public String change(Supplier<String> work) {
            return work.get();
        }

        @CacheEvict(cacheNames = "prices", allEntries = true)
        @WheelTimeout(value = "500ms", mode = TimeoutMode.COOPERATIVE)
        public String changeCooperatively(Supplier<String> work) {
            return work.get();
        }

        @CacheEvict(cacheNames = "prices", key = "#result")
        @WheelTimeout(value = "500ms", mode = TimeoutMode.ABANDON)
        public String changeAbandoned(Supplier<String> work) {
            return work.get();
        }

        String stale(String item, Supplier<String> load, WheelTimeoutException timeout) {
            return "stale after " + timeout.getElapsed().toMillis() + " ms";
        }

        CompletableFuture<String> staleFuture(String item) {
            return CompletableFuture.completedFuture("stale");
        }

        Mono<String> staleStream(String item) {
            return Mono.just("stale");
        }
    }
}
