package dev.timerwheel.internal.endpoint;

import dev.timerwheel.internal.call.Policy;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What an operator has asked of the calls of one name.
 *
 * @param setsLimit whether {@code limit} applies. If it does, null lifts the limit.
 * @param reportOnly null to leave that as it is configured
 * @param endsAt null if it holds until it is dropped
 */
record LimitOverride(
        boolean setsLimit,
        @Nullable Duration limit,
        @Nullable Boolean reportOnly,
        @Nullable Instant endsAt) {

    static final String ORIGIN = "endpoint";

    Policy applyTo(Policy configured) {
        return new Policy(
                setsLimit ? limit : configured.limit(),
                configured.idle(),
                configured.mode(),
                ORIGIN,
                reportOnly != null ? reportOnly : configured.reportOnly());
    }
}
