package dev.timerwheel.internal.endpoint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LatencyWindow;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One entry of the endpoint's list {@code timeouts}. */
record TimeoutReport(
        String name,
        @Nullable Long limitMillis,
        @Nullable String origin,
        @Nullable Instant overrideEndsAt,
        @Nullable String mode,
        boolean reportOnly,
        long calls,
        long timeouts,
        long exceeded,
        long refused,
        long inFlight,
        boolean overloaded,
        @Nullable Instant overloadedSince,
        int overrunning,
        List<CallStats.Overrun> oldestOverrunning,
        LatencyWindow.@Nullable Latency latency,
        @Nullable Long suggestedLimitMillis) {

    private static final int MOST_OVERRUNS = 10;

    static TimeoutReport of(CallStats stats, @Nullable Instant overrideEndsAt, CallHistory history) {
        LatencyWindow.Reading window = history.latency(stats.name());
        Instant overloadedSince = history.overloadedSince(stats);
        Policy policy = stats.policy();
        Duration limit = policy.limit();
        // A template has no limit before its first call, but may have an override.
        boolean hasOrigin = stats.isDeclared() || policy.origin().equals(Policy.ENDPOINT);
        // A call is counted before its timeout is, so in this order there are never more timeouts than calls.
        long timeouts = stats.timeouts();
        return new TimeoutReport(
                stats.name(),
                limit == null ? null : millisRoundedUp(limit),
                hasOrigin ? policy.origin() : null,
                overrideEndsAt,
                stats.isDeclared() ? policy.mode().name() : null,
                policy.reportOnly(),
                stats.calls(),
                timeouts,
                stats.exceeded(),
                stats.refused(),
                stats.inFlight(),
                overloadedSince != null,
                overloadedSince,
                stats.overrunning(),
                stats.oldestOverruns(MOST_OVERRUNS),
                window == null ? null : window.latency(),
                window == null ? null : window.suggestedLimitMillis());
    }

    private static long millisRoundedUp(Duration limit) {
        long millis = Math.max(0, MILLISECONDS.convert(limit));
        return millis < Long.MAX_VALUE && limit.compareTo(Duration.ofMillis(millis)) > 0 ? millis + 1 : millis;
    }
}
