package dev.timerwheel.races;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.FutureCall;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The work, the caller and the deadline race to finish a call: it gets one verdict, and is counted once. */
class FinishRaces {

    private static final Policy POLICY = Policy.of(ofMillis(1), TimeoutMode.COOPERATIVE);

    private static CallSite site(Race race) {
        return WheelInternals.of(race.wheel).guard().named("race");
    }

    private static void requireCountedOnce(Race race, CallSite site, boolean timedOut) {
        require(site.stats().calls() == 1, "the call is counted once");
        require(site.stats().timeouts() == (timedOut ? 1 : 0), "it is counted as its caller saw it");
        require(site.stats().overrunning() == 0, "work that is over is not overrunning");
        require(race.wheel.pending() == 0, "the timer is released");
    }

    @Test
    @Tag("quick")
    void futureAgainstItsDeadline() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> result = new FutureCall<String>(site.start(POLICY, null, 0), null).follow(work);

            inParallel(() -> race.time.advance(ofMillis(1)), () -> work.complete("done"));

            require(result.isDone(), "the caller gets an answer");
            requireCountedOnce(race, site, result.isCompletedExceptionally());
        });
    }

    @Test
    void cancellationAgainstTheDeadline() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> result = new FutureCall<String>(site.start(POLICY, null, 0), null).follow(work);

            inParallel(() -> race.time.advance(ofMillis(1)), () -> result.cancel(true));

            require(work.isCancelled(), "the work is cancelled");
            requireCountedOnce(race, site, site.stats().timeouts() > 0);
        });
    }

    @Test
    @Tag("quick")
    void commitOfAStreamAgainstItsIdleLimit() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            Call call = site.start(new Policy(null, ofMillis(1), TimeoutMode.COOPERATIVE, "race", false), null, 0);
            AtomicBoolean committed = new AtomicBoolean();
            call.answerTo(null, failure -> {});

            inParallel(() -> call.expireIdle(ofMillis(1), ofMillis(1)), () -> {
                committed.set(call.settle(true));
                call.complete(Outcome.SUCCESS, null);
            });

            requireCountedOnce(race, site, !committed.get());
        });
    }

    @Test
    void liftAgainstTheDeadline() {
        explore(() -> {
            Race race = new Race();
            CallSite site = site(race);
            Call request = site.start(POLICY, null, 0);
            request.liftOnCompletion();
            CallSite inside = WheelInternals.of(race.wheel).guard().unnamed();
            Call source = inside.start(Policy.of(ofMillis(100), TimeoutMode.COOPERATIVE), request, 0);
            AtomicBoolean timedOut = new AtomicBoolean();

            inParallel(
                    () -> race.time.advance(ofMillis(1)), () -> timedOut.set(!request.complete(Outcome.SUCCESS, null)));

            require(source.expireIfDue() == timedOut.get(), "what goes on inside is ended only by a limit that won");
            require(race.wheel.pending() == (timedOut.get() ? 0 : 1), "it keeps a timer for its own limit");
            source.complete(Outcome.SUCCESS, null);
            requireCountedOnce(race, site, timedOut.get());
        });
    }
}
