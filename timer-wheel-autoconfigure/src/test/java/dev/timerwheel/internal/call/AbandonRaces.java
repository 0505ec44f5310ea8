package dev.timerwheel.internal.call;

import static dev.timerwheel.races.Race.explore;
import static dev.timerwheel.races.Race.inParallel;
import static dev.timerwheel.races.Race.require;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.WheelInternals;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** The steps of an {@link AbandonedCall}, without its pool: the body runs on one thread, the deadline on another. */
class AbandonRaces {

    @Test
    void bodyAgainstItsDeadline() {
        explore(() -> {
            VirtualTime time = new VirtualTime();
            TimerWheel wheel = TimerWheel.builder().loops(1).virtualTime(time).build();
            CallSite site = WheelInternals.of(wheel).guard().named("race");
            Call call = site.start(Policy.of(ofMillis(1), TimeoutMode.ABANDON), null, 0);
            AtomicBoolean inTime = new AtomicBoolean();
            AtomicBoolean leftInterrupted = new AtomicBoolean();

            inParallel(() -> time.advance(ofMillis(1)), () -> {
                Binding body = call.bindHere();
                inTime.set(call.settle(false));
                body.unbind();
                call.release(true);
                leftInterrupted.set(Thread.interrupted());
            });

            boolean timedOut = call.finish(Outcome.SUCCESS, null) != null;
            require(timedOut != inTime.get(), "both sides agree who has won");
            require(!leftInterrupted.get(), "the pool's thread is left clean");
            require(site.stats().calls() == 1, "the call is counted once");
            require(site.stats().timeouts() == (timedOut ? 1 : 0), "it is counted as its caller saw it");
            require(site.stats().overrunning() == 0, "work that is over is not overrunning");
            require(wheel.pending() == 0, "the timer is released");
        });
    }

    @Test
    void leavingCallerAgainstTheLaterInterruptOfItsBody() {
        explore(() -> {
            VirtualTime time = new VirtualTime();
            TimerWheel wheel = TimerWheel.builder().loops(1).virtualTime(time).build();
            CallSite site = WheelInternals.of(wheel).guard().unnamed();
            Call outer = site.start(Policy.of(ofMillis(5), TimeoutMode.COOPERATIVE), null, 0);
            Call call = site.start(Policy.of(ofMillis(1), TimeoutMode.ABANDON), outer, 0);
            Binding body = call.bindHere();
            outer.expire();
            call.expire();
            AtomicBoolean interrupted = new AtomicBoolean();

            inParallel(
                    () -> {
                        time.advance(ofMillis(1));
                        interrupted.set(Thread.interrupted());
                        body.unbind();
                    },
                    () -> call.finish(Outcome.SUCCESS, null));

            require(interrupted.get(), "the body has its interrupt when the advance returns");
        });
    }
}
