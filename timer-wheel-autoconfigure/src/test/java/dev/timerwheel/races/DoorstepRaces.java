package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Running;
import dev.timerwheel.internal.loop.CountersSnapshot;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A call without a timer races the sweep that gives it one, and other threads that want its place. */
class DoorstepRaces {

    private static final Duration LIMIT = ofMillis(100);

    /** A wheel's first call learns that there is room, and its second takes a place. */
    private static Race afterTwoCalls() {
        Race race = new Race();
        race.timers.run(LIMIT, () -> {});
        race.timers.run(LIMIT, () -> {});
        return race;
    }

    private static Running begin(Race race) {
        return WheelInternals.of(race.wheel).guard().unnamed().startThin(Policy.of(LIMIT, TimeoutMode.INTERRUPT), 0);
    }

    private static void requireOnlyCancelled(Race race, int calls) {
        CountersSnapshot counters = WheelInternals.of(race.wheel).counters(0);
        require(counters.pending() == 0, "no timer outlives its call");
        require(counters.scheduled() == calls && counters.cancelled() == calls, "each call counts as one timer");
        require(Deadline.current().isEmpty(), "the thread is left without a deadline");
    }

    @Test
    @Tag("quick")
    void returnAgainstTheSweep() {
        explore(() -> {
            Race race = afterTwoCalls();
            Running running = begin(race);

            inParallel(() -> running.complete(null), race.wheel::pending);

            requireOnlyCancelled(race, 3);
        });
    }

    @Test
    void lookAtTheDeadlineAgainstTheSweep() {
        explore(() -> {
            Race race = afterTwoCalls();
            Running running = begin(race);

            inParallel(
                    () -> {
                        require(Deadline.current().isPresent(), "the call has its deadline");
                        running.complete(null);
                    },
                    race.wheel::pending);

            requireOnlyCancelled(race, 3);
        });
    }

    @Test
    void beginningAgainstTheLoopsSweep() {
        explore(() -> {
            Race race = afterTwoCalls();
            race.time.advance(LIMIT.minusMillis(1));
            AtomicReference<Running> running = new AtomicReference<>();
            boolean timedOut = false;

            inParallel(() -> running.set(begin(race)), () -> race.time.advance(ofMillis(1)));

            race.time.advance(LIMIT);
            boolean interrupted = Thread.currentThread().isInterrupted();
            try {
                running.get().complete(null);
            } catch (WheelTimeoutException e) {
                timedOut = true;
            }
            require(interrupted && timedOut, "some sweep finds the call");
        });
    }

    @Test
    void nextCallAgainstAThreadThatWantsItsPlace() {
        explore(() -> {
            Race race = afterTwoCalls();
            Runnable call = () -> race.timers.run(LIMIT, () -> {});

            Race.inParallelInOnePlace(call, call);

            requireOnlyCancelled(race, 4);
        });
    }
}
