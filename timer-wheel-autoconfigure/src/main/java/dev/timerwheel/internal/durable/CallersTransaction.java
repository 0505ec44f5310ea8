package dev.timerwheel.internal.durable;

import dev.timerwheel.Deadline;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What is left to do when a transaction that has changed timers ends. It belongs to that transaction's thread. */
final class CallersTransaction implements TransactionSynchronization {

    // InnoDB cannot see a deadlock that includes a wait for a turn, so that wait ends and leaves it to the row's lock.
    private static final int TURN_PATIENCE_SECONDS = 5;

    // The server slows down with the number of named locks that one session holds.
    private static final int MOST_TURNS = 100;

    private final DataSource dataSource;
    private final List<Runnable> onCommit = new ArrayList<>();
    private final Set<String> turns = new HashSet<>();

    private boolean uncommitted;

    private CallersTransaction(DataSource dataSource) {
        this.dataSource = dataSource;
    }

    static CallersTransaction on(DataSource dataSource) {
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof CallersTransaction known && known.dataSource.equals(dataSource)) {
                return known;
            }
        }
        CallersTransaction transaction = new CallersTransaction(dataSource);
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
     */
    void awaitTurn(Sql sql, String timer) {
        String lock = "timer-wheel " + UUID.nameUUIDFromBytes(timer.getBytes(StandardCharsets.UTF_8));
        if (turns.size() < MOST_TURNS && turns.add(lock)) {
            sql.query("select get_lock(?, ?)", (row, n) -> n, lock, TURN_PATIENCE_SECONDS);
        }
    }

    @Override
    public void beforeCompletion() {
        uncommitted = false;
    }

    @Override
    public void afterCompletion(int status) {
        // A change from an after-commit callback looks like part of the finished transaction, which nobody commits.
        boolean commitAgain = uncommitted && status == STATUS_COMMITTED;
        if (commitAgain || !turns.isEmpty()) {
            Deadline.detached(() -> finish(commitAgain));
        }
        if (status != STATUS_ROLLED_BACK) {
            onCommit.forEach(Runnable::run);
        }
    }

    private boolean finish(boolean commit) {
        Connection connection = DataSourceUtils.getConnection(dataSource);
        try {
            try {
                if (commit) {
                    connection.commit();
                }
            } finally {
                turns.forEach(lock -> new Sql(connection).update("do release_lock(?)", lock));
            }
            return true;
        } catch (SQLException e) {
            throw Sql.translated(e, null);
        } finally {
            DataSourceUtils.releaseConnection(connection, dataSource);
        }
    }
}
