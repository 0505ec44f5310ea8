package dev.timerwheel.bench.application;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import dev.failsafe.Timeout;
import dev.failsafe.TimeoutExceededException;
import dev.timerwheel.WheelTimeout;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Calls of each shape to something that never answers, under one library's limits. Each ends in a fallback that blocks. */
interface Dependency {

    String FALLBACK = "fallback";

    /** Short, so that a servlet container's threads can make all the blocking calls in about a second. */
    int BLOCKING_MILLIS = 10;

    int ASYNC_MILLIS = 1000;
    int FALLBACK_MILLIS = 10;
    int UNRELATED_MILLIS = 50;

    String blocking() throws Exception;

    CompletableFuture<String> future();

    Mono<String> mono();

    Flux<String> flux();

    /** Hangs under a limit of another name, and returns when that has expired. */
    String unrelated() throws Exception;

    private static String hang() throws InterruptedException {
        Thread.sleep(60_000);
        return "answer";
    }

    private static String slowFallback() {
        Pace.until(System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(FALLBACK_MILLIS));
        return FALLBACK;
    }

    enum Subject {
        WHEEL("Timer Wheel"),
        RESILIENCE4J("Resilience4j"),
        FAILSAFE("Failsafe");

        final String title;

        Subject(String title) {
            this.title = title;
        }

        Dependency start(int callers) {
            return switch (this) {
                // These names never answer, so after 2 s their calls would be refused, and no longer time out.
                case WHEEL ->
                    new Boot(OnWheel.class)
                            .withTimerWheel()
                            .withProperties("timer-wheel.overload.enabled=false")
                            .start()
                            .getBean(Dependency.class);
                case RESILIENCE4J -> new OnResilience4j(callers);
                case FAILSAFE -> new OnFailsafe();
            };
        }
    }

    class OnWheel implements Dependency {

        @Override
        @WheelTimeout(value = BLOCKING_MILLIS + "ms", fallback = "value")
        public String blocking() throws InterruptedException {
            return hang();
        }

        @Override
        @WheelTimeout(value = ASYNC_MILLIS + "ms", fallback = "asFuture")
        public CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }

        @Override
        @WheelTimeout(value = ASYNC_MILLIS + "ms", fallback = "asMono")
        public Mono<String> mono() {
            return Mono.never();
        }

        @Override
        @WheelTimeout(value = ASYNC_MILLIS + "ms", fallback = "asFlux")
        public Flux<String> flux() {
            return Flux.never();
        }

        @Override
        @WheelTimeout(value = UNRELATED_MILLIS + "ms", fallback = "atOnce")
        public String unrelated() throws InterruptedException {
            return hang();
        }

        String value() {
            return slowFallback();
        }

        CompletableFuture<String> asFuture() {
            return CompletableFuture.completedFuture(slowFallback());
        }

        Mono<String> asMono() {
            return Mono.just(slowFallback());
        }

        Flux<String> asFlux() {
            return Flux.just(slowFallback());
        }

        String atOnce() {
            return FALLBACK;
        }
    }

    /** A peer limits a stream as a future. Fallbacks stay off its timer, on as many threads for each shape as ours get. */
    abstract class OnPeer implements Dependency {

        private static final int FALLBACK_THREADS = 64;

        private final Executor futures = Executors.newFixedThreadPool(FALLBACK_THREADS);
        private final Executor monos = Executors.newFixedThreadPool(FALLBACK_THREADS);
        private final Executor fluxes = Executors.newFixedThreadPool(FALLBACK_THREADS);

        abstract CompletableFuture<String> limit(CompletableFuture<String> work);

        @Override
        public CompletableFuture<String> future() {
            return withFallback(new CompletableFuture<>(), futures);
        }

        @Override
        public Mono<String> mono() {
            return Mono.fromFuture(() -> withFallback(Mono.<String>never().toFuture(), monos));
        }

        @Override
        public Flux<String> flux() {
            return Mono.fromFuture(
                            () -> withFallback(Flux.<String>never().next().toFuture(), fluxes))
                    .flux();
        }

        private CompletableFuture<String> withFallback(CompletableFuture<String> work, Executor pool) {
            return limit(work).exceptionallyAsync(timeout -> slowFallback(), pool);
        }
    }

    final class OnResilience4j extends OnPeer {

        private final TimeLimiter blocking = TimeLimiter.of(Duration.ofMillis(BLOCKING_MILLIS));
        private final TimeLimiter async = TimeLimiter.of(Duration.ofMillis(ASYNC_MILLIS));
        private final TimeLimiter unrelated = TimeLimiter.of(Duration.ofMillis(UNRELATED_MILLIS));

        /** Of the size that its annotation uses. */
        private final ScheduledExecutorService timer =
                Executors.newScheduledThreadPool(Runtime.getRuntime().availableProcessors());

        /** It can only limit a future, so each blocking caller needs a second thread. */
        private final ExecutorService bodies;

        OnResilience4j(int callers) {
            bodies = Executors.newFixedThreadPool(callers);
        }

        @Override
        public String blocking() throws Exception {
            try {
                return blocking.executeFutureSupplier(() -> bodies.submit(() -> hang()));
            } catch (TimeoutException e) {
                return slowFallback();
            }
        }

        @Override
        public String unrelated() throws Exception {
            try {
                return unrelated.executeFutureSupplier(() -> bodies.submit(() -> hang()));
            } catch (TimeoutException e) {
                return FALLBACK;
            }
        }

        @Override
        CompletableFuture<String> limit(CompletableFuture<String> work) {
            return async.executeCompletionStage(timer, () -> work).toCompletableFuture();
        }
    }

    final class OnFailsafe extends OnPeer {

        private final FailsafeExecutor<String> blocking = interrupting(BLOCKING_MILLIS);
        private final FailsafeExecutor<String> async =
                Failsafe.with(Timeout.<String>of(Duration.ofMillis(ASYNC_MILLIS)));
        private final FailsafeExecutor<String> unrelated = interrupting(UNRELATED_MILLIS);

        @Override
        public String blocking() {
            try {
                return blocking.get(() -> hang());
            } catch (TimeoutExceededException e) {
                Thread.interrupted(); // its interrupt can outlast the call
                return slowFallback();
            }
        }

        @Override
        public String unrelated() {
            try {
                return unrelated.get(() -> hang());
            } catch (TimeoutExceededException e) {
                Thread.interrupted();
                return FALLBACK;
            }
        }

        @Override
        CompletableFuture<String> limit(CompletableFuture<String> work) {
            return async.getStageAsync(() -> work);
        }

        private static FailsafeExecutor<String> interrupting(int millis) {
            return Failsafe.with(Timeout.<String>builder(Duration.ofMillis(millis))
                    .withInterrupt()
                    .build());
        }
    }
}
