package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.MDC;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;
import reactor.test.subscriber.TestSubscriber;

/** What virtual time cannot show: which thread does what, and races with a real loop. */
class RealThreadsTest {

    @RegisterExtension
    static final App app = new App(Work.class, Background.class);

    private static final Duration PATIENCE = ofSeconds(30);

    private final AtomicBoolean released = new AtomicBoolean();

    /** A source whose limit has passed by the time it is subscribed to is cancelled on the subscribing thread. */
    private final Scheduler newThreads = Schedulers.fromExecutor(new SimpleAsyncTaskExecutor("subscriber-"));

    static class Work {

        @WheelTimeout("2ms")
        String brief(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout("50ms")
        CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @WheelTimeout(value = "50ms", fallback = "thread")
        Mono<String> mono() {
            return Mono.never();
        }

        Mono<String> thread() {
            return Mono.just(Thread.currentThread().getName());
        }

        @WheelTimeout(value = "3ms", idle = "1ms")
        Flux<Integer> stream(Flux<Integer> source) {
            return source;
        }
    }

    @EnableAsync
    static class Background {

        @Bean
        static Executor taskExecutor() {
            return new SimpleAsyncTaskExecutor("async-");
        }

        @Async
        @WheelTimeout("50ms")
        CompletableFuture<String> future(Callable<String> body) throws Exception {
            return completedFuture(body.call());
        }

        @Async
        @WheelTimeout(value = "50ms", fallback = "user")
        CompletableFuture<String> answered(Callable<String> body) throws Exception {
            return completedFuture(body.call());
        }

        CompletableFuture<String> user(Callable<String> body) {
            return completedFuture(MDC.get("user"));
        }

        @Async
        @WheelTimeout("1m")
        CompletableFuture<String> patient(Callable<String> body) throws Exception {
            return completedFuture(body.call());
        }

        @Async
        @WheelTimeout("50ms")
        Future<String> plain(Future<String> work) {
            return work;
        }

        @Async
        @WheelTimeout(value = "50ms", fallback = "report")
        void forgotten(CompletableFuture<String> report) throws InterruptedException {
            Thread.sleep(60_000);
        }

        void report(CompletableFuture<String> report) {
            report.complete(Thread.currentThread().getName());
        }
    }

    private static Work work() {
        return app.bean(Work.class);
    }

    private static Background background() {
        return app.bean(Background.class);
    }

    private static String sleep() throws InterruptedException {
        Thread.sleep(60_000);
        return "slept";
    }

    private static void assertTimesOut(Future<?> future) {
        assertThat(future).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(WheelTimeoutException.class);
    }

    private String ignoreInterrupts() {
        while (!released.get()) {
            Thread.interrupted();
            LockSupport.parkNanos(1_000_000);
        }
        return "released";
    }

    @AfterEach
    void release() {
        MDC.clear();
        released.set(true);
        await().atMost(PATIENCE).until(() -> app.pending() == 0);
    }

    @Test
    void noInterruptOutlivesACallThatEndsAroundItsLimit() throws Exception {
        Random random = new Random(1);
        List<Outcome> seen = new ArrayList<>();
        // Every tenth body waits for its interrupt, and a slow machine goes on until it has let one succeed.
        for (int i = 0; i < 400 || !seen.contains(SUCCESS); i++) {
            boolean waits = i % 10 == 0;
            long endNanos = System.nanoTime() + random.nextLong(1_000_000, 4_000_000);
            try {
                work().brief(() -> {
                    while (System.nanoTime() - endNanos < 0
                            || (waits && !Thread.currentThread().isInterrupted())) {
                        LockSupport.parkNanos(50_000);
                    }
                    return "done";
                });
                seen.add(SUCCESS);
            } catch (WheelTimeoutException expected) {
                seen.add(TIMEOUT);
                assertThat(expected.getElapsed()).isGreaterThanOrEqualTo(ofMillis(2));
            }
            LockSupport.parkNanos(100_000);
            assertThat(Thread.interrupted()).isFalse();
        }
        assertThat(app.outcomes()).isEqualTo(seen).contains(SUCCESS, TIMEOUT);
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadIsInterrupted() {
        assertTimesOut(new VirtualThreadTaskExecutor().submit(() -> work().brief(RealThreadsTest::sleep)));
    }

    @Test
    void dependentsAndFallbacksNeverRunOnALoop() {
        CompletableFuture<String> dependent = work().future(new CompletableFuture<>())
                .handle((value, failure) -> Thread.currentThread().getName());
        assertThat(dependent).succeedsWithin(PATIENCE).asString().doesNotMatch("timer-wheel-\\d+");
        assertThat(work().mono().block(PATIENCE)).startsWith("timer-wheel-").doesNotMatch("timer-wheel-\\d+");
    }

    @Test
    void futureFailsAndItsWorkIsCancelledWhileTheWorkAndADependentAreStuck() {
        CompletableFuture<String> stuck =
                CompletableFuture.supplyAsync(this::ignoreInterrupts, new SimpleAsyncTaskExecutor());
        CompletableFuture<String> result = work().future(stuck);
        Thread test = Thread.currentThread();
        CompletableFuture<String> dependent =
                result.handle((value, failure) -> Thread.currentThread() == test ? "released" : ignoreInterrupts());
        await().atMost(PATIENCE).until(() -> result.isCompletedExceptionally() && stuck.isCancelled());
        released.set(true);
        assertThat(dependent).succeedsWithin(PATIENCE).isEqualTo("released");
    }

    @Test
    void subscribersAreToldOnTimeWhileMoreSourcesBlockInCancelThanANameHasThreads() {
        CompletableFuture<Void> cancelMayReturn = new CompletableFuture<>();
        List<String> threads = new CopyOnWriteArrayList<>();
        Runnable note = () -> threads.add(Thread.currentThread().getName());
        Flux<Integer> stuck =
                Flux.<Integer>never().doOnCancel(cancelMayReturn::join).doOnCancel(note);
        try {
            IntStream.range(0, 20)
                    .mapToObj(i -> work().stream(stuck)
                            .doOnError(timeout -> note.run())
                            .subscribeOn(newThreads)
                            .then()
                            .toFuture())
                    .toList()
                    .forEach(RealThreadsTest::assertTimesOut);
        } finally {
            cancelMayReturn.complete(null);
        }
        assertThat(threads).isNotEmpty().noneMatch(name -> name.matches("timer-wheel-(expiry-)?\\d+"));
    }

    @Test
    void subscriberIsToldWhileASourceThatWasSubscribedToAfterItsLimitBlocksInCancel() {
        CompletableFuture<String> cancelling = new CompletableFuture<>();
        Flux<Integer> stuck = Flux.<Integer>never().doOnCancel(() -> {
            cancelling.complete(Thread.currentThread().getName());
            ignoreInterrupts();
        });
        Flux<Integer> late = Flux.from(subscriber -> {
            await().atMost(PATIENCE).until(() -> app.outcomes().contains(TIMEOUT));
            stuck.subscribe(subscriber);
        });
        assertTimesOut(work().stream(late).subscribeOn(newThreads).then().toFuture());
        assertThat(cancelling).succeedsWithin(PATIENCE);
        assertThat(app.stats("Work.stream").overrunning()).isPositive();
        released.set(true);
        await().atMost(PATIENCE).until(() -> app.stats("Work.stream").overrunning() == 0);
    }

    @Test
    void streamThatRacesItsLimitsLosesNoElementAndEndsOnce() {
        int subscriptions = 200;
        Random random = new Random(2);
        AtomicInteger unaccounted = new AtomicInteger();
        for (int i = 0; i < subscriptions; i++) {
            long gapNanos = random.nextLong(1_500_000);
            Flux<Integer> source = Flux.range(0, 3)
                    .hide()
                    .doOnNext(element -> {
                        unaccounted.incrementAndGet();
                        LockSupport.parkNanos(gapNanos);
                    })
                    .subscribeOn(Schedulers.boundedElastic());
            TestSubscriber<Integer> subscriber = TestSubscriber.create();
            work().stream(source)
                    .doOnNext(element -> unaccounted.decrementAndGet())
                    .doOnDiscard(Integer.class, element -> unaccounted.decrementAndGet())
                    .subscribe(subscriber);
            subscriber.block(PATIENCE);
            assertThat(subscriber.getProtocolErrors()).isEmpty();
        }
        await().until(() -> unaccounted.get() == 0);
        await().until(() -> app.stats("Work.stream").overrunning() == 0);
        assertThat(app.outcomes()).hasSize(subscriptions).isSubsetOf(SUCCESS, TIMEOUT);
    }

    @Test
    void asyncMethodPassesItsResultFromItsExecutor() throws Exception {
        assertThat(background().patient(() -> Thread.currentThread().getName()))
                .succeedsWithin(PATIENCE)
                .asString()
                .startsWith("async-");
        assertThat(app.outcomes()).containsExactly(SUCCESS);
    }

    @Test
    void asyncMethodIsInterruptedOnItsOwnThread() throws Exception {
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        assertTimesOut(background().future(() -> String.valueOf(thrown.complete(catchThrowable(() -> sleep())))));
        assertThat(thrown).succeedsWithin(PATIENCE).isInstanceOf(InterruptedException.class);
    }

    @Test
    void asyncFutureFailsWhileItsBodyIgnoresTheInterrupt() throws Exception {
        assertTimesOut(background().future(this::ignoreInterrupts));
        assertThat(app.stats("Background.future").overrunning()).isPositive();
        released.set(true);
        await().until(() -> app.stats("Background.future").overrunning() == 0);
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void fallbackOfAnAsyncFutureHasTheCallersContext() throws Exception {
        MDC.put("user", "ada");
        assertThat(background().answered(this::ignoreInterrupts))
                .succeedsWithin(PATIENCE)
                .isEqualTo("ada");
    }

    @Test
    void plainFutureOfAnAsyncMethodIsCancelled() {
        FutureTask<String> never = new FutureTask<>(() -> "never run");
        assertTimesOut(background().plain(never));
        assertThat(never).isCancelled();
    }

    @Test
    void voidAsyncMethodGetsItsFallbackOnItsOwnThread() throws Exception {
        CompletableFuture<String> report = new CompletableFuture<>();
        background().forgotten(report);
        assertThat(report).succeedsWithin(PATIENCE).asString().startsWith("async-");
    }
}
