package dev.timerwheel.internal.endpoint;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.observe.TimerWheelMeters;
import io.micrometer.common.KeyValue;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What meters and observations see of annotated methods, whatever they return. */
class AnnotatedCallsTest {

    private static final VirtualTime TIME = new VirtualTime();
    private static final SimpleMeterRegistry METERS = new SimpleMeterRegistry();
    private static final ObservationRegistry OBSERVATIONS = ObservationRegistry.create();
    private static final AnnotationConfigApplicationContext CONTEXT = new AnnotationConfigApplicationContext();

    @BeforeAll
    static void start() {
        OBSERVATIONS.observationConfig().observationHandler(context -> true);
        CONTEXT.registerBean(VirtualTime.class, () -> TIME);
        CONTEXT.registerBean(ObservationRegistry.class, () -> OBSERVATIONS);
        CONTEXT.register(Service.class, Wiring.class);
        CONTEXT.refresh();
        CONTEXT.getBean(TimerWheelMeters.class).bindTo(METERS);
    }

    @AfterAll
    static void close() {
        CONTEXT.close();
    }

    @ParameterizedTest
    @EnumSource
    void eachCallIsRecordedOnceAndATimeoutMarksItsCallersObservation(Kind kind) {
        CompletableFuture<String> slow = new CompletableFuture<>();
        Observation caller = Observation.start("caller", OBSERVATIONS);

        caller.scoped(() -> {
            kind.start(CompletableFuture.completedFuture("in time"));
            kind.start(CompletableFuture.failedFuture(new IllegalStateException()));
            assertThat(caller.getContext().getAllKeyValues()).isEmpty();
            kind.start(slow);
        });
        TIME.advance(ofMillis(250));
        slow.complete("too late");
        TIME.advance(ofSeconds(1));

        assertThat(METERS.get("timerwheel.calls").tag("name", kind.name()).timers())
                .extracting((Timer timer) -> timer.getId().getTag("outcome") + " " + timer.count())
                .containsExactlyInAnyOrder("success 1", "error 1", "timeout 1", "cancelled 0", "rejected 0");
        assertThat(caller.getContext().getAllKeyValues())
                .contains(
                        KeyValue.of("timerwheel.timeout", kind.name()),
                        KeyValue.of("timerwheel.limitedBy", kind.name()),
                        KeyValue.of("timerwheel.limitMillis", "250"));
    }

    @SuppressWarnings("ImmutableEnumChecker") // the lambdas hold no state
    enum Kind {
        BLOCKING((service, work) -> assertThat(catchThrowable(() -> service.blocking(work)) == null)
                .isEqualTo(work.isDone() && !work.isCompletedExceptionally())),
        WITH_FALLBACK((service, work) -> assertThat(catchThrowable(() -> service.withFallback(work)) == null)
                .isEqualTo(!work.isCompletedExceptionally())),
        FUTURE((service, work) -> assertThat(service.future(work).isDone()).isEqualTo(work.isDone())),
        MONO((service, work) -> service.mono(work).onErrorComplete().subscribe()),
        FLUX((service, work) -> service.flux(work).onErrorComplete().subscribe());

        private final BiConsumer<Service, CompletableFuture<String>> call;

        Kind(BiConsumer<Service, CompletableFuture<String>> call) {
            this.call = call;
        }

        void start(CompletableFuture<String> work) {
            call.accept(CONTEXT.getBean(Service.class), work);
        }
    }

    static class Service {

        @WheelTimeout(value = "250ms", name = "BLOCKING")
        public String blocking(CompletableFuture<String> work) {
            if (!work.isDone()) {
                TIME.advance(ofMillis(250));
            }
            return work.getNow("no answer");
        }

        @WheelTimeout(value = "250ms", name = "WITH_FALLBACK", fallback = "cached")
        public String withFallback(CompletableFuture<String> work) {
            return blocking(work);
        }

        String cached(CompletableFuture<String> work) {
            return "cached";
        }

        @WheelTimeout(value = "250ms", name = "FUTURE")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work.copy();
        }

        @WheelTimeout(value = "250ms", name = "MONO")
        public Mono<String> mono(CompletableFuture<String> work) {
            return Mono.fromFuture(work.copy());
        }

        @WheelTimeout(value = "250ms", name = "FLUX")
        public Flux<String> flux(CompletableFuture<String> work) {
            return mono(work).flux().startWith("first");
        }
    }

    @ImportAutoConfiguration({TimerWheelAutoConfiguration.class})
    static class Wiring {}
}
