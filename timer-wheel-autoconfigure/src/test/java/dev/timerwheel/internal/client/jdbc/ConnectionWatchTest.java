package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.management.ThreadMXBean;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.h2.jdbc.JdbcArray;
import org.h2.jdbc.JdbcBlob;
import org.h2.jdbc.JdbcResultSetMetaData;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What is refused after the deadline and what is not, on virtual time and an embedded database. */
class ConnectionWatchTest {

    private static final Duration LIMIT = ofSeconds(1);

    private final VirtualTime time = new VirtualTime();
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();
    private final TimerTemplate timers = new TimerTemplate(wheel).withMode(TimeoutMode.COOPERATIVE);
    private final String url = "jdbc:h2:mem:" + UUID.randomUUID();
    private final DataSourceAdapter adapter = new DataSourceAdapter(() -> wheel, ofSeconds(2), null);
    private final DataSource source =
            (DataSource) adapter.postProcessAfterInitialization(new DriverManagerDataSource(url), "source");

    private Connection connection;

    @BeforeEach
    void beginTransaction() throws SQLException {
        connection = source.getConnection();
        execute("create table orders (id int)");
        connection.setAutoCommit(false);
    }

    @AfterEach
    void close() throws SQLException {
        connection.close();
        wheel.close();
    }

    @Test
    void eachWayToCommitLateIsARollback() throws SQLException {
        List<TimedRun<SQLException>> commits = List.of(
                connection::commit,
                () -> connection.setAutoCommit(true),
                () -> execute("COMMIT;"),
                () -> connection.prepareStatement("commit work").execute());
        for (TimedRun<SQLException> commit : commits) {
            execute("insert into orders values (1)");
            assertThat(afterTheDeadline(commit))
                    .isInstanceOfSatisfying(
                            SQLTimeoutException.class,
                            e -> assertThat(e.getSQLState()).isEqualTo("HYT00"))
                    .hasCauseExactlyInstanceOf(WheelTimeoutException.class);
            connection.commit();
            assertThat(orders()).isZero();
            connection.setAutoCommit(true);
            connection.setAutoCommit(false);
        }
    }

    @Test
    void resetAfterACommitIsNotRefusedAndKeepsWhatACallbackWrote() throws SQLException {
        timers.run(LIMIT, () -> {
            execute("insert into orders values (1)");
            connection.commit();
        });
        assertThat(afterTheDeadline(() -> {
                    Deadline.detached(() -> execute("insert into orders values (2)"));
                    connection.setAutoCommit(true);
                    connection.setReadOnly(false);
                    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                }))
                .isNull();
        assertThat(orders()).isEqualTo(2);
    }

    @Test
    void noOtherWayToTheServerIsOpenAfterTheDeadline() throws SQLException {
        execute("create table files (id int primary key, content blob)");
        execute("insert into files values (1, X'01')");
        ResultSet row = connection
                .createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE)
                .executeQuery("select * from files");
        row.next();
        var blob = timers.call(LIMIT, () -> row.getBlob(2));
        var stream = timers.call(LIMIT, () -> blob.getBinaryStream(1, 1));
        PreparedStatement insert = connection.prepareStatement("insert into files values (2, ?)");
        List<TimedRun<?>> calls = List.of(
                row::updateRow,
                row::deleteRow,
                row::insertRow,
                row::refreshRow,
                row::first,
                () -> row.getObject("content"),
                () -> row.getStatement().execute("delete from files"),
                () -> row.getStatement().getConnection().commit(),
                () -> insert.setBlob(1, blob),
                insert::getMoreResults,
                connection::setSavepoint,
                connection::createClob,
                () -> connection.prepareStatement("select 1"),
                () -> connection.getMetaData().getCatalogs());
        for (TimedRun<?> call : calls) {
            assertThat(afterTheDeadline(call))
                    .as("call %d", calls.indexOf(call))
                    .isInstanceOf(SQLTimeoutException.class);
        }
        assertThat(afterTheDeadline(() -> {
                    stream.close();
                    blob.free();
                    row.close();
                    insert.close();
                    connection.prepareStatement("rollback").execute();
                }))
                .isNull();
    }

    @Test
    void valuesOfFinalClassesKeepThemUnderALimit() throws SQLException {
        timers.run(LIMIT, () -> {
            ResultSet row = connection.createStatement().executeQuery("select cast(X'01' as blob), array[1]");
            row.next();
            assertThat(row.getBlob(1)).isInstanceOf(JdbcBlob.class);
            assertThat(row.getObject(2)).isInstanceOf(JdbcArray.class);
            assertThat(row.getMetaData()).isInstanceOf(JdbcResultSetMetaData.class);
        });
    }

    @Test
    void objectsLeadBackToTheProxiesThatMadeThem() throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("select 1");
            assertThat(statement.getResultSet()).isSameAs(statement.getResultSet());
            assertThat(statement.getResultSet().getStatement())
                    .isSameAs(statement)
                    .isEqualTo(statement);
            assertThat(statement.getConnection()).isSameAs(connection).isEqualTo(connection);
        }
    }

    @Test
    void objectsAreOpenToLibrariesThatWorkByReflection() throws Exception {
        try (var statement = connection.prepareStatement("select 1");
                ResultSet rows = statement.executeQuery()) {
            assertThat(rows.getStatement()).isSameAs(statement);
            assertThat(statement.getConnection()).isSameAs(connection);
            assertThat(connection.getClass().getInterfaces()).contains(Connection.class);
            assertThat(statement.getClass().getInterfaces()).contains(PreparedStatement.class);
            assertThat(rows.getClass().getInterfaces()).contains(ResultSet.class);
            for (Object each : List.of(connection, statement, rows)) {
                assertThat(each.getClass().getMethods())
                        .allMatch(method ->
                                Modifier.isPublic(method.getDeclaringClass().getModifiers()));
            }
        }
    }

    @Test
    void scanFollowsTheDeadlineThatIsCurrentAtEachRow() throws SQLException {
        try (ResultSet rows = connection.createStatement().executeQuery("select x from system_range(1, 9)")) {
            assertThat(afterTheDeadline(rows::next)).isInstanceOf(SQLTimeoutException.class);
            assertThat(rows.next()).isTrue();
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> timers.run(LIMIT, () -> {
                        rows.next();
                        time.advance(LIMIT);
                        Deadline.detached(rows::next);
                        rows.next();
                    }))
                    .withCauseInstanceOf(SQLTimeoutException.class);
            assertThat(rows.getInt(1)).isEqualTo(3);
        }
    }

    @Test
    void scanAllocatesNothingForARow() throws SQLException {
        try (Connection bare = DriverManager.getConnection(url)) {
            bytesForARow(connection);
            double driver = bytesForARow(bare);
            assertThat(bytesForARow(connection)).isLessThan(driver + 4);
            assertThat(timers.call(LIMIT, () -> bytesForARow(connection))).isLessThan(driver + 4);
        }
    }

    private static double bytesForARow(Connection connection) throws SQLException {
        int count = 20_000;
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select x, 'text' from system_range(1, " + count + ")")) {
            long sum = 0;
            long before = threads.getCurrentThreadAllocatedBytes();
            while (rows.next()) {
                sum += rows.getLong(1) + ((String) rows.getObject(2)).length();
            }
            long bytes = threads.getCurrentThreadAllocatedBytes() - before;
            assertThat(sum).isEqualTo(count * (count + 1L) / 2 + 4L * count);
            return (double) bytes / count;
        }
    }

    /** Returns what the work threw, or null. */
    private Throwable afterTheDeadline(TimedRun<?> work) {
        AtomicReference<Throwable> thrown = new AtomicReference<>();
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.run(LIMIT, () -> {
                    time.advance(LIMIT);
                    thrown.set(catchThrowable(work::run));
                }));
        return thrown.get();
    }

    private boolean execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return statement.execute(sql);
        }
    }

    private int orders() {
        return new JdbcTemplate(source).queryForObject("select count(*) from orders", int.class);
    }
}
