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
