package dev.timerwheel.internal.observe;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Why one call ran past its limit: an entry of the endpoint's list {@code recentTimeouts}. */
public record RecentTimeout(
        Instant time,
        long elapsedMillis,
        String limitedBy,
        @Nullable String traceId,
        @Nullable String waitingOn,
        Map<String, Long> spentMillis,
        @Nullable List<String> stoppedAt) {

    /** Returns the facts under the names of their fields, for the log. */
    String facts() {
        StringJoiner facts = new StringJoiner(", ");
        facts.add("elapsedMillis=" + elapsedMillis).add("limitedBy=" + limitedBy);
        if (traceId != null) {
            facts.add("traceId=" + traceId);
        }
        if (waitingOn != null) {
            facts.add("waitingOn=" + waitingOn);
        }
        if (!spentMillis.isEmpty()) {
            facts.add("spentMillis=" + spentMillis);
        }
        if (stoppedAt != null) {
            facts.add("stoppedAt=" + stoppedAt);
        }
        return facts.toString();
    }
}
