package dev.timerwheel.support;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;

/** Offers a name twice the calls that it can answer within a second, in virtual time. The queue is left standing. */
public final class Overloads implements AutoCloseable {

    private final VirtualTime time;
    private final Queue<Call> waiting = new ArrayDeque<>();

    public Overloads(TimerWheel wheel, VirtualTime time, String name) {
        this.time = time;
        CallSite site = WheelInternals.of(wheel).guard().named(name);
        Policy policy = site.policy(Policy.of(Duration.ofSeconds(1), TimeoutMode.COOPERATIVE));
        for (int tick = 0; tick < 400 && !site.isOverloaded(); tick++) {
            time.advance(Duration.ofMillis(10));
            while (!waiting.isEmpty() && waiting.peek().expireIfDue() && policy.isEnforced()) {
                waiting.remove().complete(Outcome.SUCCESS, null);
            }
            if (tick % 2 == 1) {
                waiting.remove().complete(Outcome.SUCCESS, null);
            }
            try {
                waiting.add(site.start(policy, null, 0));
            } catch (WheelTimeoutException refused) {
                return;
            }
        }
    }

    /** Ends the waiting calls. The name is still overloaded, but has room. */
    public void drain() {
        waiting.forEach(call -> call.complete(Outcome.CANCELLED, null));
    }

    /** Ends the waiting calls, and lets the name calm down. */
    @Override
    public void close() {
        drain();
        time.advance(Duration.ofSeconds(6));
    }
}
