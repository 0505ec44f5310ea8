package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.CANCELLED;
import static dev.timerwheel.internal.call.Outcome.ERROR;
import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.reactivestreams.Publisher;
import org.slf4j.MDC;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.publisher.TestPublisher;
import reactor.test.subscriber.TestSubscriber;
import reactor.util.context.Context;

class PublisherMethodTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Work.class);

    private final TestPublisher<String> source =
            TestPublisher.createNoncompliant(TestPublisher.Violation.DEFER_CANCELLATION);

    static class Work {

        @WheelTimeout("100ms")
        Mono<String> mono(Mono<String> source) {
            return source;
        }

        @WheelTimeout("100ms")
        Flux<String> flux(Flux<String> source) {
            return source;
        }

        @WheelTimeout("100ms")
        Publisher<String> publisher(Publisher<String> source) {
            return source;
        }

        @WheelTimeout(idle = "100ms")
        Flux<String> gaps(Flux<String> source) {
            return source;
        }

        @WheelTimeout(value = "250ms", idle = "100ms", fallback = "rest")
        Flux<String> both(Flux<String> source) {
            return source;
        }

        Flux<String> rest(Flux<String> source, WheelTimeoutException e) {
            return Flux.just("after " + e.getLimit().toMillis());
        }

        @WheelTimeout(value = "100ms", fallback = "answer")
        Mono<String> answered(Mono<String> source, Supplier<String> answer) {
            return source;
        }

        Mono<String> answer(Mono<String> source, Supplier<String> answer) {
            String called = answer.get();
            return Mono.fromSupplier(() -> called + " " + answer.get());
        }
    }

    private static Work bean() {
        return app.bean(Work.class);
    }

    private static TestSubscriber<String> subscribe(Publisher<String> publisher) {
        return subscribe(publisher, Long.MAX_VALUE);
    }

    private static TestSubscriber<String> subscribe(Publisher<String> publisher, long demand) {
        TestSubscriber<String> subscriber =
                TestSubscriber.builder().initialRequest(demand).build();
        publisher.subscribe(subscriber);
        return subscriber;
    }

    @AfterEach
    void leavesNoInterruptAndNoTimer() {
        MDC.clear();
        assertThat(Thread.interrupted()).isFalse();
        assertThat(app.pending()).isZero();
    }

    @Test
    void eachSubscriptionHasABudgetOfItsOwn() {
        Mono<String> mono = bean().mono(Mono.never());
        app.advance(500);
        TestSubscriber<String> first = subscribe(mono);
        app.advance(50);
        TestSubscriber<String> second = subscribe(mono);
        app.advance(49);
        assertThat(first.isTerminated()).isFalse();
        app.advance(1);
        assertThat(first.expectTerminalError()).hasMessageStartingWith("'Work.mono' exceeded its limit of 100 ms");
        assertThat(second.isTerminated()).isFalse();
        app.advance(50);
        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT);
    }

    @Test
    void valuesAndErrorsPass() {
        IOException failure = new IOException();
        assertThat(bean().mono(Mono.just("a")).block()).isEqualTo("a");
        assertThat(bean().mono(Mono.empty()).block()).isNull();
        assertThat(subscribe(bean().publisher(Flux.just("a", "b"))).getReceivedOnNext())
                .containsExactly("a", "b");
        assertThat(subscribe(bean().both(Flux.error(failure))).expectTerminalError())
                .isSameAs(failure);
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS, SUCCESS, ERROR);
    }

    @Test
    void limitBoundsTheWholeStreamWithOneTerminalSignalAndDiscardsLateElements() {
        List<String> discarded = new ArrayList<>();
        TestSubscriber<String> subscriber =
                subscribe(bean().flux(source.flux()).doOnDiscard(String.class, discarded::add));
        app.advance(60);
        source.next("early");
        app.advance(40);
        source.assertWasCancelled();
        source.next("late").complete();
        assertThat(subscriber.getReceivedOnNext()).containsExactly("early");
        assertThat(subscriber.expectTerminalError()).isInstanceOf(WheelTimeoutException.class);
        assertThat(subscriber.getProtocolErrors()).isEmpty();
        assertThat(discarded).containsExactly("late");
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void lateValueOfAMonoIsDiscarded() {
        List<String> discarded = new ArrayList<>();
        TestSubscriber<String> subscriber =
                subscribe(bean().mono(source.mono()).doOnDiscard(String.class, discarded::add));
        app.advance(100);
        source.next("late");
        assertThat(subscriber.getReceivedOnNext()).isEmpty();
        assertThat(discarded).containsExactly("late");
    }

    @Test
    void timeoutWaitsForTheElementThatIsBeingDelivered() {
        List<String> signals = new ArrayList<>();
        bean().flux(source.flux())
                .subscribe(
                        element -> {
                            app.advance(100);
                            signals.add(element);
                        },
                        failure -> signals.add("timeout"));
        source.next("element");
        assertThat(signals).containsExactly("element", "timeout");
    }

    @Test
    void cancellationStopsTheWorkUnlessTheSubscriberHasEnough() {
        List<String> stopped = new ArrayList<>();
        Function<String, Flux<String>> stream = name -> app.bean(Work.class).flux(Flux.deferContextual(context -> {
            context.get(Deadline.class).onExpiry(() -> stopped.add(name));
            return Flux.just("first").concatWith(Flux.never());
        }));

        assertThat(stream.apply("enough").blockFirst()).isEqualTo("first");
        stream.apply("given up").subscribe().dispose();

        assertThat(stopped).containsExactly("given up");
        assertThat(app.outcomes()).containsExactly(CANCELLED, CANCELLED);
    }

    @Test
    void cancellationReleasesTheTimersAndReachesTheSource() {
        subscribe(bean().both(source.flux())).cancel();
        source.assertWasCancelled();
        assertThat(app.outcomes()).containsExactly(CANCELLED);
    }

    @Test
    void idleLimitIsOneTimerThatEachElementResets() {
        TestSubscriber<String> subscriber = subscribe(bean().gaps(source.flux()));
        for (int i = 0; i < 5; i++) {
            app.advance(99);
            source.next("element");
            assertThat(app.pending()).isOne();
        }
        app.advance(99);
        assertThat(subscriber.isTerminated()).isFalse();
        app.advance(1);
        assertThat(subscriber.expectTerminalError()).hasMessageContaining("limit of 100 ms (elapsed: 100 ms)");
        source.assertWasCancelled();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void gapCountsOnlyWhileThereIsDemand() {
        TestSubscriber<String> subscriber = subscribe(bean().gaps(source.flux()), 0);
        app.advance(1000);
        subscriber.request(1);
        app.advance(99);
        source.next("element");
        app.advance(1000);
        subscriber.request(1);
        app.advance(99);
        subscriber.request(1);
        assertThat(subscriber.isTerminated()).isFalse();
        app.advance(1);
        assertThat(subscriber.isTerminatedError()).isTrue();
    }

    @Test
    void slowSubscriberIsNotAGap() {
        Flux<String> slowlyConsumed = bean().gaps(Flux.just("a", "b")).doOnNext(element -> app.advance(500));
        assertThat(subscribe(slowlyConsumed).isTerminatedComplete()).isTrue();
    }

    @Test
    void fallbackContinuesTheStreamAfterEitherLimit() {
        TestSubscriber<String> silent = subscribe(bean().both(Flux.never()));
        TestSubscriber<String> endless = subscribe(bean().both(source.flux()));
        app.advance(90);
        source.next("a");
        app.advance(90);
        source.next("b");
        app.advance(70);
        assertThat(silent.getReceivedOnNext()).containsExactly("after 100");
        assertThat(endless.getReceivedOnNext()).containsExactly("a", "b", "after 250");
        assertThat(endless.isTerminatedComplete()).isTrue();
    }

    @Test
    void fallbackAndCountHaveTheSubscribersThreadLocals() {
        MDC.put("user", "ada");
        TestSubscriber<String> subscriber = subscribe(bean().answered(Mono.never(), () -> MDC.get("user")));
        MDC.clear();
        app.advance(100);
        assertThat(subscriber.getReceivedOnNext()).containsExactly("ada ada");
        assertThat(app.countedUsers()).containsExactly("ada");
    }

    @Test
    void fallbackHasTheObservationOfTheReactorContext() {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(context -> true);
        Supplier<String> current =
                () -> registry.getCurrentObservation().getContext().getName();
        TestSubscriber<String> subscriber = subscribe(bean().answered(Mono.never(), current)
                .contextWrite(Context.of("micrometer.observation", Observation.start("request", registry))));
        app.advance(100);
        assertThat(subscriber.getReceivedOnNext()).containsExactly("request request");
    }

    @Test
    void fallbackAnswersNeitherAnInnerNorAnOuterLimit() {
        Mono<String> inner = bean().mono(Mono.never()).cache();
        subscribe(inner);
        app.advance(70);
        TestSubscriber<String> around = subscribe(bean().answered(inner, () -> "answer"));
        TestSubscriber<String> within = app.bean(TimerTemplate.class)
                .named("outer")
                .call(ofMillis(30), () -> subscribe(bean().answered(Mono.never(), () -> "answer")));
        app.advance(100);
        assertThat(around.expectTerminalError()).hasMessageStartingWith("'Work.mono'");
        assertThat(within.expectTerminalError()).hasMessageStartingWith("'outer'");
    }

    @Test
    void sourceThatIsSubscribedToAfterItsLimitIsOverrunningToo() {
        List<Long> seen = new ArrayList<>();
        Mono<String> late = Mono.defer(() -> {
            seen.add((long) app.stats("Work.mono").overrunning());
            return Mono.never();
        });
        TestSubscriber<String> subscriber = subscribe(bean().mono(late).doOnSubscribe(early -> app.advance(100)));
        assertThat(seen).containsExactly(1L);
        assertThat(subscriber.expectTerminalError()).isInstanceOf(WheelTimeoutException.class);
        assertThat(app.stats("Work.mono").overrunning()).isZero();
    }

    @Test
    void sourceThatHoldsTheSubscribingThreadIsOverrunningButNotInterrupted() {
        AtomicReference<String> seen = new AtomicReference<>();
        TestSubscriber<String> subscriber = subscribe(bean().mono(Mono.fromCallable(() -> {
            app.advance(100);
            seen.set(app.stats("Work.mono").overrunning() + " "
                    + Thread.currentThread().isInterrupted());
            return "late";
        })));
        assertThat(seen).hasValue("1 false");
        assertThat(subscriber.expectTerminalError()).isInstanceOf(WheelTimeoutException.class);
        assertThat(app.stats("Work.mono").overrunning()).isZero();
    }

    @Test
    void fullWheelRefusesTheSubscription() {
        App.runner(Work.class)
                .withPropertyValues("timer-wheel.loops=1", "timer-wheel.max-pending-per-loop=1")
                .run(context -> {
                    assertThat(subscribe(context.getBean(Work.class).both(Flux.never()))
                                    .expectTerminalError())
                            .isInstanceOf(RejectedExecutionException.class);
                    assertThat(context.getBean(TimerWheel.class).pending()).isZero();
                    assertThat(App.stats(context, "Work.both").calls()).isOne();
                });
    }
}
