package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Return against interrupt: the call has one outcome, and the flag never outlives it. */
class InterruptRaces {

    @Test
    @Tag("quick")
    void returnAgainstInterrupt() {
        explore(() -> {
            ExpiringCall call = new ExpiringCall();
            AtomicBoolean interrupted = new AtomicBoolean();

            boolean timedOut =
                    call.timesOut(() -> interrupted.set(Thread.currentThread().isInterrupted()));

            require(!Thread.interrupted(), "the interrupt does not outlive the call");
            require(timedOut || !interrupted.get(), "a call that was interrupted times out");
            require(timedOut == call.timerFired(), "the call times out if its timer fired");
        });
    }

    @Test
    void innerReturnAgainstOuterInterrupt() {
        explore(() -> {
            ExpiringCall call = new ExpiringCall();
            AtomicBoolean innerTimedOut = new AtomicBoolean();

            boolean timedOut = call.timesOut(() -> {
                try {
                    call.race.timers.run(ofMillis(100), () -> {});
                } catch (WheelTimeoutException e) {
                    innerTimedOut.set(true);
                }
            });

            require(!Thread.interrupted(), "the interrupt does not outlive the outer call");
            require(timedOut || !innerTimedOut.get(), "inner code cannot use up the outer expiry");
            require(call.race.wheel.pending() == 0, "both timers are released");
        });
    }

    @Test
    @Tag("quick")
    void holdAgainstInterrupt() {
        explore(() -> {
            ExpiringCall call = new ExpiringCall();
            AtomicBoolean interrupted = new AtomicBoolean();

            call.timesOut(() -> {
                Deadline.Registration held = Deadline.holdInterrupt();
                interrupted.set(Thread.currentThread().isInterrupted());
                held.close();
            });

            require(!interrupted.get(), "no interrupt is seen while it is held");
            require(!Thread.interrupted(), "the interrupt does not outlive the call");
        });
    }

    @Test
    void detachedBlockAgainstInterrupt() {
        explore(() -> {
            ExpiringCall call = new ExpiringCall();
            AtomicBoolean interrupted = new AtomicBoolean();

            call.timesOut(() -> interrupted.set(
                    Deadline.detached(() -> Thread.currentThread().isInterrupted())));

            require(!interrupted.get(), "the interrupt is held while the block runs");
            require(!Thread.interrupted(), "the interrupt does not outlive the call");
        });
    }
}
