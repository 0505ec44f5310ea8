package dev.timerwheel.internal.observe;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.observe.LatencyWindow.Latency;
import java.util.Random;
import org.junit.jupiter.api.Test;

class LatencyWindowTest {

    private final LatencyWindow window = new LatencyWindow();

    @Test
    void percentilesAreNeverTooLowAndAtMostASixteenthTooHigh() {
        Random random = new Random(1);
        long[] sorted = random.longs(10_000, 0, 20)
                .map(bits -> 1 + random.nextInt(1 << bits))
                .sorted()
                .toArray();
        for (long millis : sorted) {
            record(1, millis, false);
        }

        Latency latency = window.read(0).latency();

        assertThat(latency.samples()).isEqualTo(10_000);
        assertThat(latency.p50Millis()).isBetween(sorted[4999], sorted[4999] * 17 / 16);
        assertThat(latency.p99Millis()).isBetween(sorted[9899], sorted[9899] * 17 / 16);
        assertThat(latency.p999Millis()).isBetween(sorted[9989], sorted[9990] * 17 / 16);
        assertThat(latency.maxMillis()).isEqualTo(sorted[9999]);
    }

    @Test
    void callIsKeptForNineToElevenMinutesWheneverItEnded() {
        for (long second = 0; second < 1500; second += 7) {
            LatencyWindow fresh = new LatencyWindow();
            long now = SECONDS.toNanos(second);
            fresh.record(now, 1, false);

            assertThat(fresh.read(now + MINUTES.toNanos(9)).latency()).isEqualTo(new Latency(1, 1, 1, 1, 1));
            assertThat(fresh.read(now + MINUTES.toNanos(11))).isNull();
        }
    }

    @Test
    void outageIsForgottenUnderSteadyTraffic() {
        record(100, 9000, true);
        for (long second = 0; second < 700; second++) {
            window.record(SECONDS.toNanos(second), MILLISECONDS.toNanos(20), false);
            window.record(SECONDS.toNanos(second), MILLISECONDS.toNanos(20), false);
        }

        assertThat(window.read(SECONDS.toNanos(700)))
                .isEqualTo(new LatencyWindow.Reading(new Latency(1180, 20, 20, 20, 20), 30L));
    }

    @Test
    void suggestionNeedsAThousandSamplesAndAKnownTail() {
        record(999, 100, false);
        assertThat(window.read(0).suggestedLimitMillis()).isNull();
        record(1, 100, false);
        assertThat(window.read(0).suggestedLimitMillis()).isEqualTo(150);
        record(1, 750, true);
        assertThat(window.read(0).suggestedLimitMillis()).isBetween(150L, 160L);
        record(1, 750, true);
        assertThat(window.read(0).suggestedLimitMillis()).isNull();
    }

    @Test
    void streamThatLastedAYearIsASampleToo() {
        record(1, DAYS.toMillis(365), false);

        assertThat(window.read(0).latency().maxMillis()).isEqualTo(DAYS.toMillis(365));
    }

    private void record(int calls, long millis, boolean timedOut) {
        for (int i = 0; i < calls; i++) {
            window.record(0, MILLISECONDS.toNanos(millis), timedOut);
        }
    }
}
