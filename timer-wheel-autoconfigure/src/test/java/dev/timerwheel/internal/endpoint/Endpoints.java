package dev.timerwheel.internal.endpoint;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.limits.LimitOverrides;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LoopWatch;
import java.util.List;
import org.springframework.mock.env.MockEnvironment;

/** Makes the endpoint without Spring. */
public final class Endpoints {

    private Endpoints() {}

    /** Returns a writable one, which knows the history of the calls from now on. They all belong to one trace. */
    public static TimerWheelEndpoint of(TimerWheel wheel, LoopWatch watch, EndpointSection... sections) {
        return new TimerWheelEndpoint(
                watch,
                new CallHistory(WheelInternals.of(wheel), List.of(), () -> "4bf92f3577b34da6"),
                new LimitOverrides(wheel, new Limits(new MockEnvironment(), () -> wheel)),
                true,
                List.of(sections));
    }
}
