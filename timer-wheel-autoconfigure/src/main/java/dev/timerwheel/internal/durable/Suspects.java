package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * The claims that this instance has found silent. An old heartbeat alone does not show that a run is dead: none can be
 * written while the database is away, or while a caller's transaction holds the row. Thread-safe.
 */
final class Suspects {

    private static final Duration MEMORY = Duration.ofHours(1);

    private final Duration grace;
    private final Map<Silence, Instant> graceEnds = new HashMap<>(); // guarded by this

    Suspects(Duration grace) {
        this.grace = grace;
    }

    /** Call it with the row locked, which shows that a heartbeat could be written. The first call begins the grace. */
    synchronized boolean hasHadItsChance(long version, Instant lastHeartbeat, Instant now) {
        Instant end = graceEnds.computeIfAbsent(new Silence(version, lastHeartbeat), first -> now.plus(grace));
        Instant longAgo = now.minus(MEMORY);
        graceEnds.values().removeIf(longAgo::isAfter);
        return !now.isBefore(end);
    }

    private record Silence(long version, Instant lastHeartbeat) {}
}
