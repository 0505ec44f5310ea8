package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class VirtualTimeTest extends OnVirtualTime {

    @Test
    void startsAtTheTurnOfTheMillenniumInUtc() {
        assertThat(time.clock().instant()).isEqualTo(Instant.parse("2000-01-01T00:00:00Z"));
        assertThat(time.clock().getZone()).isEqualTo(ZoneOffset.UTC);
        assertThat(time.elapsed()).isZero();
    }

    @Test
    void runsTimersOfAllWheelsInOrderEachAtItsOwnTimeOnThisThread() {
        List<Thread> threads = new ArrayList<>();
        try (TimerWheel second = TimerWheel.builder().virtualTime(time).build()) {
            timers.schedule(ofMillis(300), this::note);
            coarse.schedule(ofMillis(200), this::note);
            new TimerTemplate(second).schedule(ofMillis(250), this::note);
            timers.schedule(ofMillis(100), () -> {
                threads.add(Thread.currentThread());
                timers.schedule(ofMillis(20), this::note);
            });

            advance(1000);
        }

        assertThat(runs).containsExactly(120L, 208L, 250L, 300L);
        assertThat(threads).containsExactly(Thread.currentThread());
        assertThat(time.elapsed()).hasSeconds(1);
    }

    @Test
    void lowresReadsFollowItExactly() {
        long before = timers.lowresNanoTime();

        time.advance(ofNanos(1234));

        assertThat(timers.lowresNanoTime() - before).isEqualTo(1234);
        assertThat(timers.lowresClock().instant()).isEqualTo(time.clock().instant());
    }

    @Test
    void clocksKeepFollowingItInAnotherZone() {
        ZoneOffset east = ZoneOffset.ofHours(2);
        List<Clock> clocks =
                List.of(time.clock().withZone(east), timers.lowresClock().withZone(east));

        advance(5);

        assertThat(clocks).extracting(Clock::getZone).containsOnly(east);
        assertThat(clocks).extracting(Clock::instant).containsOnly(Instant.parse("2000-01-01T00:00:00.005Z"));
        assertThat(timers.lowresClock().withZone(east)).isEqualTo(clocks.get(1));
    }

    @Test
    void refusesToGoBackOrPastItsEnd() {
        assertThatIllegalArgumentException().isThrownBy(() -> advance(-1)).withMessageContaining("amount");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> time.advance(ChronoUnit.FOREVER.getDuration()))
                .withMessageContaining("292 years");
        assertThat(time.elapsed()).isZero();
    }

    @Test
    void refusesToAdvanceFromACallback() {
        List<Throwable> thrown = new ArrayList<>();
        timers.schedule(ofMillis(1), () -> thrown.add(catchThrowable(() -> advance(1))));

        advance(5);

        assertThat(thrown).singleElement().isInstanceOf(IllegalStateException.class);
    }

    @Test
    void callbackThatInterruptsItselfAffectsNeitherTheNextNorTheTest() {
        List<Boolean> flags = new ArrayList<>();
        timers.schedule(ofMillis(1), () -> Thread.currentThread().interrupt());
        timers.schedule(ofMillis(1), () -> flags.add(Thread.currentThread().isInterrupted()));

        advance(1);

        assertThat(flags).containsExactly(false);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void advancesFromSeveralThreadsAddUp() {
        timers.scheduleEvery(ofMillis(1), ofMillis(1), this::note);

        IntStream.range(0, 2000).parallel().forEach(i -> advance(1));

        assertThat(runs).hasSize(2000).isSorted().doesNotHaveDuplicates();
    }
}
