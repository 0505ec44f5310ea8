package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.temporal.ChronoUnit;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class PeriodicTimerTest extends OnVirtualTime {

    /** An executor whose tasks take as long as the test leaves them there. */
    private final Queue<Runnable> slow = new ArrayDeque<>();

    @Test
    void runsOnItsGridAndIsNeverElapsed() {
        TimerHandle timer = timers.scheduleEvery(ofMillis(5), ofMillis(100), this::note);

        advance(305);

        assertThat(runs).containsExactly(5L, 105L, 205L, 305L);
        assertThat(timer.isElapsed()).isFalse();
        assertThat(wheel.pending()).isOne();
    }

    @Test
    void roundingDoesNotAccumulate() {
        timers.scheduleEvery(ZERO, ofNanos(2_500_000), this::note);

        advance(10_000);

        assertThat(runs).hasSize(4001).startsWith(0L, 3L, 5L, 8L, 10L).endsWith(10_000L);
    }

    @Test
    void coarseLatenessDoesNotAccumulate() {
        coarse.scheduleEvery(ofMillis(100), ofMillis(100), this::note);

        advance(100_000);

        assertThat(runs).hasSize(1000).startsWith(112L, 208L, 304L, 400L);
    }

    @Test
    void survivesItsOwnExceptions() {
        timers.scheduleEvery(ZERO, ofMillis(10), () -> {
            note();
            throw new IllegalStateException("on purpose");
        });

        advance(20);

        assertThat(runs).containsExactly(0L, 10L, 20L);
    }

    @Test
    void survivesAnExecutorThatRefusesOneRun() {
        timers.withExecutor(task -> {
                    if (time.elapsed().toMillis() == 10) {
                        throw new RejectedExecutionException("on purpose");
                    }
                    task.run();
                })
                .scheduleEvery(ZERO, ofMillis(10), this::note);

        advance(20);

        assertThat(runs).containsExactly(0L, 20L);
    }

    @Test
    void afterAStallRunsOnceAndRejoinsItsGrid() {
        timers.scheduleEvery(ofMillis(100), ofMillis(100), this::note);
        wheel.stop();
        advance(550);

        wheel.start();
        advance(200);

        assertThat(runs).containsExactly(550L, 600L, 700L);
    }

    @Test
    void neverOverlapsItself() {
        TimerHandle timer = timers.withExecutor(slow::add).scheduleEvery(ZERO, ofMillis(10), this::note);
        advance(100);

        assertThat(timer.elapse()).isFalse();
        assertThat(timer.reset(ZERO)).isTrue();
        advance(100);

        assertThat(slow).hasSize(1);
    }

    @Test
    void fixedDelayCountsFromTheEndOfARun() {
        timers.withExecutor(slow::add).scheduleWithFixedDelay(ZERO, ofMillis(100), this::note);
        advance(30);
        slow.remove().run();

        advance(99);
        assertThat(slow).isEmpty();
        advance(1);
        assertThat(slow).hasSize(1);
    }

    @Test
    void resetMovesTheNextRunAndTheGrid() {
        TimerHandle timer = timers.scheduleEvery(ofMillis(100), ofMillis(100), this::note);
        advance(110);

        timer.reset(ofMillis(7));
        advance(210);

        assertThat(runs).containsExactly(100L, 117L, 217L, 317L);
    }

    @Test
    void resetDuringARunTakesEffectAfterIt() {
        TimerHandle[] timer = new TimerHandle[1];
        timer[0] = timers.scheduleWithFixedDelay(ZERO, ofMillis(100), () -> {
            note();
            if (runs.size() == 1) {
                timer[0].reset(ofMillis(7));
            }
        });

        advance(110);

        assertThat(runs).containsExactly(0L, 7L, 107L);
    }

    @Test
    void elapseAddsARunAndKeepsTheGrid() {
        TimerHandle timer = timers.scheduleEvery(ofMillis(100), ofMillis(100), this::note);
        advance(30);

        assertThat(timer.elapse()).isTrue();
        advance(170);

        assertThat(runs).containsExactly(30L, 100L, 200L);
    }

    @Test
    void cancelDuringARunStopsTheLaterOnes() {
        TimerHandle[] timer = new TimerHandle[1];
        boolean[] prevented = new boolean[1];
        timer[0] = timers.scheduleEvery(ZERO, ofMillis(10), () -> {
            note();
            prevented[0] = timer[0].cancel();
        });

        advance(100);

        assertThat(runs).containsExactly(0L);
        assertThat(prevented[0]).isTrue();
        assertThat(timer[0].cancel()).isFalse();
        assertThat(timer[0].reset(ZERO)).isFalse();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void endlessPeriodRunsOnce() {
        timers.scheduleEvery(ofMillis(1), ChronoUnit.FOREVER.getDuration(), this::note);

        time.advance(ChronoUnit.CENTURIES.getDuration());

        assertThat(runs).containsExactly(1L);
    }

    @Test
    void closingTheWheelCancelsIt() {
        TimerHandle timer = timers.scheduleEvery(ZERO, ofMillis(10), wheel::close);

        advance(100);

        assertThat(timer.isCancelled()).isTrue();
        assertThat(timer.reset(ZERO)).isFalse();
    }
}
