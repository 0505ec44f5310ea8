package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Where the deadline of a stream can be seen, with Reactor's automatic context propagation on. */
class StreamDeadlineTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Shaped.class);

    private static final Duration PATIENCE = ofSeconds(30);

    private static Mono<String> timed(Mono<String> source) {
        return app.bean(Shaped.class).mono(source, StreamDeadlineTest::remaining);
    }

    private static String remaining() {
        return Deadline.current()
                .map(deadline -> deadline.remaining().toMillis() + " ms")
                .orElse("none");
    }

    @BeforeEach
    void propagate() {
        Hooks.enableAutomaticContextPropagation();
    }

    @AfterEach
    void leavesNothingOnTheThread() {
        Hooks.disableAutomaticContextPropagation();
        assertThat(Deadline.current()).isEmpty();
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void operatorsSeeItOnAnyThreadAndThoseDownstreamDoNot() {
        Sinks.One<String> foreign = Sinks.one();
        Mono<String> source = Mono.fromSupplier(StreamDeadlineTest::remaining)
                .subscribeOn(Schedulers.boundedElastic())
                .delayElement(ofMillis(1))
                .map(seen -> seen + ", " + remaining())
                .flatMap(seen -> foreign.asMono().map(value -> seen + ", " + remaining()))
                .publishOn(Schedulers.parallel())
                .map(seen -> seen + ", " + remaining());

        CompletableFuture<String> result =
                timed(source).map(seen -> seen + ", " + remaining()).toFuture();
        await().until(() -> foreign.currentSubscriberCount() == 1);
        assertThat(foreign.tryEmitValue("go").isSuccess()).isTrue();

        assertThat(result).succeedsWithin(PATIENCE).isEqualTo("100 ms, 100 ms, 100 ms, 100 ms, none");
    }

    @Test
    void streamsNestThroughTheContextAlone() {
        Hooks.disableAutomaticContextPropagation();
        Mono<String> inner = timed(Mono.deferContextual(
                context -> Mono.just(context.get(Deadline.class).remaining().toMillis() + " ms")));

        assertThat(timed(Mono.fromRunnable(() -> app.advance(40))
                                .publishOn(Schedulers.parallel())
                                .then(inner))
                        .block(PATIENCE))
                .isEqualTo("60 ms");
    }

    @Test
    void threadThatSeesItIsNotInterruptedAndItsFallbackSeesNone() {
        List<Object> seen = new ArrayList<>();

        String answer = timed(Mono.fromSupplier(() -> {
                    app.advance(100);
                    seen.addAll(List.of(
                            Deadline.current().orElseThrow().isExpired(),
                            Thread.currentThread().isInterrupted()));
                    return "late";
                }))
                .block(PATIENCE);

        assertThat(seen).containsExactly(true, false);
        assertThat(answer).isEqualTo("none");
    }

    @Test
    void workThatAnOperatorSetsOffLosesItOnceTheStreamHasEnded() {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        Mono<String> aside = Mono.fromSupplier(() -> ended.thenApply(none -> "").join() + remaining())
                .subscribeOn(Schedulers.boundedElastic());

        List<CompletableFuture<String>> seen = new ArrayList<>();
        timed(Mono.fromRunnable(() -> seen.add(aside.toFuture()))).block(PATIENCE);
        ended.complete(null);

        assertThat(seen.get(0)).succeedsWithin(PATIENCE).isEqualTo("none");
    }

    @Test
    void blockingCallInAnOperatorIsInsideIt() {
        TimerTemplate timers = app.bean(TimerTemplate.class);

        assertThat(timed(Mono.fromSupplier(() -> timers.call(ofSeconds(5), StreamDeadlineTest::remaining) + ", "
                                + timers.call(ofMillis(5), StreamDeadlineTest::remaining) + ", "
                                + Deadline.detached(StreamDeadlineTest::remaining) + ", " + remaining()))
                        .block(PATIENCE))
                .isEqualTo("100 ms, 5 ms, none, 100 ms");
    }

    @Test
    void blockingDeadlineStaysVisibleInAStreamThatItBlocksOn() {
        timed(Mono.empty()).block(PATIENCE);

        assertThat(app.bean(TimerTemplate.class)
                        .call(
                                ofMillis(70),
                                () -> Mono.fromSupplier(StreamDeadlineTest::remaining)
                                        .contextWrite(context -> context.put("key", "value"))
                                        .block(PATIENCE)))
                .isEqualTo("70 ms");
    }

    @Test
    void taskDecoratorCarriesNeitherAStreamsDeadlineNorABlockingOne() {
        SimpleAsyncTaskExecutor executor = new SimpleAsyncTaskExecutor();
        executor.setTaskDecorator(new ContextPropagatingTaskDecorator());
        Supplier<String> elsewhere = () -> CompletableFuture.supplyAsync(StreamDeadlineTest::remaining, executor)
                .join();

        assertThat(timed(Mono.fromSupplier(() -> remaining() + ", " + elsewhere.get()))
                        .block(PATIENCE))
                .isEqualTo("100 ms, none");
        assertThat(app.bean(TimerTemplate.class).call(ofMillis(100), elsewhere::get))
                .isEqualTo("none");
    }
}
