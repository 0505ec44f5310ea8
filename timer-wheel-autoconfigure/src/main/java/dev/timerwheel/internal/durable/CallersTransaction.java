package dev.timerwheel.internal.durable;

import dev.timerwheel.Deadline;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What is left to do when a transaction that has changed timers ends. It belongs to that transaction's thread. */
final class CallersTransaction implements TransactionSynchronization {

    // InnoDB cannot see a deadlock that includes a wait for a named lock, so that wait ends and leaves it to the row's.
    private static final int LOCK_TIMEOUT_SECONDS = 5;

    // The server slows down with the number of named locks that one session holds.
    private static final int MOST_HELD = 100;

    private final Database database;
    private final List<Runnable> onCommit = new ArrayList<>();
    private final Set<String> changed = new HashSet<>();
    private final List<String> held = new ArrayList<>();

    private Connection connection;
    private boolean uncommitted;

    private CallersTransaction(Database database) {
        this.database = database;
        this.connection = database.callersConnection();
    }

    static CallersTransaction on(Database database) {
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof CallersTransaction known && known.database.equals(database)) {
                known.connection = database.callersConnection();
                return known;
            }
        }
        CallersTransaction transaction = new CallersTransaction(database);
        TransactionSynchronizationManager.registerSynchronization(transaction);
        return transaction;
    }

    /** Notes a change, and what to do once it has committed. */
    void afterCommit(Runnable action) {
        uncommitted = true;
        onCommit.add(action);
    }

    /**
     * On MySQL and MariaDB, lets one transaction at a time at a timer. If two wait for a new row whose transaction then
     * rolls back, InnoDB gives each a lock on the gap, and aborts one of them.
     *
     * <p>A named lock belongs to the session. JTA, and Hibernate in some modes, give the connection back before we hear
     * of the transaction's end. There the lock is held for the change alone, so that at most one waits for the row.
     */
    <T> T exclusively(Sql sql, String timer, Function<Sql, T> change) {
        String lock = "timer-wheel " + UUID.nameUUIDFromBytes(timer.getBytes(StandardCharsets.UTF_8));
        if (!changed.add(lock)) {
            return change.apply(sql);
        }
        try {
            sql.query("select get_lock(?, ?)", (row, n) -> n, lock, LOCK_TIMEOUT_SECONDS);
            return change.apply(sql);
        } finally {
            if (Boolean.TRUE.equals(database.keepsConnections.get()) && held.size() < MOST_HELD) {
                held.add(lock);
            } else {
                release(lock);
            }
        }
    }

    @Override
    public void beforeCompletion() {
        uncommitted = false;
    }

    @Override
    public void afterCompletion(int status) {
        try {
            boolean open = !Sql.call(connection::isClosed);
            if (!uncommitted && status == STATUS_COMMITTED) {
                database.keepsConnections.updateAndGet(before -> open && !Boolean.FALSE.equals(before));
            } else if (open && status == STATUS_COMMITTED) {
                // A change from an after-commit callback joins the finished transaction, which nobody commits again.
                Deadline.detached(
                        () -> new Sql(connection).within(Database.LONG_TIMEOUT, sql -> sql.committed(() -> true)));
            }
        } finally {
            held.forEach(this::release);
        }
        if (status != STATUS_ROLLED_BACK) {
            onCommit.forEach(Runnable::run);
        }
    }

    private void release(String lock) {
        Sql.cleanUp(
                () -> new Sql(connection).within(Database.LONG_TIMEOUT, sql -> sql.update("do release_lock(?)", lock)));
    }
}
