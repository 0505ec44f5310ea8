package dev.timerwheel.operating;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.support.Overloads;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What the callers of an overloaded name get. {@code AdmissionTest} shows when a name is overloaded. */
@ExtendWith(OutputCaptureExtension.class)
@SuppressWarnings("try")
class OverloadTest {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, TimerWheelAutoConfiguration.class))
            .withUserConfiguration(VirtualTime.class, Quotes.class);

    @Test
    void fallbackOfEveryShapeAnswersARefusal() {
        runner.run(context -> {
            Quotes quotes = context.getBean(Quotes.class);
            try (Overloads overload = overload(context, "blocking")) {
                assertThat(quotes.blocking()).isEqualTo("refused");
                assertThat(quotes.mono().block()).as("another name").isEqualTo("ran");
            }
            try (Overloads overload = overload(context, "abandoned")) {
                assertThat(quotes.abandoned()).isEqualTo("refused");
            }
            try (Overloads overload = overload(context, "future")) {
                assertThat(quotes.future().join()).isEqualTo("refused");
            }
            try (Overloads overload = overload(context, "mono")) {
                assertThat(quotes.mono().block()).isEqualTo("refused");
            }
            try (Overloads overload = overload(context, "flux")) {
                assertThat(quotes.flux().blockLast()).isEqualTo("refused");
            }
            try (Overloads overload = overload(context, "quote")) {
                assertThat(quotes.quote("ACME")).isEqualTo("Busy, try again");
            }
            assertThat(quotes.blocking()).isEqualTo("ran");
            assertThat(WheelInternals.of(context.getBean(TimerWheel.class))
                            .guard()
                            .calls()
                            .all())
                    .allSatisfy(stats -> assertThat(stats.inFlight()).isZero());
        });
    }

    @Test
    void namedTemplateRefusesWorkThatHasNotBegun(CapturedOutput log) {
        runner.run(context -> {
            TimerTemplate timers = context.getBean(TimerTemplate.class).named("prices");
            try (Overloads overload = overload(context, "prices")) {
                long timeouts = stats(context, "prices").timeouts();
                assertRefused(() -> timers.call(ofSeconds(1), () -> "ran"));
                assertRefused(() -> timers.scope(ofSeconds(1)));
                assertRefused(() -> timers.hedge(ofSeconds(1), ofSeconds(0), () -> "ran"));
                assertThat(timers.timeout(ofSeconds(1), CompletableFuture.completedFuture("ran")))
                        .isCompletedWithValue("ran");
                assertThat(stats(context, "prices").refused()).isEqualTo(4);
                assertThat(stats(context, "prices").timeouts()).isEqualTo(timeouts);
            }
            assertThat(timers.call(ofSeconds(1), () -> "ran")).isEqualTo("ran");
            assertThat(log.getAll())
                    .containsOnlyOnce("prices is overloaded")
                    .containsOnlyOnce("prices is no longer overloaded. The excess was 4 calls");
        });
    }

    @Test
    void hedgeMakesNoSecondAttemptWhileItsNameIsOverloaded() {
        runner.run(context -> {
            TimerTemplate timers = context.getBean(TimerTemplate.class).named("prices");
            try (Overloads overload = overload(context, "prices")) {
                overload.drain();
                assertThat(hedgesTwice(timers, 300)).isFalse();
            }
            assertThat(hedgesTwice(timers, 30_000)).isTrue();
        });
    }

    @Test
    void oneCallWithALongLimitDoesNotHideAnOverload() {
        runner.run(context -> {
            context.getBean(VirtualTime.class).advance(Duration.ofDays(1));
            TimerTemplate timers = context.getBean(TimerTemplate.class).named("prices");
            timers.call(Duration.ofDays(1), () -> "ran");
            try (Overloads overload = overload(context, "prices")) {
                assertRefused(() -> timers.call(ofSeconds(1), () -> "ran"));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"enabled=false", "exclude=blocking", "exclude=mono, blocking", "exclude[0]=Blocking", "exclude=*"
            })
    void refusingCanBeSwitchedOff(String property) {
        runner.withPropertyValues("timer-wheel.overload." + property).run(context -> {
            try (Overloads overload = overload(context, "blocking")) {
                assertThat(context.getBean(Quotes.class).blocking()).isEqualTo("ran");
                assertThat(stats(context, "blocking").timeouts()).isPositive();
                assertThat(stats(context, "blocking").refused()).isZero();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"enabled=perhaps", "exclude=Quotes.*", "exclude=true"})
    void propertyThatMakesNoSenseStopsTheStart(String property) {
        runner.withPropertyValues("timer-wheel.overload." + property)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("timer-wheel.overload.e"));
    }

    @Test
    void reportOnlyNameCountsWhatItWouldHaveRefused(CapturedOutput log) {
        runner.withPropertyValues("timer-wheel.timeouts.report-only=blocking").run(context -> {
            try (Overloads overload = overload(context, "blocking")) {
                assertThat(context.getBean(Quotes.class).blocking()).isEqualTo("ran");
                assertThat(stats(context, "blocking").refused()).isEqualTo(2);
                assertThat(log.getAll()).contains("would be refused");
            }
        });
    }

    private static boolean hedgesTwice(TimerTemplate timers, long patienceMillis) throws Exception {
        CountDownLatch attempts = new CountDownLatch(2);
        return timers.hedge(ofSeconds(1), Duration.ZERO, () -> {
            attempts.countDown();
            return attempts.await(patienceMillis, TimeUnit.MILLISECONDS);
        });
    }

    private static void assertRefused(ThrowingCallable call) {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(call)
                .withMessageStartingWith("'prices' was refused")
                .matches(refusal -> refusal.wasRefused() && !refusal.mayHaveTakenEffect());
    }

    private static Overloads overload(ApplicationContext context, String name) {
        return new Overloads(context.getBean(TimerWheel.class), context.getBean(VirtualTime.class), name);
    }

    private static CallStats stats(ApplicationContext context, String name) {
        return WheelInternals.of(context.getBean(TimerWheel.class))
                .guard()
                .calls()
                .find(name);
    }

    static class Quotes {

        @WheelTimeout(value = "1s", name = "quote", fallback = "apology")
        public String quote(String symbol) {
            return "42.00";
        }

        String apology(String symbol, WheelTimeoutException e) {
            return e.wasRefused() ? "Busy, try again" : "No price in time";
        }

        @WheelTimeout(value = "1s", name = "blocking", fallback = "why")
        public String blocking() {
            return "ran";
        }

        @WheelTimeout(value = "1s", name = "abandoned", mode = TimeoutMode.ABANDON, fallback = "why")
        public String abandoned() {
            return "ran";
        }

        @WheelTimeout(value = "1s", name = "future", fallback = "whyLater")
        public CompletableFuture<String> future() {
            return CompletableFuture.completedFuture("ran");
        }

        @WheelTimeout(value = "1s", name = "mono", fallback = "whyAsMono")
        public Mono<String> mono() {
            return Mono.just("ran");
        }

        @WheelTimeout(value = "1s", name = "flux", fallback = "whyAsFlux")
        public Flux<String> flux() {
            return Flux.just("ran");
        }

        String why(WheelTimeoutException e) {
            return e.wasRefused() ? "refused" : "timed out";
        }

        CompletableFuture<String> whyLater(WheelTimeoutException e) {
            return CompletableFuture.completedFuture(why(e));
        }

        Mono<String> whyAsMono(WheelTimeoutException e) {
            return Mono.just(why(e));
        }

        Flux<String> whyAsFlux(WheelTimeoutException e) {
            return Flux.just(why(e));
        }
    }
}
