package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.Deadline;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the cancel of a read from failing a whole transaction, as it does on PostgreSQL. It serves one thread at a time.
 *
 * <p>The savepoint covers only the reads that follow each other under one deadline, and is released before anything else is
 * sent. So a rollback to it undoes no write and frees no lock, and no savepoint of the application's is ever inside it.
 */
final class ReadSavepoint {

    private static final Pattern LOCKS = Pattern.compile("(?i)\\bfor\\s+(?:no\\s+)?(?:key\\s+)?(?:update|share)\\b");

    private final ConnectionWatch watch;

    private @Nullable Savepoint savepoint;
    private @Nullable Deadline reader;

    ReadSavepoint(ConnectionWatch watch) {
        this.watch = watch;
    }

    boolean isHeld() {
        return savepoint != null;
    }

    /** Call it inside the wait of a read. */
    void holdFor(Deadline deadline, @Nullable String sql) throws SQLException {
        if (!deadline.equals(reader)) {
            release();
            savepoint = Drivers.needsSavepoint(watch.connection) ? watch.connection.setSavepoint() : null;
        }
        // Hibernate and MyBatis remember a lock and do not ask for it again, so no later read shares its savepoint.
        reader = savepoint != null && sql != null && LOCKS.matcher(sql).find() ? null : deadline;
    }

    /** Call it inside the wait of any other statement. */
    void release() throws SQLException {
        Savepoint held = savepoint;
        forget();
        if (held != null && !Drivers.hasFailedTransaction(watch.connection)) {
            watch.connection.releaseSavepoint(held);
        }
    }

    /** Call it when a read has been stopped. The savepoint stays, for the reads of the clean-up. */
    void rollBack() throws SQLException {
        Savepoint held = savepoint;
        if (held != null && !watch.isAborted()) {
            watch.send(Rule.BOUNDED, null, null, () -> {
                watch.connection.rollback(held);
                return true;
            });
        }
    }

    void forget() {
        savepoint = null;
        reader = null;
    }
}
