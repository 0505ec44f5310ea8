package dev.timerwheel.boot4;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Framework 7 retries a stream with Reactor, which wraps the last attempt's timeout. */
class RetriedStreamsOnBoot4Test {

    @EnableResilientMethods
    static class Supplies {

        @Retryable(maxRetries = 2, delay = 1)
        @WheelTimeout(value = "100ms", fallback = "answer")
        public Mono<String> one(Mono<String> source) {
            return source;
        }

        Mono<String> answer(Mono<String> source) {
            return Mono.just("answer");
        }

        @Retryable(maxRetries = 2, delay = 1)
        @WheelTimeout(idle = "100ms", fallback = "answers")
        public Flux<String> many(Mono<String> source) {
            return source.flux();
        }

        Flux<String> answers(Mono<String> source) {
            return Flux.just("answer");
        }
    }

    @Test
    void fallbackAnswersOnceTheRetriesHaveGivenUp() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, TimerWheelAutoConfiguration.class))
                .withUserConfiguration(VirtualTime.class, Supplies.class)
                .run(context -> {
                    AtomicInteger attempts = new AtomicInteger();
                    Mono<String> slow = Mono.fromSupplier(() -> {
                        attempts.incrementAndGet();
                        context.getBean(VirtualTime.class).advance(Duration.ofMillis(100));
                        return "late";
                    });
                    Supplies supplies = context.getBean(Supplies.class);

                    assertThat(supplies.one(slow).block(ofSeconds(30))).isEqualTo("answer");
                    assertThat(supplies.many(slow).blockLast(ofSeconds(30))).isEqualTo("answer");
                    assertThat(attempts).hasValue(6);
                });
    }
}
