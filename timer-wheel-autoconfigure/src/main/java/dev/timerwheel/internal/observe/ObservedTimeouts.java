package dev.timerwheel.internal.observe;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Outcome;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;

/** Puts each timeout of a named call on its caller's current observation. */
public final class ObservedTimeouts {

    static final String TIMEOUT = "timerwheel.timeout";

    private final ObservationRegistry observations;

    private ObservedTimeouts(ObservationRegistry observations) {
        this.observations = observations;
    }

    public static ObservedTimeouts of(TimerWheel wheel, ObservationRegistry observations) {
        ObservedTimeouts observed = new ObservedTimeouts(observations);
        WheelInternals.of(wheel).guard().calls().subscribe(observed::listenerFor);
        return observed;
    }

    private CallStats.Listener listenerFor(CallStats stats) {
        return (outcome, nanos) -> {
            if (outcome == Outcome.TIMEOUT) {
                mark(stats.name());
            }
        };
    }

    // Not an error, since a fallback may yet answer. Not a low-cardinality key either: that would become a tag which
    // only some of the observation's timers have, and Prometheus drops those.
    private void mark(String name) {
        Observation current = observations.getCurrentObservation();
        if (current != null) {
            outsideSecurity(current).highCardinalityKeyValue(TIMEOUT, name).event(Observation.Event.of(TIMEOUT));
        }
    }

    /** Spring Security wraps a request's handler in observations of its own, where nobody would look for a timeout. */
    private static Observation outsideSecurity(Observation current) {
        ObservationView view = current;
        while (view instanceof Observation observation) {
            String name = observation.getContextView().getName();
            if (name != null && !name.startsWith("spring.security.")) {
                return observation;
            }
            view = observation.getContextView().getParentObservation();
        }
        return current;
    }
}
