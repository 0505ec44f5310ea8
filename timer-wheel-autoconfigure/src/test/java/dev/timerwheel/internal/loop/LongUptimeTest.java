package dev.timerwheel.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Checks a whole engine against plain arithmetic, on a clock that starts anywhere and wraps around. */
class LongUptimeTest implements TimeSource {

    private final List<Probe> probes = new ArrayList<>();
    private long originNanos;
    private long uptimeNanos;

    static Stream<Arguments> origins() {
        return LongStream.of(
                        Long.MIN_VALUE,
                        Long.MIN_VALUE + 1,
                        -5_000_000,
                        -1,
                        0,
                        1,
                        Long.MAX_VALUE - 5_000_000,
                        Long.MAX_VALUE)
                .boxed()
                .flatMap(origin -> Stream.of(Arguments.of(origin, false), Arguments.of(origin, true)));
    }

    @Override
    public long nanoTime() {
        return originNanos + uptimeNanos;
    }

    @Override
    public Clock clock() {
        return Clock.systemUTC();
    }

    @ParameterizedTest(name = "origin {0}, coarse {1}")
    @MethodSource("origins")
    void everyTimerFiresOnceWithinItsBoundAcrossEveryLevelBoundary(long origin, boolean coarse) {
        originNanos = origin;
        SplittableRandom random = new SplittableRandom(origin);
        Engine engine = new Engine(
                new EngineSettings(1, 100_000, 1, null, null, Duration.ofMillis(150), this, true, Thread::start));
        Route route = engine.route(coarse, Runnable::run);

        // Each power of two up to 2^42 ms, 139 years: that takes in every level of both wheels, and 2^31 and 2^32.
        for (int bit = 3; bit <= 42; bit++) {
            runUntil(engine, Math.max(uptimeNanos, ((1L << bit) - 3) * Nanos.PER_TICK));
            for (int step = 0; step < 60; step++) {
                long delayNanos = random.nextLong(1L << random.nextInt(bit + 20));
                if (probes.isEmpty() || random.nextInt(4) > 0) {
                    probes.add(new Probe(route.lane(), delayNanos));
                } else {
                    probes.get(random.nextInt(probes.size())).reset(delayNanos);
                }
                runUntil(engine, uptimeNanos + random.nextLong(200_000));
            }
        }
        runUntil(engine, Long.MAX_VALUE - 1);

        assertThat(engine.pending()).isZero();
        assertThat(probes).allSatisfy(probe -> probe.verify(coarse));
    }

    private void runUntil(Engine engine, long targetNanos) {
        while (engine.nanosUntilDue() <= targetNanos - uptimeNanos) {
            uptimeNanos += engine.nanosUntilDue();
            engine.runDue();
        }
        uptimeNanos = targetNanos;
    }

    private final class Probe extends Timer implements Runnable {

        private final List<Long> latenessNanos = new ArrayList<>();
        private long delayNanos;
        private long dueNanos;

        Probe(Lane lane, long delayNanos) {
            super(lane);
            expect(delayNanos);
            arm(nowNanos(), delayNanos);
        }

        @Override
        public void run() {
            latenessNanos.add(uptimeNanos - dueNanos);
        }

        void reset(long newDelayNanos) {
            if (moveIfPending(nowNanos(), newDelayNanos)) {
                expect(newDelayNanos);
            }
        }

        void verify(boolean coarse) {
            long bound = coarse ? 16 * Nanos.PER_TICK + delayNanos / 100 * 13 : Nanos.PER_TICK;
            assertThat(latenessNanos).hasSize(1);
            assertThat(latenessNanos.get(0)).isBetween(0L, bound);
        }

        private void expect(long newDelayNanos) {
            delayNanos = newDelayNanos;
            dueNanos = uptimeNanos + newDelayNanos;
        }
    }
}
