package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A caller gives up while the work begins, commits or meets its deadline. */
class CancelRaces {

    private static final Policy POLICY = Policy.of(ofMillis(1), TimeoutMode.INTERRUPT);

    private static CallSite site(Race race) {
        return WheelInternals.of(race.wheel).guard().named("race");
    }

    @Test
    @Tag("quick")
    void cancellationAgainstATaskThatBegins() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            Call call = site.start(POLICY, null, 0);
            CompletableFuture<Boolean> cancelled = new CompletableFuture<>();
            AtomicInteger hooks = new AtomicInteger();

            inParallel(
                    () -> {
                        BlockingCall task = BlockingCall.join(call);
                        task.call().onExpiry(hooks::incrementAndGet);
                        cancelled.join();
                        require(Thread.currentThread().isInterrupted(), "the task is interrupted");
                        task.leave();
                        require(!Thread.interrupted(), "its thread is left clean");
                    },
                    () -> {
                        call.cancel(Outcome.CANCELLED);
                        cancelled.complete(true);
                    });
            call.complete(Outcome.CANCELLED, null);

            require(hooks.get() == 1, "its hook runs once");
            require(site.stats().calls() == 1 && site.stats().timeouts() == 0, "it is counted, and not as a timeout");
            require(race.wheel.pending() == 0, "the timers are released");
        });
    }

    @Test
    void cancellationAgainstACommit() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            Call call = site.start(POLICY, null, 0);
            AtomicInteger hooks = new AtomicInteger();
            AtomicBoolean committed = new AtomicBoolean();
            call.onExpiry(hooks::incrementAndGet);

            inParallel(() -> call.cancel(Outcome.CANCELLED), () -> {
                committed.set(call.settle(true));
                call.complete(Outcome.SUCCESS, null);
            });

            require(hooks.get() == (committed.get() ? 0 : 1), "the work is stopped or commits, and never both");
            require(site.stats().calls() == 1 && site.stats().timeouts() == 0, "it is counted, and not as a timeout");
        });
    }

    @Test
    void cancellationAgainstTheDeadlineOfACallInside() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            Call outer = WheelInternals.of(race.wheel).guard().unnamed().start(POLICY, null, 0);
            Call inner = site.start(POLICY, outer, 0);
            AtomicInteger answers = new AtomicInteger();
            inner.answerTo(null, failure -> answers.incrementAndGet());

            inParallel(() -> race.time.advance(ofMillis(1)), () -> outer.cancel(Outcome.CANCELLED));
            inner.complete(Outcome.ERROR, null);
            outer.complete(Outcome.ERROR, null);

            require(answers.get() == 1, "its caller gets one answer");
            require(site.stats().calls() == 1, "it is counted once");
            require(site.stats().overrunning() == 0, "work that is over is not overrunning");
            require(race.wheel.pending() == 0, "the timers are released");
        });
    }
}
