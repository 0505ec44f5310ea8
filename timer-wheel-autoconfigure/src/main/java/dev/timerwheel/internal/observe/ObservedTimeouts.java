package dev.timerwheel.internal.observe;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.ObservationView;

/** Puts each timeout of a named call on its caller's current observation. */
public record ObservedTimeouts(ObservationRegistry observations) {

    static final String TIMEOUT = "timerwheel.timeout";

    // Not an error, since a fallback may yet answer. Not a low-cardinality key either: that would become a tag which
    // only some of the observation's timers have, and Prometheus drops those.
    void mark(String name, RecentTimeout timeout) {
        Observation current = observations.getCurrentObservation();
        if (current != null) {
            Observation marked = outsideSecurity(current);
            timeout.keyValues(name).forEach((key, value) -> marked.highCardinalityKeyValue(key, value.toString()));
            marked.event(Observation.Event.of(TIMEOUT));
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
