package dev.timerwheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * How late timers fire when they fall due at random within one second. The second begins only after all are armed, so
 * that a subject's speed at arming plays no part.
 */
final class Firing {

    private static final int ROUNDS = 3;
    private static final int WINDOW_MILLIS = 1000;
    private static final int WARM_UP_ROUNDS = 2;
    private static final int WARM_UP_WINDOW_MILLIS = 150;
    private static final int MOST_WARM_UP_TIMERS = 100_000;

    /** Left between the last arming and the window, for subjects that file their timers on another thread. */
    private static final int SETTLE_MILLIS = 100;

    /** The time allowed for arming is at first a millisecond for this many timers. */
    private static final int ARMED_A_MILLI = 1250;

    private Firing() {}

    static Map<Metric, Double> measure(Subject subject, int count) throws InterruptedException {
        Timers timers = subject.timers(count);
        warmUp(timers, count);
        List<Probe> probes = Probe.many(count);
        List<Round> rounds = new ArrayList<>();
        long armingMillis = armingMillis(count);
        // Only a round of full size meets every path, and on two cores the compiler would keep a woken thread waiting.
        fire(timers, probes, armingMillis, WINDOW_MILLIS, ROUNDS);
        while (rounds.size() < ROUNDS) {
            Heap.collect();
            Round round = fire(timers, probes, armingMillis, WINDOW_MILLIS, rounds.size());
            if (round.armedInTime()) {
                rounds.add(round);
            } else {
                armingMillis *= 2;
            }
        }
        return Map.of(
                Metric.MEDIAN_LATE, Samples.median(rounds, round -> round.late().quantile(0.5)),
                Metric.P99_LATE, Samples.median(rounds, round -> round.late().quantile(0.99)),
                Metric.MOST_LATE, Samples.median(rounds, round -> round.late().quantile(1)),
                // A median could hide a round with early timers.
                Metric.EARLY,
                        rounds.stream()
                                        .mapToDouble(round -> round.late().percentNegative())
                                        .sum()
                                / ROUNDS,
                Metric.COLLECTIONS,
                        rounds.stream().mapToDouble(Round::collections).sum());
    }

    /** Has the compiler see arming, cascading and firing, and the subject start its threads. */
    static void warmUp(Timers timers, int count) throws InterruptedException {
        List<Probe> probes = Probe.many(Math.min(5 * count, MOST_WARM_UP_TIMERS));
        for (int i = 0; i < WARM_UP_ROUNDS; i++) {
            fire(timers, probes, armingMillis(probes.size()), WARM_UP_WINDOW_MILLIS, i);
        }
    }

    private static long armingMillis(int count) {
        return 20L + count / ARMED_A_MILLI;
    }

    private static Round fire(Timers timers, List<Probe> probes, long armingMillis, int windowMillis, int seed)
            throws InterruptedException {
        SplittableRandom random = new SplittableRandom(seed);
        long collections = Heap.collections();
        long opensNanos = System.nanoTime() + MILLISECONDS.toNanos(armingMillis + SETTLE_MILLIS);
        for (Probe probe : probes) {
            long nowNanos = System.nanoTime();
            long delayMillis = NANOSECONDS.toMillis(opensNanos - nowNanos) + random.nextInt(windowMillis);
            probe.arm(timers, nowNanos, Delay.ofMillis(Math.max(0, delayMillis)));
        }
        long spareNanos = opensNanos - System.nanoTime();
        // This thread stays off the cores until the last timers have had their turn.
        NANOSECONDS.sleep(spareNanos + MILLISECONDS.toNanos(windowMillis + 20L));
        Samples late = Probe.await(probes);
        return new Round(late, Heap.collections() - collections, NANOSECONDS.toMillis(spareNanos) >= SETTLE_MILLIS);
    }

    private record Round(Samples late, long collections, boolean armedInTime) {}
}
