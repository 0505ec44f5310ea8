package dev.timerwheel.internal.wheel;

import static dev.timerwheel.internal.wheel.Entry.add;
import static dev.timerwheel.internal.wheel.Entry.drain;
import static dev.timerwheel.internal.wheel.Entry.wakeUps;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.wheel.Wheel.Level;
import dev.timerwheel.internal.wheel.Wheel.Slot;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CoarseWheelTest {

    private final Wheel wheel = new CoarseWheel(tick -> tick);

    @Test
    void hasEightLevelsEachEightTimesCoarser() {
        assertThat(wheel.levels())
                .extracting(Level::granularityTicks)
                .containsExactly(16L, 128L, 1024L, 8192L, 65_536L, 524_288L, 4_194_304L, 33_554_432L);
    }

    @ParameterizedTest
    @CsvSource({
        "1, 16, 0, 1",
        "16, 16, 0, 1",
        "17, 32, 0, 2",
        "1007, 1008, 0, 63",
        "1008, 1024, 0, 0",
        "1025, 1152, 1, 9",
        "5000, 5120, 1, 40",
        "30000, 30720, 2, 30",
        "3600000, 3604480, 4, 55",
        "2000000000, 2013265920, 7, 60"
    })
    void delayPicksTheLevelAndIsRoundedUpToItsBucket(long delay, long expiry, int level, int bucket) {
        assertThat(wheel.add(new Entry(), wheel.firingTick(0, delay), 0)).isEqualTo(expiry);

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(expiry, level, bucket));
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 15, 16, 127, 128, 1023, 8191, 197_520, 1L << 34})
    void timerFiresWithItsBucketNeverEarlyAndWithinTheBound(long now) {
        for (long base = 1; base < DAYS.toMillis(24); base += base / 7 + 1) {
            Wheel fresh = new CoarseWheel(tick -> tick);
            add(fresh, now, now + base);

            List<Long> wakeUps = wakeUps(fresh);

            assertThat(wakeUps).hasSize(1);
            assertThat(wakeUps.get(0) - now).isBetween(base, base + 15 + base * 13 / 100);
            assertThat(fresh.cascades()).isZero();
        }
    }

    @Test
    void nextBucketIsTheEarliestAndFiresOnlyItsOwnTimers() {
        long now = 16_000;
        Entry third = add(wheel, now, now + 80_000);
        Entry first = add(wheel, now, now + 480);
        Entry second = add(wheel, now, now + 11_200);
        Entry fourth = add(wheel, now, now + 1_600_000);

        for (Entry expected : List.of(first, second, third, fourth)) {
            long expiry = expected.deadlineTick();
            assertThat(wheel.nextWorkTick()).isEqualTo(expiry);
            assertThat(drain(wheel, expiry)).containsExactly(expected);
        }
        assertThat(wheel.nextSlot()).isNull();
        assertThat(wheel.levels()).extracting(Level::occupied).containsOnly(0L);
    }

    @Test
    void bucketsOfSeveralLevelsFireAtOneTick() {
        Entry slow = add(wheel, 0, 9000);
        Entry quick = add(wheel, 9200, 9210);

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(9216, 0, 0));
        assertThat(drain(wheel, 9216)).containsExactly(quick, slow);
    }

    @Test
    void relinkingKeepsTheOccupancyBitsTrue() {
        Entry a = add(wheel, 0, 48);
        Entry b = add(wheel, 0, 48);
        Wheel.remove(a, Entry.REMOVED);
        assertThat(wheel.levels().get(0).occupied()).isEqualTo(1L << 3);

        Wheel.remove(b, Entry.REMOVED);
        wheel.add(b, wheel.firingTick(0, 1280), 0);

        assertThat(wheel.levels()).extracting(Level::occupied).startsWith(0L, 1L << 10);
    }

    @Test
    void shortTimerArmedLongAfterTheLastExpiryIsNotLate() {
        add(wheel, 0, HOURS.toMillis(1));
        long now = MINUTES.toMillis(50);

        Entry quick = add(wheel, now, now + 100);

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(now + 112, 0, 51));
        assertThat(drain(wheel, now + 112)).containsExactly(quick);
    }

    @Test
    void shortTimerArmedBehindAnOverdueOneIsNotLate() {
        Entry overdue = add(wheel, 0, 100);
        long now = MINUTES.toMillis(50);

        Entry quick = add(wheel, now, now + 100);

        assertThat(drain(wheel, now + 99)).containsExactly(overdue);
        assertThat(drain(wheel, now + 112)).containsExactly(quick);
    }

    @Test
    void timerBeyondTheRangeKeepsItsDeadline() {
        long month = DAYS.toMillis(30);
        assertThat(wheel.add(new Entry(), wheel.firingTick(0, month), 0)).isEqualTo(64L << 25);

        assertThat(wakeUps(wheel)).containsExactly(64L << 25, 78L << 25);

        Wheel another = new CoarseWheel(tick -> tick);
        Entry timer = add(another, 0, month);
        assertThat(drain(another, month - 1)).isEmpty();
        assertThat(drain(another, month + (1L << 25))).containsExactly(timer);
    }

    @Test
    void timerBeyondTheRangeWaitsInTheFarthestBucket() {
        add(wheel, 5L << 25, DAYS.toMillis(300));

        assertThat(wheel.nextSlot()).isEqualTo(new Slot(69L << 25, 7, 5));
    }

    @Test
    void zeroDelayIsNotRoundedUpEvenBehindAnOverdueTimer() {
        Entry overdue = add(wheel, 0, 16);

        Entry now = add(wheel, 1001, 1001);

        assertThat(drain(wheel, 1001)).containsExactly(overdue, now);
    }

    @Test
    void unroundedDeadlineNeverFiresEarly() {
        wheel.add(new Entry(), 17, 0);

        assertThat(wakeUps(wheel)).containsExactly(32L);
    }
}
