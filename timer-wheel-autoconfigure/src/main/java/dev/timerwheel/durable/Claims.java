package dev.timerwheel.durable;

import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.jdbc.DefaultJdbcCustomization;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepository;
import com.github.kagkarlsson.scheduler.jdbc.JdbcTaskRepositoryContext;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.Execution;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** db-scheduler's repository, fitted to our table. */
final class Claims extends JdbcTaskRepository {

    private final TimerTable table;

    private final Intake intake;

    Claims(
            TimerTable table,
            Set<String> names,
            TaskResolver resolver,
            SchedulerName instance,
            Clock clock,
            Intake intake) {
        super(
                table.dialect.isInnoDb() ? new ReadCommitted(table.database.dataSource()) : table.database.dataSource(),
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
        return table.database.transaction(sql -> {
            table.lock(sql, run, false).ifPresent(row -> table.heartbeat(sql, run, now));
            return true;
        });
    }

    private static final class Format extends DefaultJdbcCustomization {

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
        public boolean supportsGenericLockAndFetch() {
            return true;
        }

        /** Left to itself, db-scheduler claims the timers of a name that it lacks, and only then learns to avoid it. */
        @Override
        public String createGenericSelectForUpdateQuery(
                String table, int limit, String andCondition, boolean byPriority) {
            return "select * from " + table + " where picked = ? and execution_time <= ? " + andCondition + ownNames
                    + dialect.earliest(limit) + " for update skip locked";
        }

        @Override
        public boolean supportsSingleStatementLockAndFetch() {
            return dialect == Dialect.POSTGRESQL;
        }

        /** The same claim in one trip, where the database can return what it has updated. */
        @Override
        public List<Execution> lockAndFetchSingleStatement(
                JdbcTaskRepositoryContext context, Instant now, int limit, boolean byPriority) {
            String due = "select task_name, task_instance from " + context.tableName
                    + " where picked = false and execution_time <= ?" + ownNames + dialect.earliest(limit)
                    + " for update skip locked";
            return context.jdbcRunner.query(
                    "with due as materialized (" + due + "), claimed as (update " + context.tableName
                            + " timer set picked = true, picked_by = left(?, 50), last_heartbeat = ?, version = version + 1"
                            + " from due where timer.task_name = due.task_name and timer.task_instance = due.task_instance"
                            + " returning timer.*) select * from claimed order by execution_time",
                    statement -> {
                        setInstant(statement, 1, now);
                        statement.setString(2, context.schedulerName.getName());
                        setInstant(statement, 3, now);
                    },
                    context.resultSetMapper.get());
        }
    }

    /** At InnoDB's default isolation a claim locks gaps of the index, and the claims of two instances deadlock. */
    private static final class ReadCommitted extends DelegatingDataSource {

        ReadCommitted(DataSource target) {
            super(target);
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            // This holds for the next transaction only, so the pool gets its connection back as it was.
            try (Statement statement = connection.createStatement()) {
                statement.execute("set transaction isolation level read committed");
                return connection;
            } catch (SQLException | RuntimeException e) {
                JdbcUtils.closeConnection(connection);
                throw e;
            }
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
