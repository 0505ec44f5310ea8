package dev.timerwheel.internal.wheel;

import static dev.timerwheel.internal.wheel.CascadingWheel.CROWD;
import static dev.timerwheel.internal.wheel.Entry.add;
import static dev.timerwheel.internal.wheel.Entry.drain;
import static dev.timerwheel.internal.wheel.Entry.wakeUps;
import static dev.timerwheel.internal.wheel.Opening.LEAST_SHARE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.wheel.Wheel.Level;
import dev.timerwheel.internal.wheel.Wheel.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CascadingWheelTest {

    private static final long TOP_SLOT = 1L << 30;

    private final Wheel wheel = new CascadingWheel();

    @ParameterizedTest
    @CsvSource({
        "0, 10, 0, 10",
        "0, 100, 1, 1",
        "60, 70, 1, 1",
        "0, 4200, 2, 1",
        "64, 100, 0, 36",
        "4096, 4200, 1, 1",
        "4160, 4200, 0, 40",
        "0, 1099511627776, 5, 0",
        "68719476736, 1099511627776, 5, 0"
    })
    void levelIsTheHighestBitInWhichTimeAndDeadlineDiffer(long elapsed, long deadline, int level, int slot) {
        add(wheel, elapsed, deadline);

        assertThat(wheel.elapsedTick()).isEqualTo(elapsed);
        assertThat(wheel.nextSlot()).extracting(Slot::level, Slot::index).containsExactly(level, slot);
        assertThat(wheel.levels().get(level)).isEqualTo(new Level(level, 1L << (6 * level), 1, 1L << slot));
    }

    @Test
    void fiveSecondTimerWakesTheLoopThreeTimes() {
        assertThat(wheel.add(new Entry(), 5000, 0)).isEqualTo(4096);

        assertThat(wakeUps(wheel)).containsExactly(4096L, 4992L, 5000L);
        assertThat(wheel.cascades()).isEqualTo(2);
    }

    @Test
    void timerOnASlotBoundaryWakesTheLoopOnce() {
        add(wheel, 0, 64);

        assertThat(wakeUps(wheel)).containsExactly(64L);
        assertThat(wheel.cascades()).isZero();
    }

    @Test
    void farTimerInAnyTopSlotDelaysNoNearOne() {
        for (long now : new long[] {0, TOP_SLOT - 5, 63 * TOP_SLOT, 64 * TOP_SLOT - 5}) {
            for (int slot = 0; slot < 64; slot++) {
                Wheel fresh = new CascadingWheel();
                add(fresh, now, (1L << 40) + slot * TOP_SLOT);
                Entry near = add(fresh, now, now + 10);
                Entry weeksAway = add(fresh, now, now + 2 * TOP_SLOT);

                assertThat(fresh.nextWorkTick()).isLessThanOrEqualTo(now + 10);
                assertThat(drain(fresh, now + 10)).containsExactly(near);
                assertThat(fresh.nextWorkTick()).isLessThanOrEqualTo(now + 2 * TOP_SLOT);
                assertThat(drain(fresh, now + 2 * TOP_SLOT)).containsExactly(weeksAway);
            }
        }
    }

    @Test
    void timerBeyondTheRangeWakesTheLoopOnceALap() {
        add(wheel, 0, 3L << 36);

        assertThat(wakeUps(wheel)).containsExactly(1L << 36, 2L << 36, 3L << 36);
    }

    @Test
    void hasSixLevelsEachSixtyFourTimesCoarser() {
        assertThat(wheel.levels())
                .extracting(Level::granularityTicks)
                .containsExactly(1L, 64L, 4096L, 262_144L, 16_777_216L, 1_073_741_824L);
    }

    @Test
    void slotJustShortOfACrowdWaitsForItsTime() {
        fill(CROWD - 1, 0, 30_000);

        assertThat(wheel.nextWorkTick()).isEqualTo(28_672);
        assertThat(wheel.add(new Entry(), 30_000, 0)).isEqualTo(28_672 - 4096);
        assertThat(wheel.nextSlot()).isEqualTo(new Slot(28_672, 2, 7));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void crowdedSlotIsAlreadyEmptyWhenItComesDue(int level) {
        long width = 1L << (6 * level);
        fill(3 * CROWD, 0, 5 * width + width / 2);

        assertThat(wheel.nextWorkTick()).isEqualTo(4 * width);
        assertThat(drain(wheel, 4 * width)).isEmpty();

        assertThat(wheel.levels().get(level).nodes()).isZero();
        assertThat(wheel.levels().get(level - 1)).isEqualTo(new Level(level - 1, width / 64, 3 * CROWD, 1L << 32));
        assertThat(wheel.cascades()).isEqualTo(3 * CROWD);
        assertThat(drain(wheel, 5 * width + width / 2 - 1)).isEmpty();
        assertThat(drain(wheel, 5 * width + width / 2)).hasSize(3 * CROWD);
    }

    @Test
    void crowdMovesInBatchesWithDueTimersFirst() {
        fill(3 * CROWD, 0, 8500);
        Entry due = add(wheel, 0, 4097);
        assertThat(wheel.drainDue(4096, 1 + 2 * CROWD + 10, (node, tick) -> {})).isEqualTo(1 + 2 * CROWD + 10);

        // What is left is no crowd any more, but goes on moving.
        assertThat(wheel.nextWorkTick()).isEqualTo(4096);
        assertThat(wheel.drainDue(4097, 1, (node, tick) -> assertThat(node).isSameAs(due)))
                .isOne();
        assertThat(due.deadlineTick()).isEqualTo(Node.EXPIRED);
        assertThat(wheel.drainDue(4097, 1000, (node, tick) -> {})).isEqualTo(CROWD - 10);
    }

    @Test
    void largeCrowdMovesAShareEachTickAndLetsTheLoopSleepInBetween() {
        fill(2 * LEAST_SHARE + 7, 0, 30_000);
        long openingTick = 28_672 - 4096;

        drain(wheel, openingTick);
        drain(wheel, openingTick);

        assertThat(wheel.cascades()).isEqualTo(LEAST_SHARE);
        assertThat(wheel.nextWorkTick()).isEqualTo(openingTick + 1);
        drain(wheel, openingTick + 1);
        assertThat(wheel.levels().get(2).nodes()).isEqualTo(7);
        drain(wheel, openingTick + 2);
        assertThat(wheel.nextWorkTick()).isEqualTo(29_952 - 64);
    }

    @Test
    void batchesOfOneTickUseUpOneShare() {
        fill(2 * LEAST_SHARE, 0, 128);

        assertThat(wheel.drainDue(64, LEAST_SHARE - 5, (node, tick) -> {})).isEqualTo(LEAST_SHARE - 5);
        assertThat(wheel.drainDue(64, LEAST_SHARE, (node, tick) -> {})).isEqualTo(5);
    }

    @Test
    void quickWayTakesEveryDeadlineOfTheExpectedSlot() {
        wheel.expectMoreLike(add(wheel, 0, 100));

        assertThat(wheel.addIfExpected(new Entry(), 64)).isTrue();
        assertThat(wheel.addIfExpected(new Entry(), 127)).isTrue();
        assertThat(wheel.addIfExpected(new Entry(), 128)).isFalse();
    }

    @Test
    void shareGrowsAsTimeRunsOut() {
        fill(4 * LEAST_SHARE, 0, 128);

        drain(wheel, 128 - 4);

        assertThat(wheel.cascades()).isEqualTo(2 * LEAST_SHARE);
        drain(wheel, 128 - 2);
        assertThat(wheel.levels().get(1).nodes()).isZero();
    }

    @Test
    void crowdThatIsDueBeforeItHasMovedStillFiresOnItsTickAndInOrder() {
        List<Entry> crowd = IntStream.range(0, 2 * LEAST_SHARE)
                .mapToObj(i -> add(wheel, 0, 130))
                .toList();
        drain(wheel, 64);

        assertThat(drain(wheel, 129)).isEmpty();
        assertThat(drain(wheel, 130)).isEqualTo(crowd);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5})
    void timerAddedWhileItsSlotMovesOvertakesNoneOfItsTick(int level) {
        long width = 1L << (6 * level);
        long deadline = 2 * width + 3;
        List<Entry> entries = new ArrayList<>();
        IntStream.range(0, LEAST_SHARE + 1).forEach(i -> entries.add(add(wheel, 0, deadline)));
        drain(wheel, width);

        entries.add(add(wheel, width, deadline));

        assertThat(drain(wheel, deadline)).isEqualTo(entries);
    }

    @Test
    void timersMoveOnlyDownWhileTwoLevelsAreOpen() {
        List<Entry> crowd = IntStream.range(0, 3 * LEAST_SHARE)
                .mapToObj(i -> add(wheel, 0, 8192 + 3))
                .toList();

        drain(wheel, 8192 - 64);

        assertThat(wheel.levels()).extracting(Level::nodes).startsWith(LEAST_SHARE, 0, 2 * LEAST_SHARE);
        assertThat(drain(wheel, 8192 + 3)).isEqualTo(crowd);
    }

    @Test
    void crowdAtTheStartOfItsSlotMovesAllTheWayDownInOneCall() {
        fill(CROWD, 0, 8192 + 3);

        assertThat(wheel.drainDue(8191, 2 * CROWD - 1, (node, tick) -> {})).isEqualTo(2 * CROWD - 1);
        assertThat(wheel.drainDue(8191, 2 * CROWD, (node, tick) -> {})).isOne();

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(8195, 0, 3));
    }

    @Test
    void newTimersBypassAnOpenedSlot() {
        fill(CROWD, 0, 8192 + 640);
        drain(wheel, 4096);

        add(wheel, 4100, 8192 + 128);

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(8192 + 128, 1, 2));
    }

    @Test
    void timerAddedInTheTickOfAnOpeningBypassesTheSlotToo() {
        fill(CROWD, 4096, 8192 + 640);
        drain(wheel, 4096);

        add(wheel, 4096, 8192 + 640);

        assertThat(wheel.levels().get(2).nodes()).isZero();
    }

    @Test
    void levelReportsBothOfItsRings() {
        fill(CROWD, 0, 8192 + 640);
        drain(wheel, 4096);
        add(wheel, 4096, 4096 + 64);
        add(wheel, 4096, 4096 + 640);

        assertThat(wheel.levels().get(1)).isEqualTo(new Level(1, 64, CROWD + 2, (1L << 10) | (1L << 1)));
    }

    @Test
    void crowdOfALaterLapLeavesAnOpenedTopSlot() {
        long deadline = (2L << 36) + 3 * TOP_SLOT;
        fill(CROWD, 0, deadline);

        assertThat(drain(wheel, 2 * TOP_SLOT)).isEmpty();

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(66 * TOP_SLOT, 5, 2));
        List<Long> wakeUps = wakeUps(wheel);
        assertThat(wakeUps.get(wakeUps.size() - 1)).isEqualTo(deadline);
    }

    private void fill(int count, long nowTick, long deadlineTick) {
        IntStream.range(0, count).forEach(i -> add(wheel, nowTick, deadlineTick));
    }
}
