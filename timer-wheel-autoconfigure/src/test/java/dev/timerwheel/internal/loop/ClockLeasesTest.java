package dev.timerwheel.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.IdleTimeouts;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.timer.IdleKeys;
import dev.timerwheel.internal.timer.OneShotTimer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The test is the loop here, so it can hold the loop still while time goes on. */
class ClockLeasesTest {

    private static final long MILLI = Nanos.PER_TICK;
    private static final long DELAY = 30_000 * MILLI;

    private final HandClock clock = new HandClock();
    private final Engine engine = clock.engine;
    private final Route coarse = engine.route(true, Runnable::run);
    private final List<Long> early = new ArrayList<>();

    @AfterEach
    void close() {
        engine.close();
        assertThat(early).isEmpty();
    }

    @Test
    void busyLaneArmsResetsAndTouchesWithoutTheClock() {
        IdleTimeouts<String> keys = new IdleKeys<>(coarse, DELAY, key -> {});
        HandClock.earnLease(coarse, DELAY);
        clock.readings = 0;

        TimerHandle timer = OneShotTimer.start(coarse, DELAY, () -> {});
        timer.reset(Duration.ofNanos(DELAY));
        keys.touch("new");
        keys.touch("new");

        assertThat(clock.readings).isZero();
    }

    @Test
    void loopThatIsHeldStillBeforeItsReadingMakesNoTimerEarly() {
        Probe bystander = new Probe(DELAY + 5_000 * MILLI);
        HandClock.earnLease(coarse, DELAY);

        clock.nowNanos += 10_000 * MILLI;
        Probe probe = new Probe(DELAY);
        runFor(2 * DELAY);

        assertThat(probe.lateNanos).isBetween(0L, 16 * MILLI);
        assertThat(bystander.lateNanos).isBetween(0L, bystander.boundNanos());
    }

    @Test
    void stoppedWheelReadsTheClock() {
        HandClock.earnLease(coarse, DELAY);
        Probe before = new Probe(DELAY);
        engine.stop();
        clock.nowNanos += 10_000 * MILLI;
        HandClock.earnLease(coarse, DELAY);
        Probe during = new Probe(DELAY);
        clock.nowNanos += 10_000 * MILLI;
        engine.start();

        runFor(2 * DELAY);

        assertThat(List.of(before, during))
                .allSatisfy(probe -> assertThat(probe.lateNanos).isBetween(0L, probe.boundNanos()));
    }

    @Test
    void callbackThatBlocksTheLoopMakesNoLaterTimerLate() {
        HandClock.earnLease(coarse, DELAY);
        Probe before = new Probe(DELAY);
        OneShotTimer.start(engine.route(false, Runnable::run), MILLI, () -> {
            HandClock.earnLease(coarse, DELAY);
            clock.nowNanos += 10_000 * MILLI;
        });

        runFor(2 * DELAY);

        assertThat(before.lateNanos).isBetween(0L, before.boundNanos());
    }

    @Test
    void wheelFallsSilentAfterOneMoreTurn() {
        HandClock.earnLease(coarse, DELAY);

        runFor(DELAY / 8);

        assertThat(engine.counters(0).wakeUps()).isOne();
        assertThat(engine.nanosUntilDue()).isEqualTo(Long.MAX_VALUE);
    }

    @ParameterizedTest(name = "seed {0}")
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void noTimerIsEarlyOrLaterThanItsBoundAndThePausesItMet(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        long[] delays = {1_000 * MILLI + random.nextLong(20 * MILLI), DELAY, random.nextLong(1_000 * MILLI, 4 * DELAY)};
        long longestPause = seed % 2 == 0 ? 0 : 3_000 * MILLI;
        List<Probe> probes = new ArrayList<>();
        int unread = 0;
        for (int step = 0; step < 40_000; step++) {
            long delayNanos = delays[random.nextInt(10) == 0 ? random.nextInt(3) : step / 2_000 % 3];
            clock.readings = 0;
            if (probes.isEmpty() || random.nextInt(4) == 0) {
                probes.add(new Probe(delayNanos));
            } else {
                probes.get(random.nextInt(probes.size())).reset(delayNanos);
            }
            unread += clock.readings == 0 ? 1 : 0;
            if (step % 1_500 == 0) {
                clock.nowNanos += random.nextLong(longestPause + 1);
            } else if (random.nextInt(4) == 0) {
                runFor(random.nextLong(MILLI));
            }
        }
        runFor(6 * DELAY);

        assertThat(unread).as("armings that read no clock").isGreaterThan(10_000);
        for (Probe probe : probes) {
            // A timer can meet one pause as it is armed, and another as it is due.
            assertThat(probe.lateNanos).isBetween(0L, probe.boundNanos() + 2 * longestPause);
        }
    }

    private void runFor(long nanos) {
        long endNanos = clock.nowNanos + nanos;
        while (engine.nanosUntilDue() <= endNanos - clock.nowNanos) {
            clock.nowNanos += engine.nanosUntilDue();
            engine.runDue();
        }
        clock.nowNanos = Math.max(clock.nowNanos, endNanos);
    }

    private final class Probe {

        private final TimerHandle handle;
        private long delayNanos;
        private long dueNanos;

        /** Less than zero until the latest arming has fired. */
        long lateNanos = -1;

        Probe(long delayNanos) {
            note(delayNanos);
            handle = OneShotTimer.start(coarse, delayNanos, () -> {
                lateNanos = clock.nowNanos - dueNanos;
                if (lateNanos < 0) {
                    early.add(lateNanos);
                }
            });
        }

        void reset(long newDelayNanos) {
            note(newDelayNanos);
            handle.reset(Duration.ofNanos(newDelayNanos));
        }

        long boundNanos() {
            return 16 * MILLI + delayNanos * 13 / 100;
        }

        private void note(long newDelayNanos) {
            delayNanos = newDelayNanos;
            dueNanos = clock.nowNanos + newDelayNanos;
            lateNanos = -1;
        }
    }
}
