package dev.timerwheel.operating;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** On real time, since virtual time runs every fallback on the test's thread. */
class RefusedFallbackTest {

    @Test
    void fallbackOfARefusedFutureOrStreamMayBlockAndHasTheCallersContext() {
        Set<String> answers = ConcurrentHashMap.newKeySet();
        Set<Throwable> failures = ConcurrentHashMap.newKeySet();
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, TimerWheelAutoConfiguration.class))
                .withUserConfiguration(Silent.class)
                .run(context -> {
                    Silent silent = context.getBean(Silent.class);
                    Runnable callEach = () -> callEach(silent, (answer, failure) -> {
                        if (failure == null) {
                            answers.add(answer);
                        } else {
                            failures.add(failure);
                        }
                    });
                    // A new name that answers nothing is refused after two seconds.
                    await().atMost(ofSeconds(60)).pollInterval(ofMillis(10)).until(() -> {
                        Mono.fromRunnable(callEach)
                                .subscribeOn(Schedulers.parallel())
                                .block();
                        return !failures.isEmpty()
                                || answers.containsAll(Set.of("future: acme", "mono: acme", "flux: acme"));
                    });
                    assertThat(failures).isEmpty();
                    assertThat(answers).noneMatch(answer -> answer.endsWith("null"));
                });
    }

    @SuppressWarnings({"try", "FutureReturnValueIgnored"})
    private static void callEach(Silent silent, BiConsumer<String, Throwable> listener) {
        try (MDC.MDCCloseable tenant = MDC.putCloseable("tenant", "acme")) {
            silent.future().whenComplete(listener);
            silent.mono().toFuture().whenComplete(listener);
            silent.flux().next().toFuture().whenComplete(listener);
        }
    }

    static class Silent {

        @WheelTimeout(value = "500ms", fallback = "asFuture")
        public CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }

        @WheelTimeout(value = "500ms", fallback = "asMono")
        public Mono<String> mono() {
            return Mono.never();
        }

        @WheelTimeout(value = "500ms", fallback = "asFlux")
        public Flux<String> flux() {
            return Flux.never();
        }

        CompletableFuture<String> asFuture(WheelTimeoutException e) {
            return CompletableFuture.completedFuture(answer("future", e));
        }

        Mono<String> asMono(WheelTimeoutException e) {
            return Mono.just(answer("mono", e));
        }

        Flux<String> asFlux(WheelTimeoutException e) {
            return Flux.just(answer("flux", e));
        }

        /** Reactor's {@code block} throws on a thread that must not block. */
        private static String answer(String shape, WheelTimeoutException e) {
            return e.wasRefused()
                    ? Mono.just(shape + ": " + MDC.get("tenant")).hide().block()
                    : "timed out";
        }
    }
}
