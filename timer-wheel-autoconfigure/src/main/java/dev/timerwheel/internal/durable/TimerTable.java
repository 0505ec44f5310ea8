package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.ConcurrencyFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.StringUtils;

/**
 * The statements on stored format 1, but for claiming, which is in {@link Claims}, and db-scheduler's search
 * for dead claims.
 *
 * <p>The columns are db-scheduler's, and {@code after_run}. A claim sets {@code picked} and raises {@code version}, and
 * only the holder of that version ends the run. So {@code schedule} and {@code cancel} change neither. On a claimed row
 * they leave {@code rearm} or {@code drop} in {@code after_run}, for the run's end to obey.
 */
final class TimerTable {

    private static final String REARM = "rearm";
    private static final String DROP = "drop";
    private static final String KEY = " where task_name = ? and task_instance = ?";
    private static final String CLAIM = KEY + " and version = ?";
    private static final String COLUMNS = " (task_name, task_instance, execution_time, picked, version)";

    final Database database;
    final Dialect dialect;
    final String name;
    final Duration recoverAfter;

    TimerTable(DataSource dataSource, DurableSettings settings) {
        this.database = new Database(dataSource);
        this.dialect = Schema.prepare(database, settings);
        this.name = settings.table();
        this.recoverAfter = settings.recoverAfter();
    }

    /** Creates or moves a timer, with no statement that can fail the caller's transaction. */
    void schedule(String timer, String key, Instant at, Runnable committed) {
        long due = Micros.ceiling(at);
        // Were it always 1, a stalled run of a removed timer could end the run of a new one with the same key.
        long version = ThreadLocalRandom.current().nextLong(1, 1L << 62);
        String insert = "insert into " + name + COLUMNS + " values (?, ?, ?, false, ?)";
        String move = "execution_time = ?, consecutive_failures = 0, after_run = case when "
                + StringUtils.unqualify(name) + ".picked then '" + REARM + "' end";
        change(
                timer,
                key,
                sql -> switch (dialect) {
                    case POSTGRESQL ->
                        sql.update(
                                insert + " on conflict (task_name, task_instance) do update set " + move,
                                timer,
                                key,
                                due,
                                version,
                                due);
                    case MYSQL, MARIADB ->
                        sql.update(insert + " on duplicate key update " + move, timer, key, due, version, due);
                    case H2 -> {
                        while (sql.update("update " + name + " set " + move + KEY, due, timer, key) == 0) {
                            try {
                                yield sql.update(insert, timer, key, due, version);
                            } catch (DuplicateKeyException rivalCameFirst) {
                                // H2 fails the statement alone, and the rival's row can now be moved.
                            }
                        }
                        yield 1;
                    }
                },
                committed);
    }

    boolean cancel(String timer, String key) {
        return change(timer, key, sql -> cancel(sql, timer, key), () -> {});
    }

    /** Works in the caller's transaction, or else in one of its own, and reports when that has committed. */
    private <T> T change(String timer, String key, Function<Sql, T> work, Runnable committed) {
        if (!database.inTransaction()) {
            T result = database.transaction(work);
            committed.run();
            return result;
        }
        if (TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            // H2 would allow it, so a test would pass where PostgreSQL aborts the transaction.
            throw new IllegalStateException("Cannot schedule or cancel the durable timer " + timer
                    + " in a read-only transaction. Remove readOnly, or do it in a transaction of its own.");
        }
        CallersTransaction transaction = CallersTransaction.on(database.dataSource());
        transaction.afterCommit(committed);
        return database.joined(sql -> {
            if (dialect.isInnoDb()) {
                transaction.awaitTurn(sql, name + " " + timer + " " + key);
            }
            return work.apply(sql);
        });
    }

    private boolean cancel(Sql sql, String timer, String key) {
        // The first statement locks the row, so that it cannot be claimed or released before the second.
        String drop = "after_run = '" + DROP + "'";
        if (dialect.isInnoDb()) {
            // For a missing row InnoDB would lock the gap around it, and two callers that went on to schedule would
            // deadlock. A stand-in, known by its version, is locked alone.
            sql.update(
                    "insert into " + name + COLUMNS + " values (?, ?, 0, true, 0) on duplicate key update " + drop,
                    timer,
                    key);
            if (sql.update("delete from " + name + CLAIM, timer, key, 0L) == 1) {
                return false;
            }
        } else if (sql.update("update " + name + " set " + drop + KEY, timer, key) == 0) {
            return false;
        }
        return sql.update("delete from " + name + KEY + " and picked = false", timer, key) == 1;
    }

    Optional<Instant> dueAt(String timer, String key) {
        Function<Sql, Optional<Instant>> read = sql -> sql.first(
                "select execution_time from " + name + KEY + " and (picked = false or after_run = '" + REARM + "')",
                (row, n) -> Objects.requireNonNull(Micros.read(row, "execution_time")),
                timer,
                key);
        return database.inTransaction() ? database.joined(read) : database.statement(read);
    }

    /** Removes the timer of a run that nobody has touched, in one statement. Returns false in any other case. */
    boolean removeUntouched(Execution run) {
        try {
            return database.statement(sql -> sql.update(
                            "delete from " + name + CLAIM + " and after_run is null",
                            run.getTaskName(),
                            run.getId(),
                            run.version))
                    == 1;
        } catch (ConcurrencyFailureException e) {
            return false;
        }
    }

    /** Locks the row of a run. Empty if the claim is lost or, unless this waits, if another transaction holds the row. */
    Optional<Locked> lock(Sql sql, Execution run, boolean wait) {
        return sql.first(
                "select after_run, execution_time, last_heartbeat from " + name + CLAIM + " for update"
                        + (wait ? "" : " skip locked"),
                (row, n) -> new Locked(
                        row.getString("after_run"),
                        Objects.requireNonNull(Micros.read(row, "execution_time")),
                        Micros.read(row, "last_heartbeat")),
                run.getTaskName(),
                run.getId(),
                run.version);
    }

    /**
     * Ends a run whose row is locked, and returns when the timer is due next.
     *
     * @param retryAt null if the run succeeded
     */
    Optional<Instant> end(Sql sql, Execution run, Locked row, @Nullable Instant retryAt) {
        Instant next = row.isRearmed() ? row.due() : retryAt;
        if (next == null || DROP.equals(row.afterRun())) {
            sql.update("delete from " + name + KEY, run.getTaskName(), run.getId());
            return Optional.empty();
        }
        sql.update(
                "update " + name + " set picked = false, picked_by = null, last_heartbeat = null, after_run = null,"
                        + " version = version + 1, execution_time = ?, consecutive_failures = ?" + KEY,
                Micros.ceiling(next),
                retryAt == null ? 0 : run.consecutiveFailures + 1,
                run.getTaskName(),
                run.getId());
        return Optional.of(next);
    }

    void heartbeat(Sql sql, Execution run, Instant now) {
        sql.update(
                "update " + name + " set last_heartbeat = ?" + KEY, Micros.floor(now), run.getTaskName(), run.getId());
    }

    /** Returns the earliest due time of these names in a span, which leaves out its start. */
    Optional<Instant> nextDue(Set<String> timers, Instant after, Instant until) {
        return database.statement(sql -> sql.first(
                nextDueQuery(timers),
                (row, n) -> Objects.requireNonNull(Micros.read(row, "execution_time")),
                Micros.floor(after),
                Micros.floor(until)));
    }

    /** All that a poll needs, in one query. */
    Outlook outlook(Set<String> timers, Instant until) {
        return database.statement(sql -> sql.query(
                        "select (" + nextDueQuery(timers) + ") as next_due, (select min(last_heartbeat) from " + name
                                + " where picked = true" + among(timers) + ") as oldest_heartbeat",
                        (row, n) -> new Outlook(Micros.read(row, "next_due"), Micros.read(row, "oldest_heartbeat")),
                        Long.MIN_VALUE,
                        Micros.floor(until))
                .get(0));
    }

    private String nextDueQuery(Set<String> timers) {
        return "select execution_time from " + name
                + " where picked = false and execution_time > ? and execution_time <= ?" + among(timers)
                + dialect.earliest(1);
    }

    /** Reads the whole table. */
    List<TimerCount> count(Instant now) {
        String waits = "picked = false or after_run = '" + REARM + "'";
        return database.statement(sql -> sql.query(
                "select task_name, count(case when " + waits + " then 1 end) as pending,"
                        + " count(case when picked = false and execution_time < ? then 1 end) as overdue,"
                        + " count(case when consecutive_failures > 0 then 1 end) as failing,"
                        + " min(case when " + waits + " then execution_time end) as next_due from " + name
                        + " group by task_name",
                (row, n) -> new TimerCount(
                        row.getString("task_name"),
                        row.getLong("pending"),
                        row.getLong("overdue"),
                        row.getLong("failing"),
                        Micros.read(row, "next_due")),
                Micros.floor(now)));
    }

    /** Returns the condition that keeps an instance to its own names, which {@link TimerMethod} has checked. */
    static String among(Set<String> timers) {
        return timers.stream().collect(Collectors.joining("', '", " and task_name in ('", "')"));
    }

    record Locked(
            @Nullable String afterRun,
            Instant due,
            @Nullable Instant heartbeat) {

        boolean isRearmed() {
            return REARM.equals(afterRun);
        }
    }

    record Outlook(@Nullable Instant nextDue, @Nullable Instant oldestHeartbeat) {}
}
