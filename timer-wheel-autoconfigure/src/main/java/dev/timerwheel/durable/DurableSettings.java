package dev.timerwheel.durable;

import java.time.Duration;

/**
 * Internal. The checked properties of durable timers.
 *
 * @param shutdownWait how long a running method may take to finish before it is interrupted
 */
public record DurableSettings(
        InitializeSchema initializeSchema,
        String table,
        Duration pollInterval,
        Duration recoverAfter,
        int threads,
        Duration shutdownWait) {

    private static final int HEARTBEATS_TO_RECOVER = 6;

    /** After so many missed heartbeats a run is suspected. The rest of {@code recoverAfter} is its {@link #grace}. */
    static final int HEARTBEATS_TO_SUSPECT = 4;

    Duration heartbeatInterval() {
        return recoverAfter.dividedBy(HEARTBEATS_TO_RECOVER);
    }

    Duration suspectAfter() {
        return heartbeatInterval().multipliedBy(HEARTBEATS_TO_SUSPECT);
    }

    Duration grace() {
        return recoverAfter.minus(suspectAfter());
    }

    /** Internal. When a missing table is created. Boot's own enum is in a module that Boot 4 does not always bring. */
    public enum InitializeSchema {
        /** In an in-memory database only. */
        EMBEDDED,
        /** In any database. */
        ALWAYS,
        /** Leave it to a migration. */
        NEVER
    }
}
