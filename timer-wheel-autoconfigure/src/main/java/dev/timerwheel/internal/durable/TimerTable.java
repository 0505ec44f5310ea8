package dev.timerwheel.internal.durable;

import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.StringUtils;

/**
 * Schedules and cancels timers in stored format 1, in the caller's transaction if there is one.
 *
 * <p>The columns are db-scheduler's, and {@code after_run}. A claim sets {@code picked} and raises {@code version}, and
 * only the holder of that version ends the run. So {@code schedule} and {@code cancel} change neither. On a claimed row
 * they leave {@code rearm} or {@code drop} in {@code after_run}, for {@link Claims} to obey at the run's end.
 *
 * <p>A list of names is a method's own name, followed by its former names.
 */
final class TimerTable {

    static final String REARM = "rearm";
    static final String DROP = "drop";
    static final String KEY = " where task_name = ? and task_instance = ?";
    static final String WAITS = "(picked = false or after_run = '" + REARM + "')";
    static final String NO_FAILURES = "consecutive_failures = 0, last_failure = null, task_data = null";

    private static final String COLUMNS = " (task_name, task_instance, execution_time, picked, version)";

    final Schema schema;

    private final Database database;
    private final String table;

    TimerTable(Schema schema) {
        this.schema = schema;
        this.database = schema.database;
        this.table = schema.table;
    }

    /** Creates or moves a timer, with no statement that can fail the caller's transaction. */
    void schedule(List<String> names, String key, Instant at, Runnable committed) {
        change(names, key, committed, sql -> {
            // A timer takes its new name when it is moved, unless it is running: a second row could fire beside it.
            String name = names.get(0);
            for (String former : names.subList(1, names.size())) {
                if (cancel(sql, former, key) == Cancellation.RUNNING) {
                    cancel(sql, name, key);
                    name = former;
                }
            }
            return upsert(sql, name, key, Micros.ceiling(at));
        });
    }

    private int upsert(Sql sql, String name, String key, long due) {
        // Were it always 1, a stalled run of a removed timer could end the run of a new one with the same key.
        long version = ThreadLocalRandom.current().nextLong(1, 1L << 62);
        String insert = "insert into " + table + COLUMNS + " values (?, ?, ?, false, ?)";
        String move = "execution_time = ?, " + NO_FAILURES + ", after_run = case when " + StringUtils.unqualify(table)
                + ".picked then '" + REARM + "' end";
        if (schema.open() != Dialect.H2) {
            String orElse = schema.open().isInnoDb()
                    ? " on duplicate key update "
                    : " on conflict (task_name, task_instance) do update set ";
            return sql.update(insert + orElse + move, name, key, due, version, due);
        }
        while (sql.update("update " + table + " set " + move + KEY, due, name, key) == 0) {
            try {
                return sql.update(insert, name, key, due, version);
            } catch (DuplicateKeyException rivalCameFirst) {
                // H2 fails the statement alone, and the rival's row can now be moved.
            }
        }
        return 1;
    }

    Cancellation cancel(List<String> names, String key) {
        return change(
                names,
                key,
                () -> {},
                sql -> Collections.max(
                        names.stream().map(name -> cancel(sql, name, key)).toList()));
    }

    private Cancellation cancel(Sql sql, String name, String key) {
        // The first statement locks the row, so that it cannot be claimed or released before the second.
        String drop = "after_run = '" + DROP + "'";
        if (schema.open().isInnoDb()) {
            // For a missing row InnoDB would lock the gap around it, and two callers that went on to schedule would
            // deadlock. A stand-in, known by its version, is locked alone.
            String standIn = "insert into " + table + COLUMNS + " values (?, ?, 0, true, 0)";
            sql.update(standIn + " on duplicate key update " + drop, name, key);
            if (sql.update("delete from " + table + KEY + " and version = 0", name, key) == 1) {
                return Cancellation.NOT_FOUND;
            }
        } else if (sql.update("update " + table + " set " + drop + KEY, name, key) == 0) {
            return Cancellation.NOT_FOUND;
        }
        boolean removed = sql.update("delete from " + table + KEY + " and picked = false", name, key) == 1;
        return removed ? Cancellation.REMOVED : Cancellation.RUNNING;
    }

    /** Works in the caller's transaction, or else in one of its own, and reports when that has committed. */
    private <T> T change(List<String> names, String key, Runnable committed, Function<Sql, T> work) {
        boolean innoDb = schema.open().isInnoDb();
        String refusal = "Cannot schedule or cancel the durable timer " + names.get(0);
        Function<Sql, T> checked = sql -> {
            if (!schema.isReachedBy(sql)) {
                throw new IllegalStateException(refusal + " here: the DataSource routes this thread to another database"
                        + " or schema than its default, and timers fire from the default's table alone. Call it outside"
                        + " the tenant's context and transaction, and put the tenant into the key.");
            }
            return work.apply(sql);
        };
        if (!database.inTransaction()) {
            T result = database.transaction(Database.LONG_TIMEOUT, checked);
            committed.run();
            return result;
        }
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            // H2 would allow it, so a test would pass where PostgreSQL aborts the transaction.
            throw new IllegalStateException(
                    refusal + " in a read-only transaction. Remove readOnly, or do it in a transaction of its own.");
        }
        CallersTransaction transaction = CallersTransaction.on(database);
        transaction.afterCommit(committed);
        String timer = table + " " + names.get(0) + " " + key;
        return database.joined(
                Database.LONG_TIMEOUT, innoDb ? sql -> transaction.exclusively(sql, timer, checked) : checked);
    }

    Optional<Instant> dueAt(List<String> names, String key) {
        schema.open();
        Function<Sql, Optional<Instant>> read = sql -> sql.first(
                "select execution_time from " + table + " where " + among(names) + " and task_instance = ? and " + WAITS
                        + " order by execution_time",
                (row, n) -> Micros.due(row),
                key);
        return database.inTransaction()
                ? database.joined(Database.LONG_TIMEOUT, read)
                : database.statement(Database.LONG_TIMEOUT, read);
    }

    /** Returns the condition for these names, each of which has matched {@link TimerMethod#NAME}. */
    static String among(Collection<String> names) {
        return names.stream().collect(Collectors.joining("', '", "task_name in ('", "')"));
    }

    /** What a cancel found. Of the rows under several names, the later constant counts. */
    enum Cancellation {
        NOT_FOUND,
        REMOVED,
        RUNNING
    }
}
