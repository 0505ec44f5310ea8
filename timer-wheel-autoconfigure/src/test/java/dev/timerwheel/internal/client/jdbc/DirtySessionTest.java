package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** What runs after a timeout, and what the next borrower of a pool of one finds. On virtual time. */
class DirtySessionTest {

    private static final Duration LIMIT = ofSeconds(1);
    private static final Duration GRACE = ofSeconds(2);

    private final VirtualTime time = new VirtualTime();
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();
    private final TimerTemplate timers = new TimerTemplate(wheel).withMode(TimeoutMode.COOPERATIVE);
    private final DataSourceAdapter adapter = new DataSourceAdapter(() -> wheel, GRACE, null);
    private final HikariDataSource hikari = new HikariDataSource();
    private final DataSource pool = adapter.adapt(hikari);
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);

    private int firstSession;

    @BeforeEach
    void startPool() {
        hikari.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=30");
        hikari.setMaximumPoolSize(1);
        jdbc.execute("create table jobs (status varchar(10))");
        jdbc.update("insert into jobs values ('running')");
        firstSession = session();
    }

    @AfterEach
    void close() {
        hikari.close();
        wheel.close();
    }

    /** The deadline meets the query, or passes after it and meets the reset, or the grace for clean-up is spent too. */
    @ParameterizedTest
    @CsvSource({
        "set @tenant = null,          query, false, true",
        "set @tenant = null,          reset, false, true",
        "set @tenant = null,          grace, false, true",
        "'call set(@tenant, null)',   query, false, true",
        "'call set(@tenant, null)',   reset, false, false",
        "'call set(@tenant, null)',   grace, false, false",
        "'select set(@tenant, null)', reset, false, false",
        "'call set(@tenant, null)',   reset, true,  true",
        "'call set(@tenant, null)',   grace, true,  true"
    })
    void nextBorrowerInheritsNoTenant(String reset, String stopped, boolean wrapperIsABean, boolean keepsConnection) {
        DataSource wrapper = new TenantDataSource(pool, reset);
        DataSource tenants = wrapperIsABean ? adapter.adapt(wrapper) : wrapper;
        timesOut(() -> {
            try (Connection connection = tenants.getConnection()) {
                DatabaseContract.execute(connection, "select 1");
                time.advance(LIMIT);
                try {
                    if (!stopped.equals("reset")) {
                        DatabaseContract.execute(connection, "select 2");
                    }
                } finally {
                    time.advance(stopped.equals("grace") ? ofSeconds(5) : Duration.ZERO);
                }
            }
        });

        assertThat(hikari.getHikariPoolMXBean().getActiveConnections()).isZero();
        assertThat(jdbc.queryForObject("select @tenant", String.class)).isNull();
        assertThat(session() == firstSession).isEqualTo(keepsConnection);
    }

    @Test
    void refusedQueryKeepsItsConnection() {
        timesOut(() -> {
            try (Connection connection = pool.getConnection()) {
                DatabaseContract.execute(connection, "select * from jobs");
                time.advance(LIMIT);
                DatabaseContract.execute(connection, "update jobs set status = 'done'");
            }
        });
        assertThat(session()).isEqualTo(firstSession);
    }

    @Test
    void connectionThatWasNeverGivenBackIsReplaced() {
        timesOut(() -> {
            DatabaseContract.execute(pool.getConnection(), "set @tenant = 'acme'");
            time.advance(LIMIT);
        });
        time.advance(GRACE);

        await().until(() -> hikari.getHikariPoolMXBean().getActiveConnections() == 0);
        assertThat(jdbc.queryForObject("select @tenant", String.class)).isNull();
    }

    @Test
    void connectionThatHasAnOwnerOutsideTheCallIsLeftToIt() throws SQLException {
        AtomicReference<Connection> kept = new AtomicReference<>();
        timesOut(() -> {
            kept.set(pool.getConnection());
            time.advance(LIMIT);
        });
        try (Connection connection = kept.get()) {
            DatabaseContract.execute(connection, "select 1");
            time.advance(ofSeconds(60));
            DatabaseContract.execute(connection, "select 1");
        }

        DataSource lazy = new LazyConnectionDataSourceProxy(pool);
        new TransactionTemplate(new DataSourceTransactionManager(lazy)).executeWithoutResult(status -> {
            timesOut(() -> {
                new JdbcTemplate(lazy).queryForList("select 1");
                time.advance(LIMIT);
            });
            time.advance(ofSeconds(60));
            status.setRollbackOnly();
        });
        assertThat(session()).isEqualTo(firstSession);
    }

    @Test
    void sameStatementRunsAsCleanUpWithOtherParametersButNotAsARetry() {
        WheelTimeoutException timeout = timesOut(() -> {
            try (Connection connection = pool.getConnection();
                    var update = connection.prepareStatement("update jobs set status = ?")) {
                update.setString(1, "done");
                time.advance(LIMIT);
                assertThatExceptionOfType(SQLException.class).isThrownBy(update::executeUpdate);
            }
            jdbc.update("update jobs set status = ?", "failed");
            assertThatExceptionOfType(DataAccessException.class)
                    .isThrownBy(() -> jdbc.update("update jobs set status = ?", "done"));
        });

        assertThat(jdbc.queryForObject("select status from jobs", String.class)).isEqualTo("failed");
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
    }

    @Test
    void onlyAWriteThatWasSentInAutoCommitModeMayHaveTakenEffect() {
        assertThat(mayHaveTakenEffect(() -> jdbc.update("delete from jobs"))).isTrue();
        assertThat(mayHaveTakenEffect(() -> jdbc.batchUpdate("delete from jobs", "delete from jobs")))
                .isTrue();
        assertThat(mayHaveTakenEffect(() -> Deadline.detached(() -> jdbc.update("delete from jobs"))))
                .isTrue();
        assertThat(mayHaveTakenEffect(() -> jdbc.queryForList("select * from jobs")))
                .isFalse();
        assertThat(mayHaveTakenEffect(() -> {
                    time.advance(LIMIT);
                    jdbc.update("delete from jobs");
                }))
                .isFalse();
    }

    private boolean mayHaveTakenEffect(TimedRun<?> work) {
        return timesOut(() -> {
                    work.run();
                    time.advance(LIMIT);
                })
                .mayHaveTakenEffect();
    }

    private WheelTimeoutException timesOut(TimedRun<?> work) {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> timers.run(LIMIT, work));
        assertThat(timeout).isNotNull();
        // A failed assertion of the work would hide here.
        assertThat(timeout.getCause() instanceof AssertionError)
                .as("%s", timeout.getCause())
                .isFalse();
        return timeout;
    }

    private int session() {
        return jdbc.queryForObject("select session_id()", int.class);
    }

    /** If its reset fails, it does not close the connection. */
    static class TenantDataSource extends DelegatingDataSource {

        private final String reset;

        TenantDataSource(DataSource pool, String reset) {
            super(pool);
            this.reset = reset;
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            DatabaseContract.execute(connection, "set @tenant = 'acme'");
            return (Connection) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Connection.class}, (self, method, arguments) -> {
                        if (method.getName().equals("close")) {
                            DatabaseContract.execute(connection, reset);
                        }
                        try {
                            return method.invoke(connection, arguments);
                        } catch (InvocationTargetException e) {
                            throw e.getCause();
                        }
                    });
        }
    }
}
