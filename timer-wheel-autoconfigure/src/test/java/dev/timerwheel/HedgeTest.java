package dev.timerwheel;

import static dev.timerwheel.OnRealThreads.awaitOpen;
import static dev.timerwheel.OnRealThreads.eventually;
import static dev.timerwheel.OnRealThreads.resultOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.call.CallStats;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class HedgeTest extends OnVirtualTime {

    private static final Duration LIMIT = ofSeconds(3);
    private static final Duration DELAY = ofMillis(50);

    private final TimerTemplate quotes = timers.named("quotes");
    private final CallStats stats = wheel.guard.named("quotes").stats();
    private final AtomicInteger attempts = new AtomicInteger();
    private final Thread caller = Thread.currentThread();

    @Test
    void quickCallHasOneAttempt() {
        assertThat(quotes.hedge(LIMIT, DELAY, attempts::incrementAndGet)).isOne();

        assertThat(stats.calls()).isOne();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void secondAttemptWinsAndTheFirstIsStopped() throws Exception {
        Hanging first = new Hanging();

        String answer = hedge(first::call, () -> {
            awaitOpen(first.began);
            return "left: " + Deadline.current().orElseThrow().remaining().toMillis();
        });

        assertThat(answer).isEqualTo("left: 2950");
        assertThat(resultOf(first.ended)).containsExactly("hook", "interrupt");
        assertThat(stats.calls()).isOne();
        assertThat(stats.timeouts()).isZero();
    }

    @Test
    void failureBeforeTheDelayIsNotRetried() {
        assertThatThrownBy(() -> quotes.hedge(LIMIT, DELAY, () -> {
                    throw new IOException("attempt " + attempts.incrementAndGet());
                }))
                .isInstanceOf(IOException.class);

        assertThat(attempts).hasValue(1);
    }

    @Test
    void successAfterTheOthersFailureWins() throws Exception {
        CompletableFuture<Thread> second = new CompletableFuture<>();

        String answer = hedge(
                () -> {
                    Thread other = resultOf(second);
                    eventually().until(() -> other.getState() != Thread.State.RUNNABLE);
                    return "slow";
                },
                () -> {
                    second.complete(Thread.currentThread());
                    throw new IOException("reset");
                });

        assertThat(answer).isEqualTo("slow");
    }

    @Test
    void twoFailuresAreBothReported() {
        CountDownLatch secondBegan = new CountDownLatch(1);

        assertThatThrownBy(() -> hedge(
                        () -> {
                            awaitOpen(secondBegan);
                            throw new IOException("one");
                        },
                        () -> {
                            secondBegan.countDown();
                            throw new IOException("two");
                        }))
                .isInstanceOf(IOException.class)
                .satisfies(failure -> assertThat(failure.getSuppressed()).hasSize(1));
    }

    @Test
    void limitStopsBoth() {
        Hanging first = new Hanging();

        assertThatThrownBy(() -> hedge(first::call, () -> {
                    awaitOpen(first.began);
                    time.advance(LIMIT);
                    return "late";
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(first.stops).containsExactly("hook", "interrupt");
        assertThat(stats.timeouts()).isOne();
    }

    @Test
    void callerDoesNotWaitForTheLoserWhoseResultIsClosed() throws Exception {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        CountDownLatch closed = new CountDownLatch(1);
        AutoCloseable winner = () -> attempts.set(-1);

        AutoCloseable answer = this.<AutoCloseable>hedge(
                () -> {
                    gate.join();
                    return closed::countDown;
                },
                () -> winner);
        gate.complete(null);

        assertThat(answer).isSameAs(winner);
        awaitOpen(closed);
        assertThat(attempts).hasValue(2);
    }

    @Test
    void beyondABurstOneCallInTenGetsASecondAttempt() throws Exception {
        for (int burst = 0; burst < 5; burst++) {
            assertThat(hedge(new Hanging()::call, () -> "second")).isEqualTo("second");
        }

        String answer = hedge(
                () -> new CompletableFuture<String>()
                        .completeOnTimeout("first", 200, MILLISECONDS)
                        .get(),
                () -> "second");
        assertThat(answer).isEqualTo("first");
        assertThat(attempts).hasValue(1);

        for (int quick = 0; quick < 4; quick++) {
            quotes.hedge(LIMIT, DELAY, () -> "quick");
        }
        assertThat(hedge(new Hanging()::call, () -> "second")).isEqualTo("second");
    }

    /** The first attempt lets the delay pass before it does its work. */
    private <T> T hedge(TimedCall<T, Exception> first, TimedCall<T, Exception> second) throws Exception {
        attempts.set(0);
        return quotes.hedge(LIMIT, DELAY, () -> {
            if (attempts.incrementAndGet() > 1) {
                return second.call();
            }
            eventually().until(() -> caller.getState() == Thread.State.TIMED_WAITING);
            time.advance(DELAY);
            return first.call();
        });
    }
}
