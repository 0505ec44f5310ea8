package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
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
import dev.timerwheel.WheelTimeoutException;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** What a deadline does to SQL, on a real server behind Hikari. Each subclass brings a database. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StatementDeadlineContract {

    static final Duration LIMIT = ofMillis(200);

    /** Far longer than any wait of a test, so a query that ends has been stopped. */
    static final int ENDLESS_MILLIS = 30_000;

    private static final int POOL_SIZE = 8;

    TimerTemplate timers;
    JdbcTemplate jdbc;
    HikariDataSource pool;

    private ConfigurableApplicationContext context;
    private TransactionTemplate transactions;

    /** Starts the database if need be, and returns its URL. */
    abstract String start() throws SQLException;

    /** A query that runs for as many milliseconds as its parameter says. */
    abstract String slowQuery();

    /** A query for the number of slow queries that the server is running for other sessions. */
    abstract String runningQuery();

    abstract String sessionIdQuery();

    @EnableAutoConfiguration
    @Import(Orders.class)
    static class Application {}

    @BeforeAll
    void startApplication() throws SQLException {
        context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "spring.datasource.url=" + start(),
                        "spring.datasource.hikari.maximum-pool-size=" + POOL_SIZE,
                        "spring.data.jpa.repositories.enabled=false")
                .run();
        timers = context.getBean(TimerTemplate.class);
        jdbc = context.getBean(JdbcTemplate.class);
        pool = context.getBean(HikariDataSource.class);
        transactions = context.getBean(TransactionTemplate.class);
        jdbc.execute("drop table if exists orders");
        jdbc.execute("create table orders (id int)");
        // Loads the classes, so that the limits below are spent in the database.
        timers.run(ofMinutes(1), () -> transactions.executeWithoutResult(status -> slow(1)));
    }

    @AfterEach
    void serverIsIdleAndPoolIsWhole() {
        await().pollDelay(Duration.ZERO).until(() -> jdbc.queryForObject(runningQuery(), int.class) == 0);
        assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
        assertThat(Thread.interrupted()).isFalse();
        jdbc.update("delete from orders");
    }

    @AfterAll
    void closeApplication() throws SQLException {
        context.close();
        assertThat(pool.isClosed()).isTrue();
    }

    @ParameterizedTest
    @EnumSource(TimeoutMode.class)
    void runningStatementIsCancelled(TimeoutMode mode) {
        stopped(() -> timers.withMode(mode).run(LIMIT, () -> slow(ENDLESS_MILLIS)));

        if (mode == TimeoutMode.ABANDON) {
            // The caller has left before the body, which still has to give its connection back.
            await().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
        }
    }

    @Test
    void cancelledStatementLeavesItsConnectionUsable() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            assertCancelled(() -> slow(connection, ENDLESS_MILLIS));
            slow(connection, 30);
        }
    }

    @Test
    void annotatedTransactionRollsBackUnderJdbcTemplate() {
        stopped(() -> context.getBean(Orders.class).placeWithJdbc(slowQuery(), ENDLESS_MILLIS));
        assertThat(orders()).isZero();
    }

    @Test
    void annotatedTransactionRollsBackUnderJpa() {
        Orders orders = context.getBean(Orders.class);
        // The first use of Hibernate alone can outlast the limit.
        await().ignoreException(WheelTimeoutException.class).until(() -> {
            orders.placeWithJpa(slowQuery(), 1);
            return true;
        });
        assertThat(orders()).isOne();

        stopped(() -> orders.placeWithJpa(slowQuery(), ENDLESS_MILLIS));
        assertThat(orders()).isOne();
    }

    @Test
    void transactionInsideTheLimitRollsBack() {
        stopped(() -> timers.run(
                LIMIT,
                () -> transactions.executeWithoutResult(status -> {
                    jdbc.update("insert into orders values (1)");
                    slow(ENDLESS_MILLIS);
                })));
        assertThat(orders()).isZero();
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadKeepsItsConnectionAndRollsBack() throws Exception {
        FutureTask<Void> test = new FutureTask<>(() -> {
            try (Connection connection = pool.getConnection()) {
                connection.setAutoCommit(false);
                Object session = scalar(connection, sessionIdQuery());
                assertCancelled(() -> {
                    try {
                        slow(connection, ENDLESS_MILLIS);
                    } finally {
                        // As code does that has caught an InterruptedException.
                        Thread.currentThread().interrupt();
                        connection.rollback();
                    }
                });
                Thread.interrupted();
                assertThat(scalar(connection, sessionIdQuery())).isEqualTo(session);
            }
            return null;
        });
        new VirtualThreadTaskExecutor().execute(test);
        test.get();
    }

    @Test
    void nothingStartsAfterTheDeadlineButRollbackAndDetachedWork() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("insert into orders values (1)");
            afterTheDeadline(() -> refused(() -> statement.execute("insert into orders values (2)")));
            afterTheDeadline(() -> refused(() -> statement.execute("rollback; insert into orders values (2)")));
            statement.addBatch("insert into orders values (3)");
            afterTheDeadline(() -> refused(statement::executeBatch));
            afterTheDeadline(() -> refused(pool::getConnection));
            afterTheDeadline(() -> {
                statement.execute("ROLLBACK");
                connection.rollback();
                Deadline.detached(() -> jdbc.update("insert into orders values (4)"));
            });
            connection.commit();
        }
        assertThat(jdbc.queryForList("select id from orders", int.class)).containsExactly(4);
    }

    @Test
    void noRowIsReadAfterTheDeadline() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = timers.call(ofMinutes(1), () -> statement.executeQuery("values (1), (2)"))) {
            assertThat(rows.next()).isTrue();
            afterTheDeadline(() -> refused(rows::next));
        }
    }

    @Test
    void batchIsStoppedInAllItsParts() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            for (int i = 0; i < 3; i++) {
                statement.addBatch("insert into orders select count(*) from ("
                        + slowQuery().replace("?", Integer.toString(ENDLESS_MILLIS)) + ") slow");
            }
            stopped(() -> timers.run(LIMIT, statement::executeBatch));
            connection.rollback();
        }
        assertThat(orders()).isZero();
    }

    @Test
    void cancelThatComesBeforeTheDriverStartsIsNotLost() throws SQLException {
        DataSource hesitant = ProxyDataSourceBuilder.create(new DriverManagerDataSource(pool.getJdbcUrl()))
                .beforeQuery((execution, queries) -> pause(LIMIT.plusMillis(200)))
                .build();
        try (Connection connection = watched(hesitant).getConnection()) {
            stopped(() -> timers.run(LIMIT, () -> slow(connection, ENDLESS_MILLIS)));
        }
    }

    @Test
    void dataSourceAroundAnotherIsCancelledToo() {
        JdbcTemplate lazy = new JdbcTemplate(watched(new LazyConnectionDataSourceProxy(pool)));
        stopped(() -> timers.run(LIMIT, () -> lazy.queryForList(slowQuery(), ENDLESS_MILLIS)));
    }

    @Test
    void waitForAConnectionBehindALazyDataSourceEnds() throws SQLException {
        try (HikariDataSource small = poolOfOne()) {
            for (DataSource target : List.of(small, watched(small))) {
                JdbcTemplate lazy = new JdbcTemplate(watched(new LazyConnectionDataSourceProxy(target)));
                lazy.queryForList("select 1");
                try (Connection only = small.getConnection()) {
                    stopped(() -> timers.run(LIMIT, () -> lazy.queryForList("select 1")));
                    assertThat(only.isClosed()).isFalse();
                }
            }
        }
    }

    @Test
    void updateUnderADeadlineHasNoResultSet() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            timers.run(ofMinutes(1), () -> {
                statement.execute("delete from orders");
                assertThat(statement.getResultSet() == null).isTrue();
            });
        }
    }

    @Test
    void poolIsHealthyAfterAThousandCallsThatRaceTheirLimit() throws Exception {
        AtomicInteger timeouts = new AtomicInteger();
        List<Callable<Void>> calls = new ArrayList<>();
        Random random = new Random(4);
        for (int i = 0; i < 1000; i++) {
            int millis = 10 + random.nextInt(15);
            calls.add(() -> {
                try {
                    timers.run(ofMillis(20), () -> slow(millis));
                } catch (WheelTimeoutException e) {
                    timeouts.incrementAndGet();
                }
                // The next user, with the same text and no limit.
                slow(15);
                return null;
            });
        }
        ExecutorService users = Executors.newFixedThreadPool(POOL_SIZE);
        try {
            for (Future<Void> call : users.invokeAll(calls)) {
                call.get();
            }
        } finally {
            users.shutdown();
        }
        assertThat(timeouts).hasPositiveValue();

        List<Connection> all = new ArrayList<>();
        for (int i = 0; i < POOL_SIZE; i++) {
            all.add(pool.getConnection());
        }
        for (Connection connection : all) {
            try (connection) {
                slow(connection, 15);
            }
        }
    }

    @Test
    void outsideADeadlineNothingChanges() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select 1")) {
            assertThat(rows.next()).isTrue();
            assertThat(statement.getQueryTimeout()).isZero();
            assertThat(connection.unwrap(Connection.class).getClass().getName()).matches("org\\.(h2|postgresql)\\..*");
        }
        assertThat(pool.unwrap(HikariDataSource.class).getMaximumPoolSize()).isEqualTo(POOL_SIZE);
    }

    @Test
    void hikariStillReportsItsMeters() throws SQLException {
        MeterRegistry meters = context.getBean(MeterRegistry.class);
        long borrowed = meters.get("hikaricp.connections.usage").timer().count();
        pool.getConnection().close();
        assertThat(meters.get("hikaricp.connections.usage").timer().count()).isEqualTo(borrowed + 1);
        assertThat(meters.get("jdbc.connections.max").gauge().value()).isEqualTo(POOL_SIZE);
    }

    HikariDataSource poolOfOne() {
        HikariDataSource small = new HikariDataSource();
        small.setJdbcUrl(pool.getJdbcUrl());
        small.setMaximumPoolSize(1);
        small.setConnectionTimeout(ENDLESS_MILLIS / 2);
        return small;
    }

    DataSource watched(DataSource dataSource) {
        return (DataSource) new DataSourceAdapter(() -> context.getBean(TimerWheel.class), Duration.ofSeconds(2), null)
                .postProcessAfterInitialization(dataSource, "other");
    }

    /** Expects a timeout that is not early, and long before an endless query would have ended. */
    static WheelTimeoutException stopped(ThrowingCallable call) {
        long startNanos = System.nanoTime();
        WheelTimeoutException timeout = catchThrowableOfType(WheelTimeoutException.class, call);
        assertThat(timeout).isNotNull();
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos)).isBetween(LIMIT, ofMillis(ENDLESS_MILLIS / 3));
        return timeout;
    }

    /** Expects the server to have cancelled the work's statement. Its limit lets that begin on a busy machine too. */
    void assertCancelled(TimedRun<SQLException> work) {
        Throwable cause = stopped(() -> timers.run(LIMIT.multipliedBy(5), work)).getCause();
        assertThat(((SQLException) cause).getSQLState()).isEqualTo("57014");
    }

    void slow(Connection connection, int millis) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(slowQuery())) {
            statement.setInt(1, millis);
            statement.execute();
        }
    }

    static void pause(Duration duration) {
        long endNanos = System.nanoTime() + duration.toNanos();
        while (System.nanoTime() - endNanos < 0) {
            LockSupport.parkNanos(endNanos - System.nanoTime());
        }
    }

    private void slow(int millis) {
        jdbc.queryForList(slowQuery(), millis);
    }

    private int orders() {
        return jdbc.queryForObject("select count(*) from orders", int.class);
    }

    private void afterTheDeadline(TimedRun<SQLException> work) {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.run(ofMillis(10), () -> {
                    awaitInterrupt();
                    work.run();
                }))
                .withNoCause();
    }

    private static void awaitInterrupt() {
        while (!Thread.currentThread().isInterrupted()) {
            LockSupport.park();
        }
    }

    private static void refused(ThrowingCallable call) {
        assertThatExceptionOfType(SQLTimeoutException.class).isThrownBy(call);
    }

    private static Object scalar(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            rows.next();
            return rows.getObject(1);
        }
    }
}
