package dev.timerwheel.internal.loop;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.timer.OneShotTimer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A coarse timer is armed from a leased reading, while a loop that has been held up revokes the lease and drains. */
class LeaseRaces {

    private static final long DELAY = Duration.ofMillis(1_100).toNanos();

    @Test
    @Tag("quick")
    void resetAgainstALateLoop() {
        explore(() -> {
            HandClock clock = new HandClock();
            Route coarse = clock.engine.route(true, Runnable::run);
            AtomicLong firedNanos = new AtomicLong();
            TimerHandle timer = OneShotTimer.start(coarse, DELAY / 2, () -> firedNanos.set(clock.nowNanos));
            HandClock.earnLease(coarse, DELAY);
            AtomicLong resetNanos = new AtomicLong();

            inParallel(
                    () -> {
                        resetNanos.set(clock.nowNanos);
                        timer.reset(Duration.ofNanos(DELAY));
                    },
                    () -> {
                        clock.nowNanos = DELAY;
                        clock.engine.runDue();
                    });
            while (clock.engine.pending() > 0) {
                clock.nowNanos += clock.engine.nanosUntilDue();
                clock.engine.runDue();
            }

            require(firedNanos.get() >= resetNanos.get() + DELAY, "it fires no sooner than its delay after the reset");
        });
    }
}
