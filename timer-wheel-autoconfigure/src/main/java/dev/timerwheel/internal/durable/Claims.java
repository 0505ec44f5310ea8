package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.jdbc.core.RowMapperResultSetExtractor;

/** The statements that claim timers and end their runs. {@link TimerTable} describes the rows. */
final class Claims {

    private static final String KEY = TimerTable.KEY;
    private static final String CLAIM = KEY + " and version = ?";
    private static final String PICK =
            " set picked = true, picked_by = ?, last_heartbeat = ?, last_success = ?, version = version + 1";

    final Schema schema;

    private final String table;
    private final String host = "%.50s".formatted(new SchedulerName.Hostname().getName()); // as wide as picked_by

    Claims(Schema schema) {
        this.schema = schema;
        this.table = schema.table;
    }

    /**
     * Claims the earliest timers of one lane that are due in a span. db-scheduler's own statement would take names that
     * this instance lacks. It also trusts a batch's update counts, and locks gaps on InnoDB.
     */
    List<Execution> claim(Sql sql, ClaimLane lane, Instant from, Instant now, int limit) {
        String due = earliest(lane, limit) + " for update skip locked";
        long fromMicros = Micros.floor(from);
        long nowMicros = Micros.floor(now);
        if (schema.open() == Dialect.POSTGRESQL) {
            // Until its statistics know of a burst, the planner would sort the whole backlog for each claim.
            String inOneTrip = """
                    select set_config('enable_sort', 'off', true);
                    with due as materialized (select task_name, task_instance %s) update %s timer %s from due
                    where timer.task_name = due.task_name and timer.task_instance = due.task_instance returning timer.*""".formatted(due, table, PICK);
            Object[] arguments = {fromMicros, nowMicros, host, nowMicros, nowMicros};
            List<Execution> claimed = sql.committed(() -> sql.prepared(inOneTrip, arguments, both -> {
                both.execute();
                both.getMoreResults();
                return new RowMapperResultSetExtractor<>(Claims::execution).extractData(both.getResultSet());
            }));
            claimed.sort(Comparator.comparing(timer -> timer.executionTime));
            return claimed;
        }
        return sql.atomically(() -> {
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

    Optional<Instant> nextDue(Sql sql, ClaimLane lane, Instant from, Instant until) {
        String query = "select execution_time" + earliest(lane, 1);
        return sql.first(query, (row, n) -> Micros.due(row), Micros.floor(from), Micros.floor(until));
    }

    /** H2 sorts by the index only if all its columns are named. */
    private String earliest(ClaimLane lane, int rows) {
        return " from " + table + " where picked = false and execution_time >= ? and execution_time <= ? and "
                + TimerTable.among(lane.names) + " and consecutive_failures " + (lane.retries ? "> 0" : "< 1")
                + " order by picked, execution_time" + schema.open().limit(rows);
    }

    /** All that a poll needs, in one query: the earliest time of each kind, for every name in the table. */
    List<Earliest> poll(Sql sql, Instant until) {
        String query = """
                select task_name, sign(consecutive_failures) as kind, min(execution_time) as execution_time from %1$s
                where picked = false and execution_time <= ? group by task_name, sign(consecutive_failures)
                union all select task_name, -1, min(last_heartbeat) from %1$s
                where picked = true and last_heartbeat is not null group by task_name""".formatted(table);
        RowMapper<Earliest> mapper = (row, n) -> {
            int kind = row.getInt("kind");
            return new Earliest(row.getString("task_name"), kind < 0, kind > 0, Micros.due(row));
        };
        return sql.query(query, mapper, Micros.floor(until));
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
        String query = "select after_run, execution_time, last_heartbeat from " + table + CLAIM + " for update";
        RowMapper<Locked> mapper =
                (row, n) -> new Locked(row.getString(1), Micros.due(row), Micros.read(row, "last_heartbeat"));
        return sql.first(wait ? query : query + " skip locked", mapper, run.getTaskName(), run.getId(), run.version);
    }

    boolean heartbeat(Sql sql, Execution run, Instant now) {
        return change(sql, run, "update " + table + " set last_heartbeat = ?", Micros.floor(now));
    }

    /**
     * Ends a run whose row is locked, and returns when the timer is due next.
     *
     * @param retryAt null if the run succeeded
     * @param failure null if it succeeded, or is given back through no fault of its own
     */
    Optional<ClaimLane.Due> end(
            Sql sql, Execution run, Locked row, @Nullable Instant retryAt, @Nullable Failure failure) {
        Instant next = row.isRearmed() ? row.due() : retryAt;
        if (next == null || TimerTable.DROP.equals(row.afterRun())) {
            change(sql, run, "delete from " + table);
            return Optional.empty();
        }
        String release = "update " + table + " set picked = false, picked_by = null, last_heartbeat = null,"
                + " last_success = null, after_run = null, version = version + 1, execution_time = ?";
        long due = Micros.ceiling(next);
        if (failure == null) {
            change(sql, run, row.isRearmed() ? release + ", " + TimerTable.NO_FAILURES : release, due);
        } else {
            String failed = release + ", consecutive_failures = ?, last_failure = ?, task_data = ?";
            byte[] error = failure.text().getBytes(StandardCharsets.UTF_8);
            change(sql, run, failed, due, run.consecutiveFailures + 1, Micros.floor(failure.at()), error);
        }
        boolean retry = failure != null || (!row.isRearmed() && run.consecutiveFailures > 0);
        return Optional.of(new ClaimLane.Due(run.getTaskName(), retry, next));
    }

    private static boolean change(Sql sql, Execution run, String statement, Object... values) {
        Stream<Object> key = Stream.of(run.getTaskName(), run.getId());
        return sql.update(statement + KEY, Stream.concat(Stream.of(values), key).toArray()) == 1;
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

    /** The oldest heartbeat of a name's running timers, or else the earliest due time of its first runs or retries. */
    record Earliest(String name, boolean running, boolean retry, Instant time) {}
}
