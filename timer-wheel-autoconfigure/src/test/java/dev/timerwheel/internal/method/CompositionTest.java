package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.springboot3.circuitbreaker.autoconfigure.CircuitBreakerAutoConfiguration;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Recover;
import org.springframework.retry.annotation.Retryable;
import org.springframework.retry.backoff.Sleeper;
import reactor.core.publisher.Mono;

/** The aspect beside spring-retry, Spring's caching and Resilience4j's circuit breaker. */
class CompositionTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Advice.class, Quotes.class, Recovering.class)
            .with(
                    "resilience4j.circuitbreaker.instances.quotes.sliding-window-size=2",
                    "resilience4j.circuitbreaker.instances.quotes.minimum-number-of-calls=2");

    private static final List<String> events = new ArrayList<>();

    private String overrun() {
        events.add(
                "attempt with " + Deadline.current().orElseThrow().remaining().toMillis());
        app.advance(100);
        return "late";
    }

    @EnableRetry
    @EnableCaching
    @ImportAutoConfiguration(CircuitBreakerAutoConfiguration.class)
    static class Advice {

        @Bean
        @SuppressWarnings("serial") // the sleeper is never serialized
        Sleeper sleeper() {
            return millis -> {
                app.advance(millis);
                events.add(Thread.currentThread().isInterrupted() ? "interrupted" : "back-off");
            };
        }

        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }
    }

    static class Quotes {

        @Retryable(backoff = @Backoff(1000))
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String retried(Supplier<String> body) {
            return body.get();
        }

        @Cacheable(cacheNames = "quotes", key = "'blocking'")
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String cached(Supplier<String> body) {
            return body.get();
        }

        @CircuitBreaker(name = "quotes")
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String broken(Supplier<String> body) {
            return body.get();
        }

        String answer(Supplier<String> body) {
            events.add("fallback");
            return "answer";
        }

        @Cacheable(cacheNames = "quotes", key = "'future'")
        @WheelTimeout(value = "100ms", fallback = "answerLater")
        public CompletableFuture<String> cachedFuture(CompletableFuture<String> work) {
            return work;
        }

        CompletableFuture<String> answerLater(CompletableFuture<String> work) {
            return completedFuture("answer");
        }

        @Cacheable(cacheNames = "quotes", key = "'mono'")
        @WheelTimeout(value = "100ms", fallback = "answerLater")
        public Mono<String> cachedMono(Mono<String> work) {
            return work;
        }

        Mono<String> answerLater(Mono<String> work) {
            return Mono.just("answer");
        }
    }

    static class Recovering {

        @Retryable(maxAttempts = 1)
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String retried(Supplier<String> body) {
            return body.get();
        }

        @Recover
        public String recover(IOException e) {
            return "recovered";
        }

        String answer(Supplier<String> body) {
            return "answer";
        }
    }

    private static Quotes quotes() {
        return app.bean(Quotes.class);
    }

    @BeforeEach
    void clear() {
        events.clear();
    }

    @Test
    void everyAttemptHasAFreshLimitAndTheFallbackAnswersLast() {
        assertThat(quotes().retried(this::overrun)).isEqualTo("answer");
        assertThat(events)
                .containsExactly(
                        "attempt with 100", "back-off", "attempt with 100", "back-off", "attempt with 100", "fallback");
        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT, TIMEOUT);
    }

    @Test
    void attemptThatSucceedsAfterATimeoutNeedsNoFallback() {
        assertThat(quotes().retried(() -> events.isEmpty() ? overrun() : "fresh"))
                .isEqualTo("fresh");
        assertThat(events).doesNotContain("fallback");
    }

    @Test
    void lastAttemptsOtherFailureGetsNoFallback() {
        assertThatThrownBy(() -> quotes().retried(() -> events.isEmpty() ? overrun() : events.get(99)))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void fallbackAnswersWhenNoRecoverMethodFits() {
        assertThat(app.bean(Recovering.class).retried(this::overrun)).isEqualTo("answer");
    }

    @Test
    void neitherAFallbacksValueNorALateOneIsCached() {
        assertThat(quotes().cached(this::overrun)).isEqualTo("answer");
        assertThat(quotes().cached(() -> "fresh")).isEqualTo("fresh");
        assertThat(quotes().cached(this::overrun)).isEqualTo("fresh");
    }

    @Test
    void fallbackOfAFutureIsNotCached() {
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> first = quotes().cachedFuture(work);
        app.advance(100);
        assertThat(first).isCompletedWithValue("answer");
        assertThat(work).isCancelled();
        assertThat(quotes().cachedFuture(completedFuture("fresh"))).isCompletedWithValue("fresh");
        assertThat(quotes().cachedFuture(completedFuture("newer"))).isCompletedWithValue("fresh");
    }

    @Test
    void fallbackOfAMonoIsNotCached() {
        CompletableFuture<String> first = quotes().cachedMono(Mono.never()).toFuture();
        app.advance(100);
        assertThat(first).isCompletedWithValue("answer");
        assertThat(quotes().cachedMono(Mono.just("fresh")).block()).isEqualTo("fresh");
        assertThat(quotes().cachedMono(Mono.just("newer")).block()).isEqualTo("fresh");
    }

    @Test
    void circuitBreakerCountsTimeoutsThatTheFallbackAnswers() {
        assertThat(quotes().broken(this::overrun)).isEqualTo("answer");
        assertThat(quotes().broken(this::overrun)).isEqualTo("answer");
        assertThatThrownBy(() -> quotes().broken(this::overrun)).isInstanceOf(CallNotPermittedException.class);
    }
}
