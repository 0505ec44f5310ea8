package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.internal.loop.ContextSnapshot.NextExpiry;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OneShotTimerTest extends OnVirtualTime {

    @Test
    void firesOnceAtItsDeadline() {
        TimerHandle timer = timers.schedule(ofMillis(250), this::note);

        advance(249);
        assertThat(timer.isElapsed()).isFalse();
        assertThat(wheel.pending()).isOne();
        advance(10_000);

        assertThat(runs).containsExactly(250L);
        assertThat(timer.isElapsed()).isTrue();
        assertThat(timer.isCancelled()).isFalse();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void loopWakesOnlyForSlotsThatHoldTheTimer() {
        timers.schedule(ofSeconds(5), this::note);

        assertThat(context().nextExpiry()).isEqualTo(new NextExpiry(4096, "PRECISE", 2, 1, true, 8191));
        advance(4096);
        assertThat(context().nextExpiry()).isEqualTo(new NextExpiry(896, "PRECISE", 1, 14, true, 959));
        advance(896);
        assertThat(context().nextExpiry()).isEqualTo(new NextExpiry(8, "PRECISE", 0, 8, false, 8));
        advance(60_000);

        assertThat(runs).containsExactly(5000L);
        assertThat(counters().wakeUps()).isEqualTo(3);
        assertThat(context().nextExpiry()).isNull();
    }

    @Test
    void fractionsOfAMillisecondNeverMakeItEarly() {
        time.advance(ofNanos(999_999));
        timers.schedule(ofNanos(2), this::note);
        timers.schedule(ofMillis(1), this::note);
        timers.schedule(ofNanos(1_000_002), this::note);

        advance(5);

        assertThat(runs).containsExactly(2L, 2L, 3L);
    }

    @ParameterizedTest
    @EnumSource
    void zeroAndNegativeDelaysFireOnTheNextTurn(Precision precision) {
        time.advance(ofNanos(7_500_000));
        for (Duration delay : List.of(ZERO, ofNanos(-1), ofSeconds(Long.MIN_VALUE))) {
            timers.withPrecision(precision).schedule(delay, this::note);
        }
        assertThat(runs).isEmpty();

        advance(0);

        assertThat(runs).containsExactly(7L, 7L, 7L);
    }

    @ParameterizedTest
    @EnumSource
    void hugeDelaysNeverFireAndDisturbNothing(Precision precision) {
        advance(3);
        TimerTemplate template = timers.withPrecision(precision);
        List<TimerHandle> never = Stream.concat(
                        Arrays.stream(TimeUnit.values()).map(unit -> ofNanos(unit.toNanos(Long.MAX_VALUE))),
                        Stream.of(
                                ofMillis(Long.MAX_VALUE), ofSeconds(Long.MAX_VALUE), ChronoUnit.FOREVER.getDuration()))
                .map(delay -> template.schedule(delay, this::note))
                .toList();
        template.schedule(ofMillis(29), this::note);

        time.advance(ofDays(290 * 365));

        assertThat(runs).containsExactly(32L);
        assertThat(never).allMatch(TimerHandle::cancel);
    }

    @Test
    void resetMovesTheDeadlineEitherWay() {
        TimerHandle later = timers.schedule(ofMillis(100), this::note);
        TimerHandle sooner = timers.schedule(ofHours(1), this::note);
        advance(50);

        assertThat(later.reset(ofMillis(100))).isTrue();
        assertThat(sooner.reset(ofMillis(10))).isTrue();
        time.advance(ofHours(2));

        assertThat(runs).containsExactly(60L, 150L);
    }

    @ParameterizedTest
    @EnumSource
    void resetToZeroFiresOnTheNextTurn(Precision precision) {
        TimerHandle timer = timers.withPrecision(precision).schedule(ofSeconds(10), this::note);
        advance(5);

        timer.reset(ZERO);
        advance(0);

        assertThat(runs).containsExactly(5L);
    }

    @Test
    void resetRevivesAnElapsedTimerEvenFromItsOwnCallback() {
        TimerHandle[] timer = new TimerHandle[1];
        timer[0] = timers.schedule(ofMillis(10), () -> {
            note();
            if (runs.size() < 3) {
                timer[0].reset(ofMillis(10));
            }
        });
        advance(100);

        assertThat(timer[0].reset(ofMillis(1))).isTrue();
        assertThat(timer[0].isElapsed()).isFalse();
        advance(100);

        assertThat(runs).containsExactly(10L, 20L, 30L, 101L);
    }

    @Test
    void cancelIsFinal() {
        TimerHandle timer = timers.schedule(ofMillis(10), this::note);

        assertThat(timer.cancel()).isTrue();

        assertThat(timer.cancel()).isFalse();
        assertThat(timer.reset(ofMillis(20))).isFalse();
        assertThat(timer.elapse()).isFalse();
        assertThat(timer.isCancelled()).isTrue();
        assertThat(timer.isElapsed()).isFalse();
        assertThat(wheel.pending()).isZero();
        advance(100);
        assertThat(runs).isEmpty();
    }

    @Test
    void cancelLetsGoOfTheTaskWhileTheHandleLives() {
        Runnable task = this::note;
        WeakReference<Runnable> reference = new WeakReference<>(task);
        TimerHandle timer = timers.schedule(ofHours(1), task);
        task = null;

        timer.close();

        await().until(() -> {
            System.gc();
            return reference.get() == null;
        });
        assertThat(timer.isCancelled()).isTrue();
    }

    @Test
    void timerThatHasLeftTheWheelRunsDespiteACancel() {
        Queue<Runnable> executor = new ArrayDeque<>();
        TimerHandle timer = timers.withExecutor(executor::add).schedule(ofMillis(10), this::note);
        advance(10);

        assertThat(timer.isElapsed()).isTrue();
        assertThat(timer.cancel()).isFalse();
        assertThat(timer.reset(ofMillis(10))).isFalse();
        executor.remove().run();

        assertThat(runs).containsExactly(10L);
        assertThat(timer.isElapsed()).isTrue();
    }

    @Test
    void elapseFiresNowOnTheTimersExecutorAndOnlyOnce() {
        Queue<Runnable> executor = new ArrayDeque<>();
        TimerHandle timer = timers.withExecutor(executor::add).schedule(ofHours(1), this::note);

        assertThat(timer.elapse()).isTrue();
        assertThat(timer.elapse()).isFalse();
        time.advance(ofHours(2));

        assertThat(timer.isElapsed()).isTrue();
        assertThat(executor).hasSize(1);
    }

    @Test
    void coarseTimerArmedAfterLongIdleIsNotLate() {
        coarse.schedule(ofHours(1), NOTHING);
        time.advance(ofMinutes(50));
        TimerHandle timer = coarse.schedule(ofMillis(100), NOTHING);

        advance(99);
        assertThat(timer.isElapsed()).isFalse();
        advance(17);
        assertThat(timer.isElapsed()).isTrue();
    }

    @Test
    void coarseTimerResetJustBeforeItsDeadlineKeepsTheNewDelaysBound() {
        TimerHandle timer = coarse.schedule(ofHours(1), this::note);
        advance(3_599_900);

        timer.reset(ofMillis(200));
        time.advance(ofMinutes(5));

        assertThat(runs).containsExactly(3_600_112L);
    }

    @Test
    void coarseTimerOfThirtyDaysIsNotEarly() {
        TimerHandle timer = coarse.schedule(ofDays(30), NOTHING);

        time.advance(ofDays(30).minusMillis(1));
        assertThat(timer.isElapsed()).isFalse();
        time.advance(ofHours(10));
        assertThat(timer.isElapsed()).isTrue();
    }

    @Test
    void throwingCallbackIsCountedAndHarmsNoOther() {
        timers.schedule(ofMillis(5), () -> {
            throw new StackOverflowError("on purpose");
        });
        timers.schedule(ofMillis(5), this::note);

        advance(5);

        assertThat(runs).containsExactly(5L);
        assertThat(counters().failures()).isOne();
    }

    @Test
    void everyArmingIsCountedAsFiredCancelledOrPending() {
        TimerHandle twice = timers.schedule(ofMillis(1), NOTHING);
        timers.schedule(ofMillis(1), NOTHING).cancel();
        coarse.schedule(ofHours(1), NOTHING).reset(ofMinutes(1));
        advance(1);
        twice.reset(ofMillis(1));
        twice.elapse();

        assertThat(counters().scheduled()).isEqualTo(4);
        assertThat(counters().fired()).isEqualTo(2);
        assertThat(counters().cancelled()).isOne();
        assertThat(counters().pendingCoarse()).isOne();
        assertThat(counters().backlog()).isZero();
    }

    @Test
    void pendingLimitRefusesOnlyNewTimers() {
        try (TimerWheel small =
                TimerWheel.builder().maxPendingPerLoop(2).virtualTime(time).build()) {
            TimerTemplate template = new TimerTemplate(small);
            TimerHandle elapsed = template.schedule(ZERO, NOTHING);
            advance(0);
            TimerHandle periodic = template.scheduleEvery(ofMillis(1), ofMillis(1), this::note);
            template.schedule(ofHours(1), NOTHING);

            assertThatThrownBy(() -> template.schedule(ZERO, NOTHING))
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessageContaining("timer-wheel.max-pending-per-loop");
            assertThat(elapsed.reset(ofHours(1))).isTrue();
            advance(3);
            assertThat(runs).containsExactly(1L, 2L, 3L);

            elapsed.cancel();
            periodic.cancel();
            assertThat(template.schedule(ZERO, NOTHING).isCancelled()).isFalse();
        }
    }

    @Test
    void executorThatThrowsButStillRunsItsTaskDoesNotRaiseTheLimit() {
        try (TimerWheel small =
                TimerWheel.builder().maxPendingPerLoop(2).virtualTime(time).build()) {
            TimerTemplate limited = new TimerTemplate(small);
            limited.withExecutor(task -> {
                        task.run();
                        throw new IllegalStateException("on purpose");
                    })
                    .schedule(Duration.ZERO, NOTHING);
            advance(0);
            limited.schedule(Duration.ofHours(1), NOTHING);
            limited.schedule(Duration.ofHours(1), NOTHING);

            assertThatThrownBy(() -> limited.schedule(Duration.ofHours(1), NOTHING))
                    .isInstanceOf(RejectedExecutionException.class);
        }
    }

    @Test
    void waitingCallbacksCountAgainstTheLimit() {
        try (TimerWheel small =
                TimerWheel.builder().maxPendingPerLoop(1).virtualTime(time).build()) {
            Queue<Runnable> executor = new ArrayDeque<>();
            TimerTemplate template = new TimerTemplate(small).withExecutor(executor::add);
            template.schedule(ZERO, NOTHING);
            advance(0);

            assertThatThrownBy(() -> template.schedule(ZERO, NOTHING))
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessageContainingAll("callbacks waiting", "timer-wheel.max-pending-per-loop");
            executor.remove().run();
            template.schedule(ZERO, NOTHING);
            assertThat(small.pending()).isOne();
        }
    }
}
