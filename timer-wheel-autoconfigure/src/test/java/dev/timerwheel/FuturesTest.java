package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.internal.call.Outcome;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class FuturesTest extends OnVirtualTime {

    private final CompletableFuture<String> work = new CompletableFuture<>();

    @Test
    void afterCompletesAtItsDelay() {
        CompletableFuture<Void> sleep = timers.after(ofMillis(100));

        advance(99);
        assertThat(sleep).isNotDone();
        advance(1);
        assertThat(sleep).isCompleted();
    }

    @Test
    void howeverAFutureEndsItsTimerIsReleased() {
        CompletableFuture<String> failing = new CompletableFuture<>();
        List<CompletableFuture<?>> futures = List.of(
                timers.after(ofSeconds(1)),
                timers.after(ofSeconds(1)),
                timers.timeout(ofSeconds(1), work),
                timers.timeout(ofSeconds(1), failing),
                timers.timeout(ofSeconds(1), new CompletableFuture<>()),
                timers.timeout(ofSeconds(1), new CompletableFuture<>()));
        assertThat(wheel.pending()).isEqualTo(6);

        futures.get(0).cancel(false);
        futures.get(1).complete(null);
        work.complete("done");
        failing.completeExceptionally(new IOException());
        futures.get(4).cancel(false);
        futures.get(5).complete(null);

        assertThat(futures).allMatch(CompletableFuture::isDone);
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void workThatEndsInTimePassesUnchanged() {
        IOException failure = new IOException();
        CompletableFuture<String> result = timers.timeout(ofMillis(100), work);
        advance(99);
        work.complete("done");

        assertThat(result).isNotSameAs(work).isCompletedWithValue("done");
        assertThat(failureOf(timers.timeout(ofMillis(100), CompletableFuture.failedFuture(failure))))
                .isSameAs(failure);
        assertThat(timers.timeout(ZERO, CompletableFuture.completedStage("ready")))
                .isCompletedWithValue("ready");
    }

    @Test
    void expiryFailsTheResultAndThenCancelsTheWork() {
        CompletableFuture<String> result = timers.named("lookup").timeout(ofMillis(100), work);
        CompletableFuture<Boolean> resultWasDone = work.handle((value, failure) -> result.isDone());

        advance(100);

        assertThat(failureOf(result))
                .isInstanceOf(WheelTimeoutException.class)
                .hasMessage("'lookup' exceeded its limit of 100 ms (elapsed: 100 ms)");
        assertThat(work).isCancelled();
        assertThat(resultWasDone).isCompletedWithValue(true);
    }

    @Test
    void stageThatRefusesCancellingStillTimesOut() {
        CompletableFuture<String> result = timers.timeout(ofMillis(100), work.minimalCompletionStage());

        advance(100);

        assertThat(failureOf(result)).isInstanceOf(WheelTimeoutException.class);
        assertThat(work).isNotDone();
        assertThat(counters().failures()).isZero();
    }

    @Test
    void cancellingTheResultCancelsTheWork() {
        timers.timeout(ofSeconds(1), work).cancel(false);

        assertThat(work).isCancelled();
    }

    @Test
    void currentDeadlineCapsTheLimitEvenAfterItsCallHasReturned() {
        CompletableFuture<String> result =
                timers.named("outer").call(ofMillis(100), () -> timers.timeout(ofSeconds(5), work));

        advance(99);
        assertThat(result).isNotDone();
        advance(1);

        assertThat(failureOf(result)).hasMessageContaining("'outer' exceeded its limit of 100 ms");
    }

    @Test
    void refusedCallbackFailsItsFutureAndIsCounted() {
        RejectedExecutionException refusal = new RejectedExecutionException("on purpose");
        TimerTemplate refusing = timers.withExecutor(task -> {
            throw refusal;
        });
        CompletableFuture<Void> sleep = refusing.after(ofMillis(1));
        CompletableFuture<String> result = refusing.timeout(ofMillis(1), work);

        advance(1);

        assertThat(failureOf(sleep)).isSameAs(refusal);
        assertThat(failureOf(result)).isSameAs(refusal);
        assertThat(counters().failures()).isEqualTo(2);
        assertThat(counters().backlog()).isZero();
    }

    @Test
    void closingCancelsEveryWaitingFuture() {
        CompletableFuture<Void> sleep = timers.after(ofSeconds(1));
        CompletableFuture<String> result = timers.timeout(ofSeconds(1), work);

        wheel.close();

        assertThatThrownBy(sleep::join).isInstanceOf(CancellationException.class);
        assertThat(result).isCancelled();
        assertThat(work).isCancelled();
    }

    @Test
    void namedFutureIsCountedOnceWithItsOutcome() {
        List<Outcome> outcomes = new ArrayList<>();
        wheel.guard.calls().subscribe(stats -> (outcome, nanos, nowNanos) -> outcomes.add(outcome));
        TimerTemplate named = timers.named("lookup");

        assertThat(named.timeout(ofMillis(1), CompletableFuture.completedFuture(1)))
                .isCompleted();
        assertThat(named.timeout(ofMillis(1), CompletableFuture.failedFuture(new IOException())))
                .isCompletedExceptionally();
        named.timeout(ofMillis(1), new CompletableFuture<>()).cancel(true);
        CompletableFuture<String> slow = named.timeout(ofMillis(1), work);
        advance(1);
        wheel.close();

        assertThat(slow).isCompletedExceptionally();
        assertThatThrownBy(() -> named.timeout(ofMillis(1), work).join())
                .isInstanceOf(RejectedExecutionException.class);
        assertThat(outcomes)
                .containsExactly(Outcome.SUCCESS, Outcome.ERROR, Outcome.CANCELLED, Outcome.TIMEOUT, Outcome.REJECTED);
    }

    private static Throwable failureOf(CompletableFuture<?> future) {
        assertThat(future).isCompletedExceptionally();
        return catchThrowable(future::join).getCause();
    }
}
