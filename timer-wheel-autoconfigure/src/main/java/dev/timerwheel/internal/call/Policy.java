package dev.timerwheel.internal.call;

import dev.timerwheel.TimeoutMode;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What limits a call. A call reads it once, when it starts.
 *
 * @param limit null if there is none
 * @param idle for a stream, the longest gap between elements, or null
 * @param origin where the limit comes from: one of the constants of this class
 * @param reportOnly whether the limits are only measured
 */
public record Policy(
        @Nullable Duration limit, @Nullable Duration idle, TimeoutMode mode, String origin, boolean reportOnly) {

    public static final String ANNOTATION = "annotation";
    public static final String PROPERTY = "property";
    public static final String TEMPLATE = "template";
    public static final String ENDPOINT = "endpoint";

    static {
        // Java 17 inlines no constructor that takes a class which this jar has not yet named, and then allocates.
        var unused = String.class;
    }

    /** Returns the policy of a limit that is given in code. */
    public static Policy of(Duration limit, TimeoutMode mode) {
        return new Policy(limit, null, mode, TEMPLATE, false);
    }

    /** Returns whether a call has a deadline. One that has none is only counted, and changes nothing for its work. */
    public boolean isEnforced() {
        return !reportOnly && (limit != null || idle != null);
    }

    public Policy with(TimeoutMode other) {
        return new Policy(limit, idle, other, origin, reportOnly);
    }

    public Policy withLimit(@Nullable Duration other, String from) {
        return new Policy(other, idle, mode, from, reportOnly);
    }

    public Policy withReportOnly(boolean only) {
        return new Policy(limit, idle, mode, origin, only);
    }

    public boolean abandons() {
        return mode == TimeoutMode.ABANDON && isEnforced();
    }
}
