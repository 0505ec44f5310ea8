package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The statements that claim timers and end their runs. {@link TimerTable} describes the rows. */
final class Claims {

    private static final int LONGEST_HOST = 50;
    private static final String KEY = TimerTable.KEY;
    private static final String CLAIM = KEY + " and version = ?";
    private static final String PICK =
            " set picked = true, picked_by = ?, last_heartbeat = ?, last_success = ?, version = version + 1";

    final Schema schema;

    private final String table;
    private final String host = ("%." + LONGEST_HOST + "s").formatted(new SchedulerName.Hostname().getName());

    Claims(Schema schema) {
        this.schema = schema;
        this.table = schema.table;
    }

    /**
     * Claims the earliest timers of one lane that are due in a span. db-scheduler's own statement would take names that
     * this instance lacks. It also trusts a batch's update counts, and locks gaps on InnoDB.
     */
    List<Execution> claim(Sql sql, Lane lane, Instant from, Instant now, int limit) {
        String due = earliest(lane, limit) + " for update skip locked";
        long fromMicros = Micros.floor(from);
        long nowMicros = Micros.floor(now);
        if (schema.open() == Dialect.POSTGRESQL) {
            String inOneTrip =
                    "with due as materialized (select task_name, task_instance" + due + "), claimed as (update "
                            + table + " timer" + PICK + " from due where timer.task_name = due.task_name and"
                            + " timer.task_instance = due.task_instance returning timer.*) select * from claimed order by execution_time";
            return sql.committed(
                    same -> sql.query(inOneTrip, Claims::execution, fromMicros, nowMicros, host, nowMicros, nowMicros));
        }
        return sql.atomically(same -> {
            schema.open().lockNoGaps(sql);
            List<Execution> locked = sql.query("select *" + due, Claims::execution, fromMicros, nowMicros);
            // The rows are locked, so the update counts do not matter. MariaDB's bulk protocol reports none.
            sql.prepared("update " + table + PICK + KEY, new Object[] {host, nowMicros, nowMicros}, update -> {
                for (Execution timer : locked) {
                    update.setString(4, timer.getTaskName());
                    update.setString(5, timer.getId());
                    update.addBatch();
                }
                return update.executeBatch();
            });
            return locked.stream().map(timer -> timer.updateToPicked(host, now)).toList();
        });
    }

    Optional<Instant> nextDue(Sql sql, Lane lane, Instant from, Instant until) {
        return sql.first(
                "select execution_time" + earliest(lane, 1),
                (row, n) -> Micros.due(row),
                Micros.floor(from),
                Micros.floor(until));
    }

    /** H2 sorts by the index only if all its columns are named. */
    private String earliest(Lane lane, int rows) {
        return " from " + table + " where picked = false and execution_time >= ? and execution_time <= ? and "
                + TimerTable.among(lane.names) + " and consecutive_failures " + (lane.retries ? "> 0" : "< 1")
                + " order by picked, execution_time" + schema.open().limit(rows);
    }

    /** All that a poll needs, in one query. It covers every name in the table, and may list a name twice. */
    List<Outlook> outlook(Sql sql, Instant until) {
        return sql.query(
                "select task_name, min(case when consecutive_failures = 0 then execution_time end) as first_run,"
                        + " min(case when consecutive_failures > 0 then execution_time end) as retry, null as heartbeat"
                        + " from " + table
                        + " where picked = false and execution_time <= ? group by task_name union all"
                        + " select task_name, null, null, min(last_heartbeat) from " + table
                        + " where picked = true group by task_name",
                (row, n) -> new Outlook(
                        row.getString("task_name"),
                        Micros.read(row, "first_run"),
                        Micros.read(row, "retry"),
                        Micros.read(row, "heartbeat")),
                Micros.floor(until));
    }

    /** Steps through the primary key from name to name, since {@code distinct} would read every row. */
    List<String> storedNames(Sql sql) {
        String next = "select task_name from " + table + " where task_name > ? order by task_name"
                + schema.open().limit(1);
        UnaryOperator<Optional<String>> after = name -> sql.first(next, (row, n) -> row.getString(1), name.orElse(""));
        return Stream.iterate(after.apply(Optional.empty()), Optional::isPresent, after)
                .map(Optional::get)
                .toList();
    }

    List<Execution> silentSince(Sql sql, Collection<String> names, Instant time) {
        String silent = " where picked = true and last_heartbeat <= ? and " + TimerTable.among(names);
        return sql.query("select * from " + table + silent, Claims::execution, Micros.floor(time));
    }

    /** Removes the timer of a run that nobody has touched, in one statement. Returns false in any other case. */
    boolean removeUntouched(Sql sql, Execution run) {
        String untouched = table + CLAIM + " and after_run is null";
        return sql.update("delete from " + untouched, run.getTaskName(), run.getId(), run.version) == 1;
    }

    /** Locks the row of a run. Empty if the claim is lost or, unless this waits, if another transaction holds the row. */
    Optional<Locked> lock(Sql sql, Execution run, boolean wait) {
        return sql.first(
                "select after_run, execution_time, last_heartbeat from " + table + CLAIM + " for update"
                        + (wait ? "" : " skip locked"),
                (row, n) -> new Locked(row.getString("after_run"), Micros.due(row), Micros.read(row, "last_heartbeat")),
                run.getTaskName(),
                run.getId(),
                run.version);
    }

    int heartbeat(Sql sql, Execution run, Instant now) {
        return sql.update(
                "update " + table + " set last_heartbeat = ?" + KEY, Micros.floor(now), run.getTaskName(), run.getId());
    }

    /**
     * Ends a run whose row is locked, and returns when the timer is due next.
     *
     * @param retryAt null if the run succeeded
     * @param failure null if it succeeded, or is given back through no fault of its own
     */
    Optional<Due> end(Sql sql, Execution run, Locked row, @Nullable Instant retryAt, @Nullable Failure failure) {
        Instant next = row.isRearmed() ? row.due() : retryAt;
        String name = run.getTaskName();
        if (next == null || TimerTable.DROP.equals(row.afterRun())) {
            sql.update("delete from " + table + KEY, name, run.getId());
            return Optional.empty();
        }
        String release =
                "update " + table + " set picked = false, picked_by = null, last_heartbeat = null, last_success"
                        + " = null, after_run = null, version = version + 1, execution_time = ?";
        if (failure == null) {
            sql.update(
                    release + (row.isRearmed() ? ", " + TimerTable.NO_FAILURES : "") + KEY,
                    Micros.ceiling(next),
                    name,
                    run.getId());
            return Optional.of(new Due(name, !row.isRearmed() && run.consecutiveFailures > 0, next));
        }
        sql.update(
                release + ", consecutive_failures = ?, last_failure = ?, task_data = ?" + KEY,
                Micros.ceiling(next),
                run.consecutiveFailures + 1,
                Micros.floor(failure.at()),
                failure.text().getBytes(StandardCharsets.UTF_8),
                name,
                run.getId());
        return Optional.of(new Due(name, true, next));
    }

    /** Whatever someone puts into {@code task_data}, it is never deserialized. */
    private static Execution execution(ResultSet row, int number) throws SQLException {
        return new Execution(
                Micros.due(row),
                new TaskInstance<Void>(row.getString("task_name"), row.getString("task_instance")),
                row.getBoolean("picked"),
                row.getString("picked_by"),
                /* lastSuccess= */ null,
                /* lastFailure= */ null,
                row.getInt("consecutive_failures"),
                Micros.read(row, "last_heartbeat"),
                row.getLong("version"));
    }

    record Locked(
            @Nullable String afterRun,
            Instant due,
            @Nullable Instant heartbeat) {

        boolean isRearmed() {
            return TimerTable.REARM.equals(afterRun);
        }
    }

    record Failure(Instant at, String text) {}

    record Outlook(
            String name,
            @Nullable Instant firstRun,
            @Nullable Instant retry,
            @Nullable Instant heartbeat) {}
}
