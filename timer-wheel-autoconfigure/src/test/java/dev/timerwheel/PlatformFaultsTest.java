package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.internal.loop.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When threads cannot be had or the wall clock steps, no other timer is lost and no future hangs. */
class PlatformFaultsTest {

    private static final Duration PATIENCE = ofSeconds(60);

    private volatile Predicate<String> unstartable = name -> false;
    private volatile Duration wallStep = ZERO;

    private final FaultGate gate = new FaultGate();
    private final RiggedEngine rig = new RiggedEngine(new SteppingTime(), thread -> {
        if (unstartable.test(thread.getName())) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        thread.start();
    });

    @AfterEach
    void close() {
        gate.open();
        rig.close();
    }

    @Test
    void withoutALoopThreadArmingIsRefusedUntilOneCanStart() {
        unstartable = name -> true;

        assertThatThrownBy(() -> rig.after(ofMillis(1)))
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessage("Cannot start the thread timer-wheel-0");
        assertThat(rig.engine.pending()).isZero();

        unstartable = name -> false;
        assertThat(rig.after(ofMillis(5))).succeedsWithin(PATIENCE);
    }

    @Test
    void loopThatCannotRestartIsReportedAndKeepsItsTimersForTheNextOne() {
        rig.engine.stop();
        CompletableFuture<Void> kept = rig.after(ZERO);
        unstartable = name -> true;

        rig.engine.start();
        assertThat(rig.engine.loop(0).dead()).isTrue();

        unstartable = name -> false;
        rig.schedule(ofHours(1), () -> {});
        assertThat(kept).succeedsWithin(PATIENCE);
        assertThat(rig.engine.loop(0).dead()).isFalse();
    }

    @Test
    void withoutACallbackThreadFuturesFailUntilOneCanStart() {
        unstartable = name -> !name.equals("timer-wheel-0");

        assertThat(rig.after(ofMillis(1)))
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(RejectedExecutionException.class);
        assertThat(rig.engine.counters(0).failures()).isOne();

        unstartable = name -> false;
        assertThat(rig.after(ofMillis(1))).succeedsWithin(PATIENCE);
    }

    @Test
    void poolThatCannotGrowKeepsItsQueueForTheThreadThatItHas() {
        rig.schedule(ZERO, gate);
        gate.awaitArrivals(1);
        unstartable = name -> true;
        CompletableFuture<Void> queued = rig.after(ZERO);
        await().atMost(PATIENCE).until(() -> rig.engine.counters(0).backlog() == 1);

        gate.open();

        assertThat(queued).succeedsWithin(PATIENCE);
    }

    @Test
    void withoutAnExpiryThreadTimedCallsStillRunTheirHooksAndAreInterrupted() {
        unstartable = name -> !name.equals("timer-wheel-0");
        CompletableFuture<Void> hook = new CompletableFuture<>();

        assertThatThrownBy(() -> rig.call(ofMillis(200), () -> {
                    Deadline.current().orElseThrow().onExpiry(() -> hook.complete(null));
                    Thread.sleep(PATIENCE.toMillis());
                    return null;
                }))
                .isInstanceOf(WheelTimeoutException.class)
                .hasCauseInstanceOf(InterruptedException.class);

        assertThat(hook).isCompleted();
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void abandonCallsWithoutAThreadAreRefusedAndUseUpNoRoom() throws Throwable {
        unstartable = name -> name.contains("abandon");
        for (int i = 0; i < 5; i++) {
            assertThatThrownBy(() -> rig.abandon(PATIENCE, () -> "ran"))
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessage("Cannot start a thread");
        }
        assertThat(rig.engine.pending()).isZero();

        unstartable = name -> false;
        assertThat(rig.abandon(PATIENCE, () -> "ran")).isEqualTo("ran");
    }

    @ParameterizedTest(name = "by {0} days")
    @ValueSource(ints = {-400, 400})
    void wallClockThatStepsMovesNoDeadline(int days) {
        TimerHandle far = rig.schedule(ofHours(1), () -> {});
        long startNanos = System.nanoTime();
        CompletableFuture<Long> firedNanos = rig.after(ofMillis(100)).thenApply(ignored -> System.nanoTime());
        long lowresNanos = rig.engine.lowresNanoTime();

        wallStep = ofDays(days);

        assertThat(rig.after(ofMillis(1))).succeedsWithin(PATIENCE);
        assertThat(firedNanos).succeedsWithin(PATIENCE);
        assertThat(Duration.ofNanos(firedNanos.join() - startNanos)).isGreaterThanOrEqualTo(ofMillis(100));
        assertThat(far.isElapsed()).isFalse();
        await().atMost(PATIENCE)
                .untilAsserted(
                        () -> assertThat(Duration.between(Clock.systemUTC().instant(), rig.engine.lowresInstant()))
                                .isCloseTo(wallStep, PATIENCE));
        assertThat(Duration.ofNanos(rig.engine.lowresNanoTime() - lowresNanos)).isBetween(ZERO, ofHours(1));
    }

    private final class SteppingTime implements TimeSource {

        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public Clock clock() {
            InstantSource stepping = () -> Clock.systemUTC().instant().plus(wallStep);
            return stepping.withZone(ZoneOffset.UTC);
        }
    }
}
