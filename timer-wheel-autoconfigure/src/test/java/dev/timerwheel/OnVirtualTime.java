package dev.timerwheel;

import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.ContextSnapshot;
import dev.timerwheel.internal.loop.CountersSnapshot;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;

/** A fresh wheel on virtual time for each test. */
abstract class OnVirtualTime {

    static final Runnable NOTHING = () -> {};

    final VirtualTime time = new VirtualTime();
    final TimerWheel wheel = TimerWheel.builder().loops(2).virtualTime(time).build();
    final TimerTemplate timers = new TimerTemplate(wheel);
    final TimerTemplate coarse = timers.withPrecision(Precision.COARSE);

    /** The times, in milliseconds, at which {@link #note} ran. */
    final List<Long> runs = new ArrayList<>();

    @AfterEach
    void closeWheel() {
        wheel.close();
    }

    void note() {
        runs.add(time.elapsed().toMillis());
    }

    void advance(long millis) {
        time.advance(Duration.ofMillis(millis));
    }

    ContextSnapshot context() {
        return WheelInternals.of(wheel).context(0);
    }

    CountersSnapshot counters() {
        return WheelInternals.of(wheel).counters(0);
    }
}
