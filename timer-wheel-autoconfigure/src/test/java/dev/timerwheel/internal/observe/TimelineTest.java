package dev.timerwheel.internal.observe;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TimelineTest {

    private final List<Ended> ended = new ArrayList<>();
    private final Timeline timeline = new Timeline(ended::size);

    private enum How {
        GOOD,
        LATE,
        REFUSED
    }

    private record Ended(long second, How how) {}

    @Test
    void agreesWithAListOfAllCallsThroughBurstsAndSilences() {
        Random random = new Random(1);
        long second = 0;
        for (int i = 0; i < 2000; i++) {
            second += random.nextInt(100) == 0 ? random.nextInt(900) : random.nextInt(6);
            end(second, How.values()[Math.max(0, random.nextInt(20) - 17)]);
            long now = second + (random.nextBoolean() ? 0 : random.nextInt(700));

            Timeline.Reading reading = timeline.read(SECONDS.toNanos(now));

            assertThat(reading == null ? null : reading.calls()).isEqualTo(steps(now, how -> true));
            if (reading != null) {
                assertThat(reading.overLimit()).isEqualTo(steps(now, How.LATE::equals));
                assertThat(reading.refused()).isEqualTo(steps(now, How.REFUSED::equals));
            }
        }
    }

    @Test
    void troubleKeepsItsBeginningHoweverLongItLastsAndEndsAfterAQuietMinute() {
        for (long second = 100; second <= 4000; second += 50) {
            end(second, How.LATE);
        }
        assertThat(since(4059)).isEqualTo(Instant.ofEpochSecond(100));
        assertThat(since(4060)).isNull();

        end(4060, How.LATE);

        assertThat(since(4060)).isEqualTo(Instant.ofEpochSecond(4060));
    }

    private Instant since(long second) {
        return timeline.read(SECONDS.toNanos(second)).overLimitSince();
    }

    private void end(long second, How how) {
        ended.add(new Ended(second, how));
        timeline.callEnded(SECONDS.toNanos(second), how == How.REFUSED);
        if (how == How.LATE) {
            timeline.wentOverLimit(SECONDS.toNanos(second), Instant.ofEpochSecond(second));
        }
    }

    private List<Long> steps(long now, Predicate<How> counted) {
        long[] counts = new long[40];
        for (Ended call : ended) {
            long age = now / 15 - call.second() / 15;
            if (age < 40 && counted.test(call.how())) {
                counts[39 - (int) age]++;
            }
        }
        return LongStream.of(counts).sum() == 0
                ? null
                : LongStream.of(counts).boxed().toList();
    }
}
