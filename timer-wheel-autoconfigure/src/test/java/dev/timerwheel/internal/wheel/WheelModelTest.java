package dev.timerwheel.internal.wheel;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs each wheel and a sorted set through the same seeded operations, from just before every level's boundary. */
class WheelModelTest {

    private static final int STEPS = 1500;

    static Stream<Arguments> runs() {
        LongStream precise = LongStream.rangeClosed(1, 7).map(level -> (1L << (6 * level)) - 3);
        LongStream coarse = LongStream.rangeClosed(0, 9).map(level -> (16L << (3 * level)) - 3);
        return Stream.concat(
                LongStream.concat(LongStream.of(0), precise).mapToObj(start -> Arguments.of(false, start)),
                LongStream.concat(LongStream.of(0), coarse).mapToObj(start -> Arguments.of(true, start)));
    }

    @ParameterizedTest(name = "coarse {0}, from tick {1}")
    @MethodSource("runs")
    void wheelAgreesWithASortedSet(boolean coarse, long startTick) {
        // Short steps cross the first boundary slowly; long ones make idle gaps of years.
        for (int stepBits : new int[] {4, 14, 38}) {
            new Run(coarse, startTick, stepBits).run();
        }
    }

    private record Arming(Entry entry, long deadline, long firingTick, boolean overdue, int id) {}

    private static final class Run {

        private final Wheel wheel;
        private final boolean coarse;
        private final int stepBits;
        private final SplittableRandom random;
        private final TreeSet<Arming> model =
                new TreeSet<>(Comparator.comparingLong(Arming::firingTick).thenComparingInt(Arming::id));
        private final IdentityHashMap<Node, Arming> byNode = new IdentityHashMap<>();
        private final List<Entry> recent = new ArrayList<>();

        private long now;
        private long wakeTick = Wheel.NEVER;
        private int ids;
        private int fired;

        Run(boolean coarse, long startTick, int stepBits) {
            this.wheel = coarse ? new CoarseWheel(tick -> tick) : new CascadingWheel();
            this.coarse = coarse;
            this.stepBits = stepBits;
            this.random = new SplittableRandom(startTick * 31 + stepBits);
            this.now = startTick;
        }

        void run() {
            for (int step = 0; step < STEPS; step++) {
                int dice = random.nextInt(100);
                if (dice < 60) {
                    mutate();
                } else if (dice < 61) {
                    addCrowd();
                } else if (dice < 72) {
                    now += amount(stepBits);
                } else if (dice < 82) {
                    wheel.drainDue(now, 1 + random.nextInt(200), this::expired);
                    wakeTick = wheel.nextWorkTick();
                } else {
                    now = random.nextBoolean() || wakeTick - now > 1L << stepBits ? now + 1 : Math.max(now, wakeTick);
                    drainFully();
                }
                check();
            }
            assertThat(fired).isPositive();
            assertThat(wheel.levels().stream().mapToInt(Wheel.Level::nodes).sum())
                    .isEqualTo(model.size());
        }

        private void mutate() {
            Entry entry = recent.isEmpty() ? null : recent.get(random.nextInt(recent.size()));
            int dice = random.nextInt(4);
            if (entry == null || dice < 2) {
                arm(fresh(), now + amount(stepBits + 4) - 1);
            } else if (dice == 2) {
                arm(entry, now + amount(stepBits + 4) - 1);
            } else if (byNode.containsKey(entry)) {
                model.remove(byNode.remove(entry));
                Wheel.remove(entry, Entry.REMOVED);
            }
        }

        private void addCrowd() {
            long deadline = now + amount(stepBits + 4);
            for (int i = 0; i < CascadingWheel.CROWD + 40; i++) {
                arm(fresh(), deadline + random.nextInt(3));
            }
        }

        private Entry fresh() {
            Entry entry = new Entry();
            if (recent.size() == 50) {
                recent.remove(random.nextInt(50));
            }
            recent.add(entry);
            return entry;
        }

        /** Arms or resets, the way a context does. */
        private void arm(Entry entry, long wanted) {
            long deadline = Math.max(0, wanted);
            long firingTick = wheel.firingTick(now, deadline);
            long delay = Math.max(0, deadline - now);
            long slack = coarse && delay > 0 ? 15 + delay * 13 / 100 : 0;
            assertThat(firingTick).isBetween(delay == 0 ? 0 : deadline, deadline + slack);

            Arming arming = new Arming(entry, deadline, firingTick, firingTick <= now || wasOverdue(entry), ids++);
            Arming replaced = byNode.put(entry, arming);
            if (replaced != null) {
                model.remove(replaced);
            }
            model.add(arming);
            if (replaced != null) {
                if (!entry.postpone(firingTick)) {
                    wakeTick = Math.min(wakeTick, wheel.move(entry, firingTick, now));
                }
            } else if (!wheel.addIfExpected(entry, firingTick)) {
                wakeTick = Math.min(wakeTick, wheel.add(entry, firingTick, now));
                wheel.expectMoreLike(entry);
            }
        }

        private boolean wasOverdue(Entry entry) {
            Arming earlier = byNode.get(entry);
            return earlier != null && earlier.overdue();
        }

        private void drainFully() {
            int budget = 1 + random.nextInt(500);
            while (wheel.drainDue(now, budget, this::expired) == budget) {
                check();
            }
            wakeTick = wheel.nextWorkTick();
            assertThat(wakeTick).isGreaterThan(now);
            assertThat(wheel.elapsedTick()).isEqualTo(now);
        }

        private void expired(Node node, long tick) {
            Arming arming = byNode.remove(node);
            assertThat(tick).isEqualTo(arming.firingTick());
            assertThat(arming.deadline()).isLessThanOrEqualTo(now);
            // In order: wheel time stands at this timer's own tick, unless it was already past that at the arming.
            assertThat(wheel.elapsedTick() == tick || arming.overdue()).isTrue();
            model.remove(arming);
            fired++;
            if (random.nextInt(4) == 0) {
                mutate();
            }
        }

        private void check() {
            assertThat(wheel.size()).isEqualTo(model.size());
            assertThat(wheel.elapsedTick()).isLessThanOrEqualTo(now);
            if (!model.isEmpty()) {
                // A loop that sleeps until it is told to would not oversleep.
                long due = Math.max(model.first().firingTick(), wheel.elapsedTick());
                assertThat(wakeTick).isLessThanOrEqualTo(due);
                assertThat(wheel.nextWorkTick())
                        .isLessThanOrEqualTo(wheel.nextSlot().tick());
                assertThat(wheel.nextSlot().tick()).isLessThanOrEqualTo(due);
            }
        }

        /** Returns an amount whose size, in bits, is evenly spread. */
        private long amount(int bits) {
            return random.nextLong(1L << random.nextInt(bits + 1));
        }
    }
}
