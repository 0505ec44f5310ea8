package dev.timerwheel.internal.method;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Each mistake stops start-up, and names the class, the method and the fix. */
@SuppressWarnings("unused") // the methods are only inspected
class MistakesTest {

    static class NoLimit {
        @WheelTimeout
        void call() {}
    }

    static class Zero {
        @WheelTimeout("0s")
        void call() {}
    }

    static class Negative {
        @WheelTimeout(idle = "-5")
        Flux<String> call() {
            return Flux.empty();
        }
    }

    static class Unreadable {
        @WheelTimeout("soon")
        void call() {}
    }

    static class Unresolved {
        @WheelTimeout("${no.such.limit}")
        void call() {}
    }

    static class IdleOnValue {
        @WheelTimeout(value = "1s", idle = "1s")
        void call() {}
    }

    static class MissingFallback {
        @WheelTimeout(value = "1s", fallback = "cached")
        List<String> call(String symbol) {
            return cached(0);
        }

        List<String> cached(int other) {
            return List.of();
        }
    }

    static class OwnFallback {
        @WheelTimeout(value = "1s", fallback = "call")
        void call() {}
    }

    static class AmbiguousFallback {
        @WheelTimeout(value = "1s", fallback = "cached")
        void call() {}

        void cached() {}

        void cached(WheelTimeoutException e) {}
    }

    static class IllTypedFallback {
        @WheelTimeout(value = "1s", fallback = "cached")
        Mono<String> call() {
            return Mono.empty();
        }

        Mono<Integer> cached() {
            return Mono.empty();
        }
    }

    static class ThrowingFallback {
        @WheelTimeout(value = "1s", fallback = "cached")
        void call() {}

        void cached() throws IOException {}
    }

    static class Private {
        @WheelTimeout("1s")
        private void call() {}
    }

    static class Static {
        @WheelTimeout("1s")
        static void call() {}
    }

    static class Final {
        @WheelTimeout("1s")
        final void call() {}
    }

    static final class FinalClass {
        @WheelTimeout("1s")
        void call() {}
    }

    static class PlainFuture {
        @WheelTimeout("1s")
        Future<String> call() {
            return completedFuture("");
        }
    }

    static class LazyStream {
        @WheelTimeout("1s")
        Stream<String> call() {
            return Stream.empty();
        }
    }

    static class Deferred {
        @WheelTimeout("1s")
        DeferredResult<String> call() {
            return new DeferredResult<>();
        }
    }

    @WheelTimeout("1s")
    static class Emitter {
        SseEmitter call() {
            return new SseEmitter();
        }
    }

    static class StreamedBody {
        @WheelTimeout("1s")
        ResponseEntity<StreamingResponseBody> call() {
            return ResponseEntity.noContent().build();
        }
    }

    static class AbandonedFuture {
        @WheelTimeout(value = "1s", mode = TimeoutMode.ABANDON)
        CompletableFuture<String> call() {
            return completedFuture("");
        }
    }

    @Transactional
    static class AbandonedTransaction {
        @WheelTimeout(value = "1s", mode = TimeoutMode.ABANDON)
        void call() {}
    }

    @Lazy
    static class NeverCreated {
        @WheelTimeout("soon")
        void call() {}
    }

    static class Writer {
        @Transactional
        @WheelTimeout("1s")
        void call() {}
    }

    static class BesideItsInterface implements Runnable {
        @Override
        public void run() {}

        @WheelTimeout("1s")
        public void call() {}
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(NoLimit.class, "has no limit", "set timer-wheel.timeouts.limit.NoLimit.call"),
                arguments(Zero.class, "'0s', which is not positive", "write none"),
                arguments(Negative.class, "idle limit '-5', which is not positive", "such as 250ms"),
                arguments(Unreadable.class, "'soon', which is not a duration", "such as 250ms"),
                arguments(
                        Unresolved.class,
                        "'${no.such.limit}', which cannot be resolved",
                        "give the placeholder a default"),
                arguments(IdleOnValue.class, "returns no stream", "Remove 'idle'"),
                arguments(
                        MissingFallback.class,
                        "names the fallback 'cached', but no such method fits",
                        "Declare: List<String> cached(String symbol)"
                                + " or List<String> cached(String symbol, WheelTimeoutException e)"),
                arguments(OwnFallback.class, "no such method fits", "Declare"),
                arguments(AmbiguousFallback.class, "cached() and cached(WheelTimeoutException)", "Keep one"),
                arguments(IllTypedFallback.class, "returns Mono<Integer>", "Declare: Mono<String> cached()"),
                arguments(ThrowingFallback.class, "throws IOException", "Catch it"),
                arguments(Private.class, "the method is private", "Remove 'private'"),
                arguments(Static.class, "the method is static", "Remove 'static'"),
                arguments(Final.class, "the method is final", "Remove 'final'"),
                arguments(FinalClass.class, "the class is final", "Remove 'final'"),
                arguments(PlainFuture.class, "cannot bound the return type java.util.concurrent.Future", "Return a"),
                arguments(LazyStream.class, "cannot bound the return type java.util.stream.Stream", "Return a"),
                arguments(Deferred.class, "DeferredResult", "Return a"),
                arguments(Emitter.class, "SseEmitter", "give it @WheelTimeout(\"none\")"),
                arguments(StreamedBody.class, "StreamingResponseBody", "Return a"),
                arguments(AbandonedFuture.class, "ABANDON, which is for blocking methods only", "Use INTERRUPT"),
                arguments(AbandonedTransaction.class, "the method is @Transactional", "Use INTERRUPT"),
                arguments(NeverCreated.class, "not a duration", "such as 250ms"));
    }

    private static void assertStops(ApplicationContextRunner runner, Class<?> bean, String problem, String fix) {
        runner.run(context -> {
            assertThat(context).hasFailed();
            assertThat(NestedExceptionUtils.getMostSpecificCause(context.getStartupFailure()))
                    .isInstanceOfSatisfying(InvalidTimeoutException.class, mistake -> {
                        assertThat(mistake.problem)
                                .startsWith("@WheelTimeout on " + bean.getSimpleName() + ".call ")
                                .contains(problem);
                        assertThat(mistake.fix).contains(fix);
                    });
        });
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void mistakeStopsStartUp(Class<?> bean, String problem, String fix) {
        assertStops(App.runner(bean), bean, problem, fix);
    }

    @Test
    void mistakenModeNamesItsProperty() {
        String property = "timer-wheel.timeouts.mode.Writer.call";
        ApplicationContextRunner runner = App.runner(Writer.class);
        assertStops(runner.withPropertyValues(property + "=abandon"), Writer.class, property, "Use INTERRUPT");
        assertStops(runner.withPropertyValues(property + "=kill"), Writer.class, property, "cooperative or abandon");
    }

    @Test
    void methodThatAJdkProxyLacksStopsStartUp() {
        assertStops(
                App.runner(BesideItsInterface.class).withPropertyValues("spring.aop.proxy-target-class=false"),
                BesideItsInterface.class,
                "none declares the method",
                "spring.aop.proxy-target-class=true");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void applicationPrintsTheMistakeAsDescriptionAndAction(CapturedOutput output) {
        SpringApplicationBuilder application = new SpringApplicationBuilder(
                        NoLimit.class, TimerWheelAutoConfiguration.class)
                .web(WebApplicationType.NONE);
        assertThatThrownBy(application::run).hasRootCauseInstanceOf(InvalidTimeoutException.class);
        assertThat(output.getAll())
                .containsIgnoringWhitespaces(
                        "Description: @WheelTimeout on NoLimit.call has no limit. Action: Give it one");
    }
}
