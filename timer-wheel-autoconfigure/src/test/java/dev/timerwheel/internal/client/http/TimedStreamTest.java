package dev.timerwheel.internal.client.http;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.reactor.CallContext;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.function.client.WebClientAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/** A {@code WebClient} that gets its deadline from the Reactor context, on threads that have none. */
@SpringBootTest(
        classes = TimedStreamTest.Application.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = "timer-wheel.timeouts.report-only=trial")
@DirtiesContext
class TimedStreamTest {

    private static final OtherService SERVICE = new OtherService();
    private static final String BUDGET = "/header?" + OtherService.HEADER;

    @Autowired
    private Calls calls;

    @Autowired
    private TimerTemplate timers;

    @AfterAll
    static void stop() throws IOException {
        SERVICE.close();
    }

    @Test
    void budgetOfTheStreamIsSent() {
        assertThat(calls.withAMinute(BUDGET).block()).matches("\\[[3-6]\\d{4}]");
    }

    @Test
    void reportOnlyStreamNotesItsWaitsAndSendsNoBudget() {
        Mono<List<Object>> seen = calls.onTrial(calls.later(BUDGET)
                .flatMap(header -> Mono.deferContextual(context -> Mono.just(List.of(
                        header,
                        context.hasKey(Deadline.class),
                        CallContext.callIn(context).ledger().spent().keySet())))));
        assertThat(seen.block()).containsExactly("[]", false, Set.of("http"));
    }

    @Test
    void idleLimitIsNoBudget() {
        assertThat(calls.untilIdle(BUDGET).blockLast()).isEqualTo("[]");
    }

    @Test
    void timeoutOfTheStreamClosesTheConnection() {
        calls.withAMinute("/quick").block();
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> calls.briefly("/hang").block(Caller.PATIENCE));
        await().atMost(Caller.PATIENCE).until(() -> SERVICE.stalled() == 0);
    }

    @Test
    void blockingCallCanHandItsDeadlineToLaterRequests() {
        new Caller(COOPERATIVE, false)
                .timesOut(
                        timers,
                        ofMillis(200),
                        () -> calls.later("/hang")
                                .contextWrite(context -> context.put(
                                        Deadline.class, Deadline.current().orElseThrow()))
                                .block());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void blockedOnRequestThatBeginsOnAnotherThreadHasTheBudget(boolean automaticPropagation) {
        Mono<String> request = calls.now(BUDGET);
        AtomicBoolean failedOnce = new AtomicBoolean();
        List<Mono<String>> ways = List.of(
                request.subscribeOn(Schedulers.boundedElastic()),
                calls.now("/quick").flatMap(first -> calls.now(BUDGET)),
                Mono.defer(() -> failedOnce.getAndSet(true) ? request : Mono.error(new IOException()))
                        .retryWhen(Retry.fixedDelay(1, ofMillis(1))));
        if (automaticPropagation) {
            Hooks.enableAutomaticContextPropagation();
        }
        try {
            for (Mono<String> way : ways) {
                assertThat(timers.call(ofMinutes(1), () -> way.block())).matches("\\[[3-6]\\d{4}]");
                assertThat(timers.call(ofMinutes(1), () -> way.flux().blockLast()))
                        .matches("\\[[3-6]\\d{4}]");
                assertThat(way.block()).isEqualTo("[]");
            }
        } finally {
            Hooks.disableAutomaticContextPropagation();
        }
    }

    @Test
    void blockedOnRetriesSendNothingAfterTheDeadline() {
        calls.now("/quick").block();
        long before = SERVICE.received("/hang");
        new Caller(COOPERATIVE, false)
                .timesOut(
                        timers,
                        ofMillis(200),
                        () -> calls.later("/hang")
                                .retryWhen(Retry.fixedDelay(3, ofMillis(1)))
                                .block());
        await().atMost(Caller.PATIENCE).until(() -> SERVICE.stalled() == 0);
        assertThat(SERVICE.received("/hang") - before).isLessThan(2);
    }

    @Test
    void subscriptionThatOutlivesItsCallKeepsNoDeadlineForLaterRequests() {
        assertThat(timers.call(ofMinutes(1), () -> calls.later(BUDGET).toFuture()))
                .succeedsWithin(Caller.PATIENCE)
                .isEqualTo("[]");
    }

    @Test
    void detachedRequestHasNoDeadline() {
        assertThat(timers.call(
                        ofMinutes(1),
                        () -> Deadline.detached(() -> calls.now(BUDGET).block())))
                .isEqualTo("[]");
    }

    @ImportAutoConfiguration({WebClientAutoConfiguration.class, TimerWheelAutoConfiguration.class})
    @Import(Calls.class)
    static class Application {}

    static class Calls {

        private final WebClient client;

        Calls(WebClient.Builder builder) {
            client = builder.baseUrl(SERVICE.url()).build();
        }

        @WheelTimeout("1m")
        public Mono<String> withAMinute(String path) {
            return later(path);
        }

        @WheelTimeout("200ms")
        public Mono<String> briefly(String path) {
            return later(path);
        }

        @WheelTimeout(value = "1ms", name = "trial")
        public <T> Mono<T> onTrial(Mono<T> work) {
            return work;
        }

        @WheelTimeout(idle = "1m")
        public Flux<String> untilIdle(String path) {
            return later(path).flux();
        }

        public Mono<String> later(String path) {
            return Mono.delay(ofMillis(1)).then(now(path));
        }

        public Mono<String> now(String path) {
            return client.get().uri(path).retrieve().bodyToMono(String.class);
        }
    }
}
