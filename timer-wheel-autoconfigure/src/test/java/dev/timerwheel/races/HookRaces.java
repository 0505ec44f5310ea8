package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A hook against its close(): it runs at most once, and is over for good when close() or the call returns. */
class HookRaces {

    @Test
    @Tag("quick")
    void hookAgainstItsClose() {
        explore(() -> {
            Steps hook = new Steps();
            AtomicInteger stepsAtClose = new AtomicInteger();
            Race race = new Race();

            try {
                race.timers.withMode(TimeoutMode.COOPERATIVE).run(ofMillis(1), () -> {
                    Deadline.Registration registration =
                            Deadline.current().orElseThrow().onExpiry(hook::take);
                    inParallel(() -> race.time.advance(ofMillis(1)), () -> {
                        registration.close();
                        stepsAtClose.set(hook.taken.get());
                    });
                });
                require(false, "the call times out");
            } catch (WheelTimeoutException e) {
                require(e.getCause() == null, "neither thread throws");
            }

            require(stepsAtClose.get() != 1, "close() waits for a running hook");
            require(hook.taken.get() == stepsAtClose.get(), "no hook starts after close()");
            require(hook.taken.get() <= 2, "a hook runs at most once");
        });
    }

    @Test
    void hookAgainstTheEndOfItsCall() {
        explore(() -> {
            Steps hook = new Steps();
            AtomicInteger stepsAtReturn = new AtomicInteger();

            boolean timedOut = new ExpiringCall()
                    .timesOut(
                            () -> Deadline.current().orElseThrow().onExpiry(hook::take),
                            () -> stepsAtReturn.set(hook.taken.get()));

            require(hook.taken.get() == stepsAtReturn.get(), "the call waits for its hook, and none starts later");
            require(hook.taken.get() == (timedOut ? 2 : 0), "the hook runs once if the call times out");
        });
    }

    /** A hook of two steps, so that it can be seen half done. */
    private static final class Steps {

        final AtomicInteger taken = new AtomicInteger();

        void take() {
            taken.incrementAndGet();
            taken.incrementAndGet();
        }
    }
}
