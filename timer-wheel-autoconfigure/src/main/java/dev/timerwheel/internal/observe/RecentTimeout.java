package dev.timerwheel.internal.observe;

import dev.timerwheel.internal.LogLine;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Why one call ran past its limit: an entry of the endpoint's list {@code recentTimeouts}. */
public record RecentTimeout(
        Instant time,
        long elapsedMillis,
        long limitMillis,
        String limitedBy,
        boolean reportOnly,
        boolean mayHaveTakenEffect,
        @Nullable String traceId,
        @Nullable String waitingOn,
        Map<String, Long> spentMillis,
        @Nullable List<String> stoppedAt) {

    static final String UNKNOWN = "unknown";

    /** Returns the facts under the names of their fields, for the log's message. */
    String facts() {
        return "elapsedMillis=" + elapsedMillis + ", limitedBy=" + limitedBy
                + (traceId == null ? "" : ", traceId=" + traceId)
                + (waitingOn == null ? "" : ", waitingOn=" + waitingOn)
                + (spentMillis.isEmpty() ? "" : ", spentMillis=" + spentMillis)
                + (stoppedAt == null ? "" : ", stoppedAt=" + stoppedAt);
    }

    /** Returns what a span and a structured log share. All keys are always there, so a later timeout replaces them all. */
    Map<String, Object> keyValues(String name) {
        Map<String, Object> pairs = new LinkedHashMap<>();
        pairs.put(ObservedTimeouts.TIMEOUT, LogLine.of(name));
        pairs.put("timerwheel.limitMillis", limitMillis);
        pairs.put("timerwheel.limitedBy", LogLine.of(limitedBy));
        pairs.put("timerwheel.waitingOn", waitingOn == null ? UNKNOWN : LogLine.of(waitingOn));
        pairs.put("timerwheel.mayHaveTakenEffect", mayHaveTakenEffect);
        return pairs;
    }

    /** A call that spent most of its limit on one wait, as for a pool, is not the fault of whatever it got to next. */
    String cause() {
        return spentMillis.entrySet().stream()
                .filter(wait -> wait.getValue() > limitMillis / 2)
                .map(Map.Entry::getKey)
                .findFirst()
                .orElse(Objects.requireNonNullElse(waitingOn, UNKNOWN));
    }
}
