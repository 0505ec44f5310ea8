package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimerHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Arming against close: a timer is refused or cancelled, never left behind. {@code LoopRaces} has stop and start. */
class LifecycleRaces {

    @Test
    @Tag("quick")
    void armingAgainstClose() {
        explore(() -> {
            Race race = new Race();
            AtomicReference<CompletableFuture<Void>> accepted = new AtomicReference<>();

            inParallel(race.wheel::close, () -> {
                try {
                    accepted.set(race.timers.after(ofMillis(1)));
                } catch (RejectedExecutionException expected) {
                    // Closing won.
                }
            });

            require(accepted.get() == null || accepted.get().isCancelled(), "an accepted future is cancelled");
            require(race.wheel.pending() == 0, "a closed wheel holds no timer");
        });
    }

    @Test
    void resetOfAnElapsedTimerAgainstClose() {
        explore(() -> {
            Race race = new Race();
            TimerHandle timer = race.timers.schedule(ofMillis(1), () -> {});
            timer.elapse();
            AtomicReference<Boolean> accepted = new AtomicReference<>();

            inParallel(race.wheel::close, () -> accepted.set(timer.reset(ofMillis(1))));

            require(accepted.get() == timer.isCancelled(), "an accepted arming is cancelled");
            require(race.wheel.pending() == 0, "a closed wheel holds no timer");
        });
    }
}
