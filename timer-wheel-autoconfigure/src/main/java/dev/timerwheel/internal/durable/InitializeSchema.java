package dev.timerwheel.internal.durable;

/** Internal. When a missing table is created. Boot's own enum is in a module that Boot 4 does not always bring. */
public enum InitializeSchema {
    /** In an in-memory database only. */
    EMBEDDED,
    /** In any database. */
    ALWAYS,
    /** Leave it to a migration. */
    NEVER
}
