package dev.timerwheel.internal.endpoint;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.limits.LimitOverrides;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LatencyWindow;
import dev.timerwheel.internal.observe.Timeline;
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
        @Nullable Long overrideRemainingMillis,
        @Nullable Boolean overrideSetsLimit,
        @Nullable Configured configured,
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
        @Nullable Long suggestedLimitMillis,
        Timeline.@Nullable Reading history) {

    private static final int MOST_OVERRUNS = 10;

    static TimeoutReport of(CallStats stats, LimitOverrides.@Nullable Terms override, CallHistory history) {
        LatencyWindow.Reading window = history.latency(stats.name());
        Instant overloadedSince = history.overloadedSince(stats);
        Policy policy = stats.policy();
        // A template has no limit before its first call, but may have an override.
        boolean hasOrigin = stats.isDeclared() || policy.origin().equals(Policy.ENDPOINT);
        // A call is counted before its timeout is, so in this order there are never more timeouts than calls.
        long timeouts = stats.timeouts();
        return new TimeoutReport(
                stats.name(),
                limitMillisOf(policy),
                hasOrigin ? policy.origin() : null,
                override == null ? null : override.endsAt(),
                override == null ? null : override.remainingMillis(),
                override == null ? null : override.setsLimit(),
                override == null ? null : Configured.of(stats),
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
                window == null ? null : window.suggestedLimitMillis(),
                history.timeline(stats.name()));
    }

    /** Rounds up. */
    private static @Nullable Long limitMillisOf(Policy policy) {
        Duration limit = policy.limit();
        if (limit == null) {
            return null;
        }
        long millis = Math.max(0, MILLISECONDS.convert(limit));
        return millis < Long.MAX_VALUE && limit.compareTo(Duration.ofMillis(millis)) > 0 ? millis + 1 : millis;
    }

    /** What holds again when an override ends. */
    record Configured(@Nullable Long limitMillis, @Nullable String origin, boolean reportOnly) {

        static Configured of(CallStats stats) {
            Policy policy = stats.configured();
            return new Configured(
                    limitMillisOf(policy), stats.isDeclared() ? policy.origin() : null, policy.reportOnly());
        }
    }
}
