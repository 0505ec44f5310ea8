package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PropagationTest extends OnVirtualTime {

    private static final Duration LIMIT = ofMillis(100);

    private final List<Runnable> queued = new ArrayList<>();
    private final Executor executor = Deadline.propagating((Executor) queued::add);
    private final List<Object> seen = new ArrayList<>();

    private static List<Object> state() {
        return List.of(
                Deadline.current().map(Deadline::remaining),
                Thread.currentThread().isInterrupted());
    }

    @AfterEach
    void threadIsLeftClean() {
        assertThat(state()).containsExactly(Optional.empty(), false);
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void outsideADeadlineATaskPassesThrough() {
        executor.execute(NOTHING);
        timers.run(LIMIT, () -> Deadline.detached(() -> queued.add(Deadline.propagating(NOTHING))));

        assertThat(queued).containsExactly(NOTHING, NOTHING);
    }

    /** A POST without a route is such a call, and its answer depends on what has taken effect. */
    @Test
    void callWithoutALimitLearnsOfItsTasksEffects() {
        BlockingCall request = WheelInternals.of(wheel)
                .guard()
                .unmetered("request")
                .startHere(new Policy(null, null, TimeoutMode.COOPERATIVE, "none", false), 0);
        executor.execute(() -> {
            seen.addAll(state());
            Deadline.waitFor("ledger").mayTakeEffect();
        });
        CompletableFuture.runAsync(queued.get(0)).join();
        request.complete(null);

        assertThat(seen).containsExactly(Optional.empty(), false);
        assertThat(request.call().mayHaveTakenEffect()).isTrue();
    }

    @Test
    void taskHasTheDeadlineOfItsSubmissionAndIsInterruptedAtIt() {
        timers.run(
                LIMIT,
                () -> executor.execute(() -> {
                    seen.addAll(state());
                    advance(60);
                    seen.addAll(state());
                }));
        advance(40);

        queued.get(0).run();

        assertThat(seen).containsExactly(Optional.of(ofMillis(60)), false, Optional.of(Duration.ZERO), true);
    }

    @Test
    void taskThatStartsTooLateStillRunsAndCompletesItsFuture() {
        CompletableFuture<List<Object>> result =
                timers.call(LIMIT, () -> CompletableFuture.supplyAsync(PropagationTest::state, executor));
        advance(100);

        queued.get(0).run();

        assertThat(result).isCompletedWithValue(List.of(Optional.of(Duration.ZERO), true));
    }

    @Test
    void taskOfACooperativeCallIsNeverInterrupted() {
        timers.withMode(TimeoutMode.COOPERATIVE)
                .run(
                        LIMIT,
                        () -> executor.execute(() -> {
                            advance(500);
                            seen.addAll(state());
                        }));

        queued.get(0).run();
        queued.get(0).run();

        assertThat(seen).containsExactly(Optional.of(Duration.ZERO), false, Optional.of(Duration.ZERO), false);
    }

    @Test
    void taskOfACallInsideACooperativeOneIsInterruptedAtTheInnerLimit() {
        timers.withMode(TimeoutMode.COOPERATIVE)
                .run(
                        ofMillis(30),
                        () -> timers.run(
                                LIMIT,
                                () -> executor.execute(() -> {
                                    advance(99);
                                    seen.add(Thread.currentThread().isInterrupted());
                                    advance(1);
                                    seen.add(Thread.currentThread().isInterrupted());
                                })));

        queued.get(0).run();

        assertThat(seen).containsExactly(false, true);
    }

    @Test
    void taskMayHandItselfOnWithoutEnd() {
        timers.run(LIMIT, () -> executor.execute(this::handOn));

        for (int hop = 0; hop < 50_000; hop++) {
            queued.get(hop).run();
        }

        assertThat(seen).hasSize(50_000).containsOnly(Optional.of(LIMIT));
    }

    private void handOn() {
        seen.add(state().get(0));
        executor.execute(this::handOn);
    }

    @Test
    void taskThrowsItsOwnException() {
        IllegalStateException failure = new IllegalStateException();
        timers.run(
                LIMIT,
                () -> executor.execute(() -> {
                    advance(100);
                    throw failure;
                }));

        assertThatThrownBy(queued.get(0)::run).isSameAs(failure);
    }

    @Test
    void heldInterruptComesWhenItIsReleasedAndHooksDoNotWait() {
        assertThatThrownBy(() -> timers.run(LIMIT, () -> {
                    Deadline.Registration held = Deadline.holdInterrupt();
                    Deadline.current().orElseThrow().onExpiry(this::note);
                    advance(150);
                    seen.addAll(state());
                    held.close();
                    held.close();
                    seen.addAll(state());
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(runs).containsExactly(100L);
        assertThat(seen).containsExactly(Optional.of(Duration.ZERO), false, Optional.of(Duration.ZERO), true);
    }

    @Test
    void holdThatIsNeverClosedEndsWithItsCall() {
        timers.run(LIMIT, Deadline::holdInterrupt);

        assertThatThrownBy(() -> timers.run(LIMIT, () -> {
                    advance(100);
                    seen.add(Thread.currentThread().isInterrupted());
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(seen).containsExactly(true);
    }

    @Test
    void joinOverSlowTasksEndsAtTheLimitOnRealThreads() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(2);
        try (TimerWheel real = TimerWheel.builder().build()) {
            Executor propagating = Deadline.propagating(pool);
            Runnable slow = () -> assertThatThrownBy(() -> Thread.sleep(600_000));

            assertThatThrownBy(() -> new TimerTemplate(real)
                            .named("fan-out")
                            .run(
                                    ofMillis(100),
                                    () -> CompletableFuture.allOf(
                                                    Stream.generate(() -> CompletableFuture.runAsync(slow, propagating))
                                                            .limit(6)
                                                            .toArray(CompletableFuture[]::new))
                                            .join()))
                    .hasMessageStartingWith("'fan-out' exceeded");

            assertThat(pool.submit(PropagationTest::state))
                    .succeedsWithin(ofSeconds(30))
                    .isEqualTo(List.of(Optional.empty(), false));
        } finally {
            pool.shutdownNow();
        }
    }
}
