package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.CANCELLED;
import static dev.timerwheel.internal.call.Outcome.ERROR;
import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;

class FutureMethodTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Work.class);

    private final CompletableFuture<String> work = new CompletableFuture<>();

    @EnableAsync
    static class Work {

        @WheelTimeout("100ms")
        CompletableFuture<String> future(Callable<CompletableFuture<String>> body) throws Exception {
            return body.call();
        }

        @Async
        @WheelTimeout(value = "100ms", fallback = "plainAnswer")
        Future<String> plain(Runnable body, Future<String> answer) {
            body.run();
            return completedFuture("done");
        }

        Future<String> plainAnswer(Runnable body, Future<String> answer) {
            return answer;
        }

        @WheelTimeout("100ms")
        CompletionStage<String> stage(CompletionStage<String> work) {
            return work;
        }

        @WheelTimeout(value = "100ms", fallback = "answer")
        CompletableFuture<String> answered(
                Callable<CompletableFuture<String>> body, Supplier<CompletableFuture<String>> answer) throws Exception {
            return body.call();
        }

        CompletableFuture<String> answer(
                Callable<CompletableFuture<String>> body, Supplier<CompletableFuture<String>> answer) {
            return answer.get();
        }

        @Async
        @WheelTimeout("100ms")
        CompletableFuture<String> async(Runnable body) {
            body.run();
            return CompletableFuture.completedFuture("late");
        }

        @WheelTimeout("none")
        CompletableFuture<String> unlimited(CompletableFuture<String> work) {
            return work;
        }
    }

    private static Work bean() {
        return app.bean(Work.class);
    }

    private static Throwable failureOf(CompletionStage<?> stage) {
        assertThat(stage).isCompletedExceptionally();
        return catchThrowable(stage.toCompletableFuture()::get).getCause();
    }

    @AfterEach
    void leavesNoInterruptAndNoTimer() {
        MDC.clear();
        assertThat(Thread.interrupted()).isFalse();
        assertThat(Deadline.current()).isEmpty();
        assertThat(app.pending()).isZero();
    }

    @Test
    void failsAtTheLimitAndCancelsTheWork() {
        CompletionStage<String> result = bean().stage(work);
        app.advance(99);
        assertThat(result).isNotDone();
        app.advance(1);
        assertThat(failureOf(result)).hasMessageStartingWith("'Work.stage' exceeded its limit of 100 ms");
        assertThat(work).isCancelled();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
        assertThat(app.stats("Work.stage").overrunning()).isZero();
    }

    @Test
    void valuePasses() throws Exception {
        CompletableFuture<String> result = bean().future(() -> work);
        assertThat(app.pending()).isOne();
        work.complete("quick");
        assertThat(result).isCompletedWithValue("quick");
        assertThat(bean().future(() -> completedFuture("done"))).isCompletedWithValue("done");
        assertThat(bean().future(() -> null)).isNull();
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS, SUCCESS);
    }

    @Test
    void failurePassesWhetherThrownOrInTheFuture() throws Exception {
        IOException failure = new IOException();
        CompletableFuture<String> result = bean().answered(() -> work, () -> completedFuture("answer"));
        work.completeExceptionally(failure);
        assertThat(failureOf(result)).isSameAs(failure);
        assertThatThrownBy(() -> bean().future(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(app.outcomes()).containsExactly(ERROR, ERROR);
    }

    @Test
    void cancellingTheResultCancelsTheWork() throws Exception {
        bean().answered(() -> work, () -> completedFuture("answer")).cancel(true);
        assertThat(work).isCancelled();
        assertThat(app.outcomes()).containsExactly(CANCELLED);
    }

    @Test
    void timeBeforeTheFutureIsReturnedCounts() throws Exception {
        CompletableFuture<String> result = bean().future(() -> {
            app.advance(60);
            return work;
        });
        app.advance(39);
        assertThat(result).isNotDone();
        app.advance(1);
        assertThat(failureOf(result)).isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void blockingBeforeTheFutureIsReturnedIsInterruptedAndFailsTheFuture() throws Exception {
        CompletableFuture<String> result = bean().future(() -> {
            app.advance(100);
            Thread.sleep(60_000);
            return work;
        });
        assertThat(failureOf(result))
                .isInstanceOf(WheelTimeoutException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void workThatTakesOnTheDeadlineIsInterruptedAfterTheMethodHasReturned() throws Exception {
        AtomicReference<Deadline> deadline = new AtomicReference<>();
        CompletableFuture<String> result = bean().future(() -> {
            deadline.set(Deadline.current().orElseThrow());
            return work;
        });
        assertThatThrownBy(() -> deadline.get().call(() -> {
                    app.advance(100);
                    Thread.sleep(60_000);
                    return "slept";
                }))
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(failureOf(result)).isInstanceOf(WheelTimeoutException.class);
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void futureThatIsReturnedLateIsCancelledAndAnswered() throws Exception {
        Callable<CompletableFuture<String>> late = () -> {
            app.advance(100);
            return work;
        };
        assertThat(bean().answered(late, () -> completedFuture("answer"))).isCompletedWithValue("answer");
        assertThat(work).isCancelled();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void workThatRefusesCancellationIsOverrunningUntilItEnds() {
        CompletionStage<String> result = bean().stage(work.minimalCompletionStage());
        app.advance(100);
        assertThat(failureOf(result)).isInstanceOf(WheelTimeoutException.class);
        assertThat(app.stats("Work.stage").overrunning()).isOne();
        work.complete("late");
        assertThat(app.stats("Work.stage").overrunning()).isZero();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void fallbackAndCountHaveTheCallersContextAndFindTheWorkCancelled() throws Exception {
        MDC.put("user", "ada");
        CompletableFuture<String> result =
                bean().answered(() -> work, () -> completedFuture(MDC.get("user") + " " + work.isCancelled()));
        MDC.put("user", "someone else");
        app.advance(100);
        assertThat(result).isCompletedWithValue("ada true");
        assertThat(app.countedUsers()).containsExactly("ada");
        assertThat(MDC.get("user")).isEqualTo("someone else");
    }

    @Test
    void fallbacksExceptionFailsTheFuture() throws Exception {
        CompletableFuture<String> result = bean().answered(() -> work, () -> {
            throw new UnsupportedOperationException();
        });
        app.advance(100);
        assertThat(failureOf(result)).isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void failureOfAFallbacksPlainFutureIsNotWrappedTwice() {
        FutureTask<String> answer = new FutureTask<>(() -> {
            throw new UnsupportedOperationException();
        });
        answer.run();
        assertThat(bean().plain(() -> app.advance(100), answer))
                .failsWithin(Duration.ofSeconds(30))
                .withThrowableThat()
                .withCauseInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void cancellingTheResultCancelsThePendingAnswer() throws Exception {
        CompletableFuture<String> answer = new CompletableFuture<>();
        CompletableFuture<String> result = bean().answered(() -> work, () -> answer);
        app.advance(100);
        result.cancel(true);
        assertThat(answer).isCancelled();
    }

    @Test
    void outerLimitCapsTheFutureAndGetsNoFallback() throws Exception {
        CompletableFuture<String> result = app.bean(TimerTemplate.class)
                .named("outer")
                .call(ofMillis(30), () -> bean().answered(() -> work, () -> completedFuture("answer")));
        app.advance(30);
        assertThat(failureOf(result)).hasMessageStartingWith("'outer'");
        assertThat(work).isCancelled();
    }

    @Test
    void innerTimeoutGetsNoFallback() throws Exception {
        CompletableFuture<String> result = bean().answered(
                        () -> app.bean(TimerTemplate.class).timeout(ofMillis(30), work),
                        () -> completedFuture("answer"));
        app.advance(30);
        assertThat(failureOf(result)).hasMessageContaining("30 ms");
        assertThat(app.outcomes()).containsExactly(ERROR);
    }

    @Test
    void liftedLimitLeavesTheFutureAloneAndCountsItsEnd() {
        assertThat(bean().unlimited(work)).isSameAs(work);
        assertThat(app.outcomes()).isEmpty();
        work.complete("done");
        assertThat(app.outcomes()).containsExactly(SUCCESS);
    }

    @Test
    void closingTheWheelCancelsWaitingFutures() {
        App.runner(Work.class).run(context -> {
            CompletableFuture<String> result = context.getBean(Work.class).future(() -> work);
            context.getBean(TimerWheel.class).close();
            assertThat(result).isCancelled();
            assertThat(work).isCancelled();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"future", "answered", "async"})
    void cancellingTheFutureStopsItsWorkAsTheDeadlineWould(String method) throws Exception {
        CountDownLatch began = new CountDownLatch(1);
        CompletableFuture<Boolean> hook = new CompletableFuture<>();
        CompletableFuture<Boolean> interrupt = new CompletableFuture<>();
        Runnable query = () -> {
            Deadline.current().orElseThrow().onExpiry(() -> hook.complete(true));
            began.countDown();
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                interrupt.complete(true);
            }
        };
        Callable<CompletableFuture<String>> elsewhere =
                () -> CompletableFuture.runAsync(query, Deadline.propagating(task -> new Thread(task).start()))
                        .thenApply(nothing -> "late");
        CompletableFuture<String> result = switch (method) {
            case "future" -> bean().future(elsewhere);
            case "answered" -> bean().answered(elsewhere, () -> CompletableFuture.completedFuture("fallback"));
            default -> bean().async(query);
        };
        assertThat(began.await(30, TimeUnit.SECONDS)).isTrue();

        result.cancel(true);

        assertThat(CompletableFuture.allOf(hook, interrupt)).succeedsWithin(Duration.ofSeconds(30));
        assertThat(app.outcomes()).containsExactly(CANCELLED);
        await().until(() -> app.pending() == 0);
    }
}
