package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.CountersSnapshot;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Firing against cancel, reset and elapse: each arming has one winner, and the return values say which. */
class FiringRaces {

    @Test
    void fireAgainstCancel() {
        explore(() -> {
            Armed armed = new Armed();

            inParallel(armed::fire, () -> armed.answer.set(armed.timer.cancel()));

            boolean prevented = armed.answer.get();
            require(armed.runs.get() == (prevented ? 0 : 1), "the task runs unless cancel() returned true");
            require(armed.timer.isElapsed() != prevented, "it is elapsed unless cancel() returned true");
            armed.requireSettled(1);
        });
    }

    @Test
    void fireAgainstElapse() {
        explore(() -> {
            Armed armed = new Armed();

            inParallel(armed::fire, () -> armed.answer.set(armed.timer.elapse()));

            require(armed.runs.get() == 1, "the task runs once");
            require(armed.ranOnLoop.get() != armed.answer.get(), "elapse() returns true if it fired the timer");
            armed.requireSettled(1);
        });
    }

    @Test
    @Tag("quick")
    void fireAgainstResetToLater() {
        explore(() -> {
            Armed armed = new Armed();

            inParallel(armed::fire, () -> armed.answer.set(armed.timer.reset(ofMillis(10))));

            require(armed.answer.get(), "reset() succeeds");
            require(!armed.timer.isElapsed(), "the new arming is pending");
            int before = armed.runs.get();
            armed.race.time.advance(ofMillis(8));
            require(armed.runs.get() == before, "the new arming is not early");
            armed.race.time.advance(ofMillis(2));
            require(armed.runs.get() == before + 1, "the new arming fires once");
            armed.requireSettled(before + 1);
        });
    }

    @Test
    @Tag("quick")
    void cascadeAgainstResetToLater() {
        explore(() -> {
            Race race = new Race();
            TimerHandle neighbour = race.timers.schedule(ofMillis(65), () -> {});
            TimerHandle timer = race.timers.schedule(ofMillis(66), () -> {});

            inParallel(() -> race.time.advance(ofMillis(64)), () -> timer.reset(ofMillis(100)));

            race.time.advance(ofMillis(35));
            require(neighbour.isElapsed() && !timer.isElapsed(), "moving a timer down keeps its new deadline");
            require(timer.cancel() && race.wheel.pending() == 0, "it is still found in the wheel");
        });
    }

    @Test
    void fireAgainstResetToNow() {
        explore(() -> {
            Armed armed = new Armed();

            inParallel(armed::fire, () -> armed.answer.set(armed.timer.reset(ZERO)));

            armed.race.time.advance(ZERO);
            require(armed.answer.get(), "reset() succeeds");
            require(armed.timer.isElapsed(), "the new arming has fired");
            armed.requireSettled(armed.runs.get());
        });
    }

    @Test
    void cancelAgainstElapse() {
        explore(() -> {
            Armed armed = new Armed();
            AtomicBoolean elapsed = new AtomicBoolean();

            inParallel(() -> elapsed.set(armed.timer.elapse()), () -> armed.answer.set(armed.timer.cancel()));

            require(elapsed.get() != armed.answer.get(), "exactly one wins");
            require(armed.runs.get() == (elapsed.get() ? 1 : 0), "the task runs if elapse() won");
            armed.requireSettled(1);
        });
    }

    @Test
    void cancelAgainstReset() {
        explore(() -> {
            Armed armed = new Armed();

            inParallel(() -> armed.timer.reset(ofMillis(10)), () -> armed.answer.set(armed.timer.cancel()));

            armed.race.time.advance(ofMillis(10));
            require(armed.answer.get() && armed.timer.isCancelled(), "cancel() wins");
            require(armed.runs.get() == 0, "cancel() is final");
            armed.requireSettled(1);
        });
    }

    @Test
    void periodicFireAgainstCancel() {
        explore(() -> {
            Race race = new Race();
            AtomicInteger runs = new AtomicInteger();
            TimerHandle timer = race.timers.scheduleEvery(ofMillis(1), ofMillis(1), runs::incrementAndGet);

            inParallel(() -> race.time.advance(ofMillis(1)), () -> require(timer.cancel(), "cancel() succeeds"));

            require(race.wheel.pending() == 0 && runs.get() <= 1, "no later run is armed");
        });
    }

    /** A timer that is due in one tick. */
    private static final class Armed {

        final Race race = new Race();
        final Thread loop = Thread.currentThread();
        final AtomicInteger runs = new AtomicInteger();
        final AtomicBoolean ranOnLoop = new AtomicBoolean();
        final AtomicBoolean answer = new AtomicBoolean();
        final TimerHandle timer = race.timers.schedule(ofMillis(1), () -> {
            runs.incrementAndGet();
            ranOnLoop.set(Thread.currentThread() == loop);
        });

        void fire() {
            race.time.advance(ofMillis(1));
        }

        void requireSettled(int armings) {
            CountersSnapshot counters = WheelInternals.of(race.wheel).counters(0);
            require(counters.pending() == 0, "nothing is left in the wheel");
            require(counters.scheduled() == armings, "each arming is counted once");
            require(counters.fired() == runs.get(), "each firing runs the task once");
        }
    }
}
