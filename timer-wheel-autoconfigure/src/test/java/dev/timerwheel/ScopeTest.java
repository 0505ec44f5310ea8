package dev.timerwheel;

import static dev.timerwheel.OnRealThreads.awaitOpen;
import static dev.timerwheel.OnRealThreads.eventually;
import static dev.timerwheel.OnRealThreads.resultOf;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.timerwheel.internal.call.CallStats;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Forks run on real threads. Time is virtual, so whatever ends without an advance was not ended by a limit. */
class ScopeTest extends OnVirtualTime {

    private static final Duration LIMIT = ofSeconds(3);
    private static final int THREADS_OF_THE_POOL = 512;

    private final TimerTemplate offers = timers.named("offers");
    private final CallStats stats = wheel.guard.named("offers").stats();
    private final Hanging hanging = new Hanging();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();

    @AfterEach
    void nothingIsLeft() {
        gate.complete(null);
        assertThat(Thread.interrupted()).isFalse();
        eventually().until(() -> wheel.pending() == 0);
    }

    @Test
    void forksRunSideBySideUnderTheScopesDeadline() {
        CountDownLatch both = new CountDownLatch(2);
        try (TimedScope scope = offers.scope(LIMIT)) {
            List<Supplier<Duration>> results = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                results.add(scope.fork(() -> {
                    both.countDown();
                    awaitOpen(both);
                    return Deadline.current().orElseThrow().remaining();
                }));
            }
            scope.join();

            assertThat(results).extracting(Supplier::get).containsExactly(LIMIT, LIMIT);
        }
        assertThat(stats.calls()).isOne();
    }

    @Test
    void firstFailureIsThrownAtOnceAndStopsTheOthers() {
        IllegalStateException failure = new IllegalStateException("out of stock");

        assertThatThrownBy(() -> hangAndThen(offers, () -> {
                    throw failure;
                }))
                .isSameAs(failure);

        assertThat(hanging.stops).containsExactly("hook", "interrupt");
        assertThat(stats.calls()).isOne();
        assertThat(stats.timeouts()).isZero();
    }

    @Test
    void checkedFailureIsWrapped() {
        assertThatThrownBy(() -> hangAndThen(offers, () -> {
                    throw new IOException("reset");
                }))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(IOException.class);
    }

    @Test
    void limitStopsAllAndIsOneTimeout() {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> hangAndThen(offers, () -> time.advance(LIMIT)));

        assertThat(timeout.getName()).isEqualTo("offers");
        assertThat(timeout.mayHaveTakenEffect()).isFalse();
        assertThat(hanging.stops).containsExactly("hook", "interrupt");
        assertThat(stats.calls()).isOne();
        assertThat(stats.timeouts()).isOne();
    }

    @ParameterizedTest
    @EnumSource(names = {"INTERRUPT", "COOPERATIVE"})
    void limitAroundTheScopeStopsItsForks(TimeoutMode mode) {
        TimerTemplate page = timers.named("page").withMode(mode);

        WheelTimeoutException timeout = catchThrowableOfType(
                WheelTimeoutException.class,
                () -> page.run(ofMillis(10), () -> hangAndThen(offers, () -> advance(10))));

        assertThat(timeout.getName()).isEqualTo("page");
        assertThat(hanging.stops).containsExactly("hook", "interrupt");
    }

    @Test
    void timedCallInAStoppedForkIsNoTimeout() throws Exception {
        try (TimedScope scope = timers.scope(LIMIT)) {
            scope.fork(() -> offers.call(ofSeconds(1), hanging::call));
            awaitOpen(hanging.began);
        }

        assertThat(hanging.stops).containsExactly("hook", "interrupt");
        assertThat(stats.calls()).isOne();
        assertThat(stats.timeouts()).isZero();
    }

    @Test
    void stoppedForkIsRefusedOnceAndThenCleansUp() throws Exception {
        List<String> seen = new ArrayList<>();
        try (TimedScope scope = offers.withMode(TimeoutMode.COOPERATIVE).scope(LIMIT)) {
            scope.fork(() -> {
                Deadline.current().orElseThrow().onExpiry(() -> gate.complete(null));
                hanging.began.countDown();
                gate.get();
                try (Wait query = Deadline.waitFor("sql")) {
                    return query.call(() -> seen.add("query"));
                } catch (WheelTimeoutException stopped) {
                    seen.add(stopped.getMessage());
                    try (Wait release = Deadline.waitFor("sql")) {
                        return release.call(() -> seen.add("release"));
                    }
                }
            });
            awaitOpen(hanging.began);
        }

        assertThat(seen)
                .containsExactly("'offers' was stopped after 0 ms, since nobody waits for it any more", "release");
    }

    @Test
    void closeWaitsForAForkThatCannotBeStoppedNoLongerThanTheGrace() throws Exception {
        Thread owner = Thread.currentThread();
        WheelTimeoutException timeout = catchThrowableOfType(WheelTimeoutException.class, () -> {
            try (TimedScope scope = offers.scope(LIMIT)) {
                scope.fork(() -> {
                    time.advance(LIMIT);
                    Thread.interrupted();
                    eventually().until(() -> wheel.pending() == 1 && owner.getState() == Thread.State.TIMED_WAITING);
                    advance(2_000);
                    return gate.join();
                });
                scope.join();
            }
        });

        assertThat(time.elapsed()).isEqualTo(ofSeconds(5));
        assertThat(timeout.mayHaveTakenEffect()).as("the fork still runs").isTrue();
    }

    @Test
    void forkThatIsStillQueuedNeverStarts() throws Exception {
        AtomicInteger started = new AtomicInteger();
        CountDownLatch full = new CountDownLatch(THREADS_OF_THE_POOL);
        try (TimedScope others = timers.scope(LIMIT)) {
            for (int i = 0; i < THREADS_OF_THE_POOL; i++) {
                others.fork(() -> {
                    full.countDown();
                    return gate.join();
                });
            }
            awaitOpen(full);
            try (TimedScope scope = offers.scope(LIMIT)) {
                scope.fork(started::incrementAndGet);
            }
            // The queue is served in order.
            others.fork(() -> "behind it");
            gate.complete(null);
            others.join();
        }

        assertThat(started).hasValue(0);
    }

    @Test
    void nestedScopesGetThreadsWhileThePoolIsFull() {
        CountDownLatch full = new CountDownLatch(THREADS_OF_THE_POOL);
        AtomicInteger done = new AtomicInteger();
        try (TimedScope outer = timers.scope(LIMIT)) {
            for (int i = 0; i < THREADS_OF_THE_POOL + 10; i++) {
                outer.fork(() -> {
                    full.countDown();
                    awaitOpen(full);
                    try (TimedScope inner = timers.scope(LIMIT)) {
                        inner.fork(done::incrementAndGet);
                        inner.join();
                    }
                    return null;
                });
            }
            outer.join();
        }

        assertThat(done).hasValue(THREADS_OF_THE_POOL + 10);
    }

    @Test
    void failureReachesTheForksOfANestedScope() throws Exception {
        try (TimedScope outer = timers.scope(LIMIT)) {
            outer.fork(() -> {
                try (TimedScope inner = offers.scope(LIMIT)) {
                    inner.fork(hanging::call);
                    inner.join();
                }
                return null;
            });
            awaitOpen(hanging.began);
        }

        assertThat(resultOf(hanging.ended)).containsExactly("hook", "interrupt");
        eventually().until(() -> stats.calls() == 1);
        assertThat(stats.timeouts()).isZero();
    }

    @Test
    void limitThatPassesAfterJoinIsNoTimeout() {
        try (TimedScope scope = offers.scope(LIMIT)) {
            Supplier<String> first = scope.fork(() -> "a");
            scope.join();
            Supplier<String> second = scope.fork(() -> first.get() + "b");
            scope.join();
            time.advance(LIMIT);

            assertThat(second.get()).isEqualTo("ab");
        }
        assertThat(stats.calls()).isOne();
        assertThat(stats.timeouts()).isZero();
    }

    @Test
    void joinEndsAtTheLimitWhileTheWheelIsStopped() {
        wheel.stop();
        assertThatThrownBy(() -> {
                    try (TimedScope scope = offers.scope(ofMillis(10))) {
                        scope.fork(() -> {
                            Deadline.current().orElseThrow().onExpiry(() -> gate.complete(null));
                            advance(10);
                            return gate.join();
                        });
                        scope.join();
                    }
                })
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void ownersInterruptStopsTheForksAndIsKept() {
        Thread owner = Thread.currentThread();

        assertThatThrownBy(() -> hangAndThen(offers, () -> {
                    owner.interrupt();
                    new CountDownLatch(1).await();
                }))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(InterruptedException.class);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(hanging.stops).containsExactly("hook", "interrupt");
    }

    @Test
    void misuseIsNamed() {
        TimedScope scope = offers.scope(LIMIT);
        Supplier<String> unfinished = scope.fork(hanging::call);

        assertThatIllegalStateException().isThrownBy(unfinished::get).withMessageContaining("Call join() first");
        scope.close();
        scope.close();
        assertThatIllegalStateException().isThrownBy(() -> scope.fork(() -> 1)).withMessageContaining("is closed");
        assertThatThrownBy(() -> offers.scope(Duration.ZERO)).isInstanceOf(WheelTimeoutException.class);
    }

    /** Forks work that hangs, and beside it a step that runs once that work has begun. */
    private void hangAndThen(TimerTemplate template, TimedRun<Exception> step) {
        try (TimedScope scope = template.scope(LIMIT)) {
            scope.fork(hanging::call);
            scope.fork(() -> {
                awaitOpen(hanging.began);
                step.run();
                return null;
            });
            scope.join();
        }
    }
}
