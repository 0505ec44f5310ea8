package dev.timerwheel.internal.durable;

import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.RowMapper;

/** The statements behind the endpoints and gauges. Call them on a thread of ours, which is no tenant's. */
record OperatorQueries(Schema schema) {

    private static final int MOST_LISTED = 100;

    /** Reads the whole table. The result has each method's name, and each other name that is stored. */
    List<TimerCount> count(Collection<TimerMethod> methods, Instant now) {
        Map<String, TimerCount> byName = new TreeMap<>();
        StringBuilder name = new StringBuilder();
        for (TimerMethod method : methods) {
            byName.put(method.name(), new TimerCount(method.name(), true, 0, 0, 0, 0, null, null));
            if (method.names().size() > 1) {
                name.append(" when " + TimerTable.among(method.names()) + " then '" + method.name() + "'");
            }
        }
        String group = name.isEmpty() ? "task_name" : "case" + name + " else task_name end";
        // An instance of an earlier version notes no start, but starts a run at about its due time.
        String query = "select " + group + " as timer_name, count(case when " + TimerTable.WAITS
                + " then 1 end) as pending,"
                + " count(case when picked = false and execution_time < ? then 1 end) as overdue,"
                + " count(case when consecutive_failures > 0 then 1 end) as failing,"
                + " count(case when picked = true then 1 end) as running,"
                + " min(case when picked = true then coalesce(last_success, execution_time) end) as began,"
                + " min(case when " + TimerTable.WAITS + " then execution_time end) as next_due from " + schema.table
                + " group by timer_name";
        RowMapper<TimerCount> counts = (row, n) -> {
            Instant began = Micros.read(row, "began");
            return new TimerCount(
                    row.getString("timer_name"),
                    byName.containsKey(row.getString("timer_name")),
                    row.getLong("pending"),
                    row.getLong("overdue"),
                    row.getLong("failing"),
                    row.getLong("running"),
                    began == null ? null : Math.max(0, now.toEpochMilli() - began.toEpochMilli()),
                    Micros.read(row, "next_due"));
        };
        read(query, counts, Micros.floor(now)).forEach(count -> byName.put(count.name(), count));
        return List.copyOf(byName.values());
    }

    /** No index finds the failing timers, so those take a scan. Three queries spare the rest a sort. */
    List<StoredTimer> list(List<String> names, @Nullable String key, Instant now) {
        String select = "select * from " + schema.table + where(names, key) + " and consecutive_failures ";
        String earliest = "execution_time" + schema.open().limit(MOST_LISTED);
        return Stream.of("> 0 order by ", "< 1 and picked = true order by ", "< 1 and picked = false order by picked, ")
                .map(kind -> select + kind + earliest)
                .flatMap(query ->
                        read(
                                query,
                                (row, n) -> StoredTimer.of(row, now),
                                Stream.ofNullable(key).toArray())
                                .stream())
                .sorted(Comparator.comparing((StoredTimer timer) -> timer.failures() == 0)
                        .thenComparing(StoredTimer::dueAt))
                .limit(MOST_LISTED)
                .toList();
    }

    /** Makes one waiting timer due, or without a key all that are failing, and returns how many. */
    int runNow(List<String> names, @Nullable String key, Instant now) {
        Dialect dialect = schema.open();
        return schema.database.transaction(Database.LONG_TIMEOUT, sql -> {
            dialect.lockNoGaps(sql);
            return sql.update(
                    "update " + schema.table + " set execution_time = least(execution_time, " + Micros.floor(now) + ")"
                            + where(names, key) + " and picked = false"
                            + (key == null ? " and consecutive_failures > 0" : ""),
                    Stream.ofNullable(key).toArray());
        });
    }

    private static String where(List<String> names, @Nullable String key) {
        return " where " + TimerTable.among(names) + (key == null ? "" : " and task_instance = ?");
    }

    private <T> List<T> read(String query, RowMapper<T> mapper, Object... arguments) {
        schema.open();
        return schema.database.statement(Database.LONG_TIMEOUT, sql -> sql.query(query, mapper, arguments));
    }

    record StoredTimer(
            String key,
            String state,
            Instant dueAt,
            int failures,
            @Nullable String lastError,
            @Nullable Instant lastFailedAt) {

        static StoredTimer of(ResultSet row, Instant now) throws SQLException {
            Instant due = Micros.due(row);
            int failures = row.getInt("consecutive_failures");
            String waiting = due.isBefore(now) ? "overdue" : "pending";
            // An instance of an earlier version leaves the error behind when it moves a timer.
            byte[] error = failures == 0 ? null : row.getBytes("task_data");
            return new StoredTimer(
                    row.getString("task_instance"),
                    row.getBoolean("picked") ? "running" : failures > 0 ? "failing" : waiting,
                    due,
                    failures,
                    error == null ? null : new String(error, StandardCharsets.UTF_8),
                    failures == 0 ? null : Micros.read(row, "last_failure"));
        }
    }
}
