package dev.timerwheel.internal.loop;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;

import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Arming against a real loop thread that goes to sleep, stops or starts. The clock stands still and the loop's park
 * ends only when it is unparked, so a lost wake-up is a deadlock, which Lincheck reports.
 */
class LoopRaces {

    @Test
    @Tag("quick")
    void armingAgainstTheLoopGoingToSleep() {
        explore(() -> {
            Loop loop = new Loop();
            loop.armDueTimer();
            loop.awaitFiring();

            loop.armDueTimer();

            loop.awaitFiringAndStop();
        });
    }

    @Test
    void armingAgainstStop() {
        explore(() -> {
            Loop loop = new Loop();

            inParallel(loop::stop, loop::armDueTimer);

            loop.start();
            loop.awaitFiringAndStop();
        });
    }

    @Test
    void armingAgainstStart() {
        explore(() -> {
            Loop loop = new Loop();
            loop.stop();

            inParallel(loop::start, loop::armDueTimer);

            loop.awaitFiringAndStop();
        });
    }

    private static final class Loop implements TimeSource {

        private final Engine engine =
                new Engine(new EngineSettings(1, 10, 1, null, null, Duration.ofSeconds(1), this, false, Thread::start));

        private final Semaphore firings = new Semaphore(0);
        private final Lane lane = engine.route(false, Runnable::run).lane();

        void armDueTimer() {
            lane.arm(new Timer(lane, firings::release) {}, 0, 0);
        }

        // Engine.stop() adds a timed join, which Lincheck cannot model.
        void stop() {
            lane.context.stop();
        }

        void start() {
            lane.context.start(0);
        }

        void awaitFiring() {
            firings.acquireUninterruptibly();
        }

        void awaitFiringAndStop() {
            awaitFiring();
            stop();
            require(firings.availablePermits() == 0 && engine.pending() == 0, "a timer fires once");
        }

        @Override
        public long nanoTime() {
            return 0;
        }

        @Override
        public Clock clock() {
            return Clock.systemUTC();
        }
    }
}
