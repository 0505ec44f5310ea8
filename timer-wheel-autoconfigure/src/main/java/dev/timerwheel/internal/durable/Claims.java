package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepository;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepositoryContext;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.Execution;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** db-scheduler's repository, fitted to our table. */
final class Claims extends JdbcTaskRepository {

    private final TimerTable table;
    private final Intake intake;
    private final HeartbeatConnection heartbeats;

    Claims(
            TimerTable table,
            Set<String> names,
            TaskResolver resolver,
            SchedulerName instance,
            Clock clock,
            Intake intake,
            HeartbeatConnection heartbeats) {
        super(
                table.database.dataSource(),
                true,
                new Format(table.dialect, names),
                table.name,
                resolver,
                instance,
                new NoPayload(),
                false,
                clock::instant);
        this.table = table;
        this.intake = intake;
        this.heartbeats = heartbeats;
    }

    @Override
    public List<Execution> lockAndGetDue(Instant now, int limit) {
        int asked = Math.min(limit, intake.ask(System.nanoTime()));
        if (asked == 0) {
            return List.of();
        }
        List<Execution> claimed = super.lockAndGetDue(now, asked);
        intake.claimed(asked, claimed.size(), System.nanoTime());
        return claimed;
    }

    /** Passes over a row that a transaction holds. That row cannot be taken over, and waiting would starve the rest. */
    @Override
    public boolean updateHeartbeat(Execution run, Instant now) {
        return heartbeats.transaction(sql -> {
            table.lock(sql, run, false).ifPresent(row -> table.heartbeat(sql, run, now));
            return true;
        });
    }

    private static final class Format extends DefaultJdbcCustomization {

        private static final int LONGEST_HOST = 50;
        private static final String PICK =
                " set picked = true, picked_by = ?, last_heartbeat = ?, version = version + 1";

        private final Dialect dialect;
        private final String ownNames;

        Format(Dialect dialect, Set<String> names) {
            super(true);
            this.dialect = dialect;
            this.ownNames = TimerTable.among(names);
        }

        @Override
        public void setInstant(PreparedStatement statement, int index, @Nullable Instant time) throws SQLException {
            statement.setObject(index, time == null ? null : Micros.floor(time), Types.BIGINT);
        }

        @Override
        public @Nullable Instant getInstant(ResultSet row, String column) throws SQLException {
            return Micros.read(row, column);
        }

        @Override
        public boolean supportsSingleStatementLockAndFetch() {
            return true;
        }

        /**
         * db-scheduler's lock-and-fetch, kept to this instance's names. Left to itself, it claims the timers of a name
         * that it lacks, and only then learns to avoid it. Its generic form also trusts a batch's update counts, and
         * locks gaps on InnoDB.
         */
        @Override
        public List<Execution> lockAndFetchSingleStatement(
                JdbcTaskRepositoryContext context, Instant now, int limit, boolean byPriority) {
            String due = " from " + context.tableName + " where picked = false and execution_time <= ?" + ownNames
                    + dialect.earliest(limit) + " for update skip locked";
            String name = context.schedulerName.getName();
            String host = name.substring(0, Math.min(name.length(), LONGEST_HOST));
            return dialect == Dialect.POSTGRESQL
                    ? inOneTrip(context, due, host, now)
                    : inATransaction(context, due, host, now);
        }

        private List<Execution> inOneTrip(JdbcTaskRepositoryContext context, String due, String host, Instant now) {
            return context.jdbcRunner.query(
                    "with due as materialized (select task_name, task_instance" + due + "), claimed as (update "
                            + context.tableName + " timer" + PICK
                            + " from due where timer.task_name = due.task_name and timer.task_instance = due.task_instance"
                            + " returning timer.*) select * from claimed order by execution_time",
                    statement -> {
                        setInstant(statement, 1, now);
                        statement.setString(2, host);
                        setInstant(statement, 3, now);
                    },
                    context.resultSetMapper.get());
        }

        private List<Execution> inATransaction(
                JdbcTaskRepositoryContext context, String due, String host, Instant now) {
            return context.jdbcRunner.inTransaction(transaction -> {
                if (dialect.isInnoDb()) {
                    // For this transaction only. By default a claim locks gaps of the index, and two claims deadlock.
                    transaction.execute("set transaction isolation level read committed", statement -> {});
                }
                List<Execution> locked = transaction.query(
                        "select *" + due, statement -> setInstant(statement, 1, now), context.resultSetMapper.get());
                if (!locked.isEmpty()) {
                    // The rows are locked, so the update counts do not matter. MariaDB's bulk protocol reports none.
                    transaction.executeBatch(
                            "update " + context.tableName + PICK + " where task_name = ? and task_instance = ?",
                            locked,
                            (timer, statement) -> {
                                statement.setString(1, host);
                                setInstant(statement, 2, now);
                                statement.setString(3, timer.getTaskName());
                                statement.setString(4, timer.getId());
                            });
                }
                return locked.stream()
                        .map(timer -> timer.updateToPicked(host, now))
                        .toList();
            });
        }
    }

    /** Whatever someone puts into {@code task_data}, it is never deserialized. */
    private static final class NoPayload implements Serializer {

        @Override
        public byte @Nullable [] serialize(@Nullable Object data) {
            return null;
        }

        @Override
        public <T> @Nullable T deserialize(Class<T> type, byte @Nullable [] stored) {
            return null;
        }
    }
}
