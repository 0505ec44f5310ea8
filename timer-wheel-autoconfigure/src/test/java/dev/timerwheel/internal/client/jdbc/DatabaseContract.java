package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.support.Relay;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** A JPA application with the switch on, whose real database is locked, slow or silent. Each subclass brings a driver. */
abstract class DatabaseContract extends ClientContract {

    /** Two callers that between them have each mode and each kind of thread, for tests that wait out a grace. */
    static final String BOTH = "dev.timerwheel.internal.client.jdbc.DatabaseContract#bothWays";

    private static final Duration GRACE = ofMillis(300);

    private static final Executor OWN_THREAD = task -> new Thread(task).start();

    /** Past the relay and the adapter. */
    JdbcTemplate admin;

    /** With a grace that never ends in a test and none for a commit: a call that ends here was cancelled. */
    HikariDataSource patient;

    private SingleConnectionDataSource adminConnection;
    private Relay relay;
    private ConfigurableApplicationContext context;
    private HikariDataSource pool;
    private JdbcTemplate jdbc;
    private Checkout checkout;
    private long countsTaken;

    abstract String url();

    /** An expression that sleeps for so many seconds. */
    abstract String sleep(String seconds);

    abstract String nextHang();

    /** Counts the statements that other sessions are running, and that are like the parameter. */
    abstract String runningQuery();

    abstract String sessionIdQuery();

    /** Prepares a call on a connection with auto-commit off. The call must need the server. */
    interface Prepared {
        TimedRun<?> on(Connection connection) throws Exception;
    }

    /** By name, the calls that go to the server with this driver, beside those that do with all. */
    abstract Map<String, Prepared> callsOfThisDriver();

    @EnableAutoConfiguration
    @Import(Checkout.class)
    static class Application {}

    static List<Caller> bothWays() {
        return List.of(
                new Caller(TimeoutMode.COOPERATIVE, false),
                new Caller(TimeoutMode.INTERRUPT, Runtime.version().feature() >= 21));
    }

    @BeforeAll
    void startApplication() {
        adminConnection = new SingleConnectionDataSource(url(), true);
        admin = new JdbcTemplate(adminConnection);
        // JUnit's timeout is an interrupt, which ends no wait for a lock.
        admin.setQueryTimeout((int) Caller.PATIENCE.toSeconds());
        admin.execute("drop table if exists stock");
        admin.execute("create table stock (id int primary key, amount int not null)");
        admin.execute("insert into stock values (1, 10), (2, 10)");
        admin.execute("drop sequence if exists hangs");
        admin.execute("create sequence hangs");
        relay = Relay.to(url());
        context = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.NONE)
                .properties(
                        "timer-wheel.jdbc.grace=" + GRACE,
                        "timer-wheel.jdbc.commit-grace=" + GRACE,
                        "spring.datasource.url=" + relay.inPlaceOf(url()),
                        "spring.datasource.hikari.maximum-pool-size=" + poolSize(),
                        "spring.datasource.hikari.connection-timeout=" + HANG.toMillis(),
                        "spring.datasource.hikari.validation-timeout=" + (HANG.toMillis() - 1),
                        "spring.datasource.hikari.transaction-isolation=TRANSACTION_READ_COMMITTED")
                .properties(moreProperties())
                .run();
        pool = context.getBean(HikariDataSource.class);
        jdbc = context.getBean(JdbcTemplate.class);
        checkout = context.getBean(Checkout.class);
        patient = (HikariDataSource) watched(sized(new HikariDataSource()), HANG);
        // Loads Hibernate's classes.
        timers().run(HANG, () -> checkout.sellAnd(() -> {}));
        admin.update("update stock set amount = 10");
    }

    String[] moreProperties() {
        return new String[0];
    }

    @AfterEach
    void everyConnectionComesBack() {
        relay.comeBack();
        eventually().until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
        admin.update("update stock set amount = 10");
    }

    @AfterAll
    void closeApplication() {
        patient.close();
        context.close();
        relay.close();
        admin.execute("drop table stock");
        adminConnection.destroy();
    }

    @Override
    protected TimerTemplate timers() {
        return context.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() {
        assertThat(jdbc.queryForObject("select 1", int.class)).isOne();
    }

    @Override
    protected void hangingCall() {
        jdbc.queryForList(hangingQuery());
    }

    @Override
    protected long hangingCallsReceived() {
        return admin.queryForObject("select " + nextHang(), long.class) - ++countsTaken;
    }

    @Override
    protected long hangingCallsRunning() {
        return running("%hangs%");
    }

    @Override
    protected void assertSettingsApply() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            assertThat(connection.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_READ_COMMITTED);
            assertThat(connection.getNetworkTimeout()).isZero();
            assertThat(statement.getQueryTimeout()).isZero();
            MeterRegistry meters = context.getBean(MeterRegistry.class);
            assertThat(meters.get("jdbc.connections.active").gauge().value()).isOne();
            assertThat(meters.get("jdbc.connections.idle").gauge().value()).isBetween(0.0, 1.0);
        }
    }

    @Override
    protected void assertNothingIsLeftOver() {
        assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
    }

    @Override
    protected AutoCloseable exhaustPool() throws SQLException {
        Connection first = pool.getConnection();
        Connection second = pool.getConnection();
        return () -> {
            first.close();
            second.close();
        };
    }

    @Override
    protected TimedRun<?> hangingCallWiredTwice() {
        JdbcTemplate twice = new JdbcTemplate(watched(new DelegatingDataSource(pool), GRACE));
        return () -> twice.queryForList(hangingQuery());
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void annotatedSaleOfALockedRowTimesOutInItsFlush(Caller caller) throws Exception {
        WheelTimeoutException timeout = whileRowIsLocked(() -> caller.timesOut(() -> checkout.sell(1)));

        assertThat(timeout.getName()).isEqualTo("Checkout.sell");
        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void saleOfALockedRowInsideAnOuterLimitIsRolledBack(Caller caller) throws Exception {
        WheelTimeoutException timeout = whileRowIsLocked(
                () -> expireWhen(caller, () -> running("update stock%") > 0, () -> checkout.sellAnd(() -> {})));

        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void saleThatReachesItsCommitLateIsRolledBack(Caller caller) {
        AtomicBoolean flushed = new AtomicBoolean();
        WheelTimeoutException timeout = expireWhen(
                caller,
                flushed::get,
                () -> checkout.sellAnd(() -> {
                    context.getBean(Stocks.class).flush();
                    flushed.set(true);
                    spinUntilExpired();
                }));

        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void silenceInTheFlushEndsAfterTheGrace(Caller caller) {
        WheelTimeoutException timeout = expireWhen(
                caller,
                relay::isSilent,
                () -> checkout.sellAnd(() -> sender(jdbc).fallSilentOnItsNext()));
        relay.comeBack();

        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void silenceInTheRollbackEndsAfterTheGrace(Caller caller) {
        WheelTimeoutException timeout = expireWhen(
                caller,
                relay::isSilent,
                () -> checkout.sellAnd(() -> {
                    context.getBean(Stocks.class).flush();
                    sender(jdbc).fallSilentOnItsNext();
                    throw new IllegalStateException("declined");
                }));
        relay.comeBack();

        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.ROLLED_BACK);
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void silenceInTheCommitEndsAfterItsGraceAndTheOutcomeIsUnknown(Caller caller) {
        WheelTimeoutException timeout = expireWhen(
                caller,
                relay::isSilent,
                () -> checkout.sellAnd(() -> {
                    context.getBean(Stocks.class).flush();
                    sender(jdbc).fallSilentAfterItsNext();
                }));

        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.UNKNOWN);
        eventually().until(() -> amount() == 9);
    }

    @Test
    void poolRecoversFromCommitsThatAVanishedServerNeverAnswers() {
        for (int i = 0; i <= poolSize(); i++) {
            clientWorks();
            // A login that the fail-over caught would never end, and a pool makes one at a time.
            eventually().until(() -> isFull(pool) && isFull(patient));
            AtomicBoolean vanished = new AtomicBoolean();
            WheelTimeoutException timeout = expireWhen(
                    bothWays().get(0),
                    () -> vanished.get() && isCommitting(),
                    () -> checkout.sellAnd(() -> {
                        context.getBean(Stocks.class).flush();
                        relay.failOver();
                        vanished.set(true);
                    }));
            assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.UNKNOWN);
            // The idle connections have vanished too.
            patient.getHikariPoolMXBean().softEvictConnections();
            pool.getHikariPoolMXBean().softEvictConnections();
        }
        clientWorks();
    }

    private static boolean isFull(HikariDataSource source) {
        return source.getHikariPoolMXBean().getTotalConnections() >= source.getMaximumPoolSize();
    }

    private static boolean isCommitting() {
        return Thread.getAllStackTraces().values().stream()
                .flatMap(Arrays::stream)
                .anyMatch(frame -> frame.getClassName().startsWith("com.zaxxer")
                        && frame.getMethodName().equals("commit"));
    }

    @Test
    void withoutACommitGraceACommitIsWaitedFor() throws Exception {
        // A relay of its own, since the pools' new connections would count as cancels.
        try (Relay own = Relay.to(url());
                Connection connection = watched(new DriverManagerDataSource(own.inPlaceOf(url())), ofMillis(1))
                        .getConnection()) {
            connection.setAutoCommit(false);
            execute(connection, "update stock set amount = 9");
            int connections = own.acceptedConnections();
            own.fallSilentOn("commit");
            CompletableFuture<WheelTimeoutException> commit = CompletableFuture.supplyAsync(
                    () -> expireWhen(bothWays().get(1), own::isSilent, connection::commit), OWN_THREAD);
            eventually().until(own::isSilent);
            assertThatExceptionOfType(TimeoutException.class).isThrownBy(() -> commit.get(500, TimeUnit.MILLISECONDS));
            own.comeBack();

            assertThat(commit.get()).hasNoCause();
            assertThat(own.acceptedConnections()).as("cancels").isEqualTo(connections);
        }
        assertThat(amount()).isEqualTo(9);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void untimedTransactionAroundASilentStatementEndsWithTheTimeout(Caller caller) {
        assertThat(caller.thrownBy(() -> checkout.sellAnd(() -> {
                    relay.fallSilent();
                    timers().withMode(caller.mode()).run(LIMIT, this::quickCall);
                })))
                .isInstanceOf(WheelTimeoutException.class);
        relay.comeBack();
        assertThat(amount()).isEqualTo(10);
    }

    @Test
    void untimedRollbackAfterATimedOutStatementIsBounded() {
        Throwable thrown = bothWays()
                .get(0)
                .thrownBy(() -> checkout.sellAnd(() -> {
                    context.getBean(Stocks.class).flush();
                    try {
                        timers().run(LIMIT.multipliedBy(3), this::hangingCall);
                    } finally {
                        relay.fallSilent();
                    }
                }));
        relay.comeBack();

        assertThat(thrown).isInstanceOf(WheelTimeoutException.class);
        assertThat(amount()).isEqualTo(10);
    }

    @Test
    void connectionThatIsOpenInViewIsClosedInTimeAfterATimeout() {
        EntityManagerFactory factory = context.getBean(EntityManagerFactory.class);
        assertThat(bothWays().get(0).thrownBy(() -> {
                    try (EntityManager view = factory.createEntityManager()) {
                        TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(view));
                        checkout.sellAnd(() -> {});
                        relay.fallSilent();
                        assertThatExceptionOfType(WheelTimeoutException.class)
                                .isThrownBy(() -> timers().run(LIMIT, () -> checkout.sellAnd(() -> {})));
                    }
                }))
                .isNull();
        relay.comeBack();
        assertThat(amount()).isEqualTo(9);
    }

    @Test
    void borrowThatValidatesEndsAtTheDeadlineAndCostsNoConnection() throws Exception {
        ThreadLocal<String> tenant = new ThreadLocal<>();
        try (HikariDataSource plain = sized(new HikariDataSource());
                HikariDataSource behindLazy = sized(new HikariDataSource());
                HikariDataSource routed = sized(new HikariDataSource());
                HikariDataSource subclass = sized(new TenantPool(tenant))) {
            AbstractRoutingDataSource router = new Router(tenant);
            router.setTargetDataSources(Map.of("acme", routed));
            router.afterPropertiesSet();
            List<JdbcTemplate> all =
                    List.of(plain, new LazyConnectionDataSourceProxy(behindLazy), router, subclass).stream()
                            .map(source -> new JdbcTemplate(watched(source, HANG)))
                            .toList();
            for (Caller caller : bothWays()) {
                Map<JdbcTemplate, Long> sessions = new HashMap<>();
                tenant.set("acme");
                all.forEach(each -> sessions.put(each, each.queryForObject(sessionIdQuery(), long.class)));
                // Hikari validates what has been idle for half a second.
                StatementDeadlineContract.pause(ofMillis(600));
                relay.fallSilent();
                for (JdbcTemplate each : all) {
                    caller.timesOut(timers(), LIMIT, () -> {
                        tenant.set("acme");
                        each.queryForList("select 1");
                    });
                }
                relay.comeBack();
                timers().run(
                                HANG,
                                () -> all.forEach(each -> assertThat(each.queryForObject(sessionIdQuery(), long.class))
                                        .isEqualTo(sessions.get(each))));
            }
        }
    }

    static class TenantPool extends HikariDataSource {

        private final ThreadLocal<String> tenant;

        TenantPool(ThreadLocal<String> tenant) {
            this.tenant = tenant;
        }

        @Override
        public Connection getConnection() throws SQLException {
            assertThat(tenant.get()).isEqualTo("acme");
            return super.getConnection();
        }
    }

    static class Router extends AbstractRoutingDataSource {

        private final ThreadLocal<String> tenant;

        Router(ThreadLocal<String> tenant) {
            this.tenant = tenant;
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return tenant.get();
        }
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void firstConnectToASilentServerEndsAtTheDeadline(Caller caller) {
        try (HikariDataSource unstarted = sized(new HikariDataSource())) {
            for (DataSource source : List.of(unstarted, new DriverManagerDataSource(relay.inPlaceOf(url())))) {
                JdbcTemplate first = new JdbcTemplate(watched(source, HANG));
                relay.fallSilent();
                caller.timesOut(timers(), LIMIT, () -> first.queryForList("select 1"));
                relay.comeBack();
                timers().run(HANG, () -> first.queryForList("select 1"));
            }
        }
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void everyCallThatNeedsASilentServerEndsAfterTheGrace(Caller caller) throws Exception {
        Map<String, Prepared> calls = new HashMap<>(callsOfThisDriver());
        calls.put("isValid", connection -> () -> connection.isValid(0));
        calls.put("setSavepoint", connection -> connection::setSavepoint);
        calls.put("rollback to a savepoint", connection -> {
            Savepoint savepoint = connection.setSavepoint();
            return () -> connection.rollback(savepoint);
        });
        calls.put("getTables", connection -> () -> connection.getMetaData().getTables(null, null, "stock", null));
        calls.put("a statement of the metadata's connection", connection -> {
            Connection same = connection.getMetaData().getConnection();
            return () -> execute(same, "select 1");
        });
        calls.put("a result's statement", connection -> {
            Statement same =
                    connection.createStatement().executeQuery("select 1").getStatement();
            return () -> same.execute("select 1");
        });
        calls.put("refreshRow", connection -> updatableRow(connection)::refreshRow);
        calls.put("the pool's rollback in close", connection -> {
            execute(connection, "select * from stock");
            return connection::close;
        });

        try (HikariDataSource raw = sized(new HikariDataSource())) {
            raw.setMaximumPoolSize(calls.size());
            DataSource source = watched(raw, GRACE);
            List<Connection> connections = new ArrayList<>();
            Map<String, TimedRun<?>> ready = new HashMap<>();
            for (Map.Entry<String, Prepared> call : calls.entrySet()) {
                Connection connection = source.getConnection();
                connections.add(connection);
                connection.setAutoCommit(false);
                ready.put(
                        call.getKey(), timers().call(HANG, () -> call.getValue().on(connection)));
            }
            relay.fallSilent();
            Map<String, CompletableFuture<?>> running = new HashMap<>();
            ready.forEach((name, call) -> running.put(
                    name,
                    CompletableFuture.runAsync(
                            () -> caller.timesOut(timers(), LIMIT.multipliedBy(3), call), OWN_THREAD)));
            running.forEach((name, call) -> assertThat(call).as(name).succeedsWithin(HANG));
            relay.comeBack();
            for (Connection connection : connections) {
                connection.close();
            }
            assertThat(raw.getHikariPoolMXBean().getActiveConnections()).isZero();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void updateRowOfALockedRowIsCancelledAndNeverWritten(Caller caller) throws Exception {
        try (Connection connection = patient.getConnection()) {
            ResultSet row = updatableRow(connection);
            row.updateInt("amount", 0);
            whileRowIsLocked(() -> expireWhen(caller, () -> running("update%stock%") > 0, row::updateRow));
            execute(connection, "select 1");
        }
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void cancelledPlainStatementKeepsItsConnection(Caller caller) {
        JdbcTemplate plain = new JdbcTemplate(patient);
        long session = plain.queryForObject(sessionIdQuery(), long.class);
        expireWhen(caller, () -> hangingCallsRunning() > 0, () -> plain.execute(hangingQuery()));
        assertThat(plain.queryForObject(sessionIdQuery(), long.class)).isEqualTo(session);
    }

    @Test
    void batchBehindALockIsStopped() throws Exception {
        try (Connection connection = patient.getConnection();
                PreparedStatement batch = connection.prepareStatement("update stock set amount = ? where id = 1")) {
            for (int amount = 0; amount < 3; amount++) {
                batch.setInt(1, amount);
                batch.addBatch();
            }
            whileRowIsLocked(
                    () -> expireWhen(bothWays().get(1), () -> running("update stock%") > 0, batch::executeBatch));
        }
        assertThat(amount()).isEqualTo(10);
    }

    @ParameterizedTest
    @MethodSource(BOTH)
    void noLaterPartOfAnAutoCommittedBatchIsWritten(Caller caller) throws Exception {
        JdbcTemplate batches = new JdbcTemplate(patient);
        whileRowIsLocked(() -> expireWhen(caller, () -> running("update stock%") > 0, () -> {
            try (Connection connection = patient.getConnection();
                    Statement batch = connection.createStatement()) {
                batch.addBatch("update stock set amount = 0 where id = 1");
                batch.addBatch("update stock set amount = 0 where id = 2");
                batch.executeBatch();
            }
        }));
        assertThat(batches.queryForList("select amount from stock", int.class)).containsExactly(10, 10);
    }

    /** Lets the deadline pass at the very moment that the test is about, however busy the machine is. */
    static WheelTimeoutException expireWhen(Caller caller, Callable<Boolean> moment, TimedRun<?> work) {
        VirtualTime time = new VirtualTime();
        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            AtomicBoolean begun = new AtomicBoolean();
            AtomicBoolean ended = new AtomicBoolean();
            CompletableFuture<Void> clock = CompletableFuture.runAsync(
                    () -> {
                        eventually().until(() -> begun.get() && moment.call());
                        time.advance(HANG);
                        // The graces then pass in real time.
                        while (!ended.get()) {
                            StatementDeadlineContract.pause(ofMillis(10));
                            time.advance(ofMillis(10));
                        }
                    },
                    OWN_THREAD);
            WheelTimeoutException timeout = caller.timesOut(new TimerTemplate(wheel), HANG, () -> {
                begun.set(true);
                try {
                    work.run();
                } finally {
                    ended.set(true);
                }
            });
            clock.join();
            return timeout;
        }
    }

    static void spinUntilExpired() {
        while (!Deadline.current().orElseThrow().isExpired()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    /**
     * Finds the template's current connection at the relay. No text would tell what that sends next: PostgreSQL's driver
     * prepares what it repeats, commits too, and then no longer sends the text.
     */
    Relay.Sender sender(JdbcTemplate template) {
        String mark = UUID.randomUUID().toString();
        template.execute("select '" + mark + "'");
        return relay.senderOf(mark);
    }

    long running(String like) {
        return admin.queryForObject(runningQuery(), long.class, like);
    }

    String hangingQuery() {
        return "select " + sleep(HANG.toSeconds() + " + 0 * " + nextHang());
    }

    DataSource watched(DataSource source, Duration grace) {
        DataSourceAdapter adapter = new DataSourceAdapter(() -> context.getBean(TimerWheel.class), grace, null);
        return (DataSource) adapter.postProcessAfterInitialization(source, "other");
    }

    private HikariDataSource sized(HikariDataSource hikari) {
        hikari.setJdbcUrl(relay.inPlaceOf(url()));
        hikari.setMaximumPoolSize(1);
        hikari.setConnectionTimeout(HANG.toMillis());
        hikari.setValidationTimeout(HANG.toMillis() - 1);
        return hikari;
    }

    private static ResultSet updatableRow(Connection connection) throws SQLException {
        ResultSet row = connection
                .createStatement(ResultSet.TYPE_SCROLL_INSENSITIVE, ResultSet.CONCUR_UPDATABLE)
                .executeQuery("select id, amount from stock where id = 1");
        assertThat(row.next()).isTrue();
        return row;
    }

    /** Also expects that nothing is left waiting for the lock. */
    private <T> T whileRowIsLocked(Callable<T> work) throws Exception {
        try (Connection holder = DriverManager.getConnection(url())) {
            holder.setAutoCommit(false);
            execute(holder, "select * from stock where id = 1 for update");
            T result = work.call();
            eventually().until(() -> running("update%stock%") == 0);
            holder.rollback();
            return result;
        }
    }

    /** Waits for any transaction that has changed the row. */
    private int amount() {
        return admin.queryForObject("select amount from stock where id = 1 for update", int.class);
    }
}
