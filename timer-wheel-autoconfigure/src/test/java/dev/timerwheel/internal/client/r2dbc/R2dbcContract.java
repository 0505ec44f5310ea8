package dev.timerwheel.internal.client.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import io.micrometer.core.instrument.MeterRegistry;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.PoolMetrics;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.Result;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What holds on every database, with Boot's pool and transaction manager. */
abstract class R2dbcContract extends ClientContract {

    static final String INSERT = "INSERT INTO r2dbc_rows VALUES (2, 0)";

    ConfigurableApplicationContext context;
    DatabaseClient database;
    ConnectionPool pool;
    Streams streams;
    private TransactionalOperator transaction;
    private Relay relay;
    private java.sql.Connection observer;

    abstract String jdbcUrl();

    /** Counts itself in the sequence {@code r2dbc_calls}, and then hangs. */
    abstract String hangingSql();

    abstract String setTenantSql(String tenant);

    abstract String tenantSql();

    @BeforeAll
    void start() throws SQLException {
        observer = DriverManager.getConnection(jdbcUrl());
        execute("DROP TABLE IF EXISTS r2dbc_rows");
        execute("CREATE TABLE r2dbc_rows (id INT PRIMARY KEY, n INT)");
        execute("INSERT INTO r2dbc_rows VALUES (1, 0)");
        execute("CREATE SEQUENCE IF NOT EXISTS r2dbc_calls CACHE 1");
        relay = Relay.to(jdbcUrl());
        context = StoreApplication.start(
                R2dbcApplication.class,
                "spring.r2dbc.url=" + r2dbcUrl(),
                "spring.r2dbc.pool.initial-size=0",
                "timer-wheel.jdbc.commit-grace=1s",
                "spring.r2dbc.pool.max-size=" + poolSize());
        database = context.getBean(DatabaseClient.class);
        pool = context.getBean(ConnectionPool.class);
        streams = context.getBean(Streams.class);
        transaction = context.getBean(TransactionalOperator.class);
    }

    String r2dbcUrl() {
        return relay.inPlaceOf(jdbcUrl())
                .replaceFirst("jdbc:(\\w+)://(.*)\\?user=(.*)&password=(.*)", "r2dbc:$1://$3:$4@$2");
    }

    @AfterEach
    void everyConnectionIsBackAndNothingWasCommitted() throws SQLException {
        relay.comeBack();
        eventually().until(() -> metrics().acquiredSize() + metrics().pendingAcquireSize() == 0);
        assertThat(count("SELECT count(*) FROM r2dbc_rows")).isOne();
    }

    @AfterAll
    void stop() throws SQLException {
        context.close();
        relay.close();
        observer.close();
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
        assertThat(quick().block(Caller.PATIENCE.multipliedBy(2))).isEqualTo(1);
    }

    @Override
    protected void hangingCall() {
        hanging().block();
    }

    @Override
    protected void assertNothingIsLeftOver() {
        assertThat(metrics().acquiredSize() + metrics().pendingAcquireSize()).isZero();
    }

    @Override
    protected void assertSettingsApply() {
        assertThat(context.getBean(MeterRegistry.class)
                        .get("r2dbc.pool.max.allocated")
                        .gauge()
                        .value())
                .isEqualTo(poolSize());
    }

    @Override
    protected AutoCloseable exhaustPool() {
        List<Connection> all =
                pool.create().repeat(poolSize() - 1).collectList().block(Caller.PATIENCE);
        return () -> Flux.fromIterable(all).flatMap(Connection::close).blockLast(Caller.PATIENCE);
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of(
                "a later statement, which the driver's thread sends",
                () -> quick().then(quick()).then(hanging()).block(),
                "a statement of a transaction",
                () -> transaction.transactional(sql(INSERT).then(hanging())).block());
    }

    @Test
    void tenTimedOutRequestsOnALockedRowLeaveThePoolWhole() throws SQLException {
        try (java.sql.Connection holder = DriverManager.getConnection(jdbcUrl());
                Statement lock = holder.createStatement()) {
            holder.setAutoCommit(false);
            lock.execute("UPDATE r2dbc_rows SET n = 0 WHERE id = 1");
            for (int i = 0; i < 10; i++) {
                timesOut(streams.inTransaction(() -> sql("UPDATE r2dbc_rows SET n = n + 1 WHERE id = 1")));
            }
            quickCall();
            eventually().until(() -> metrics().acquiredSize() == 0);
            holder.rollback();
        }
        assertThat(count("SELECT n FROM r2dbc_rows WHERE id = 1 FOR UPDATE")).isZero();
    }

    @Test
    void timedStreamStopsItsStatementAndRollsBack() {
        timesOut(streams.inTransaction(() -> sql(INSERT).then(hanging())));
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @Test
    void connectionWhoseBeginIsCutShortGoesBackToThePool() {
        quickCall();
        relay.fallSilentOn(beginSql());
        timesOut(streams.inTransaction(this::quick));
    }

    String beginSql() {
        return "BEGIN";
    }

    @Test
    void statementWhoseSubscriberLeftEarlyIsStoppedAtTheDeadline() throws Exception {
        long before = hangingCallsReceived();
        timers().run(Duration.ofMillis(700), () -> {
            var subscription = hanging().subscribe();
            Deadline.detached(() -> eventually().until(this::hangingCallsReceived, received -> received > before));
            subscription.dispose();
        });
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void commitThatComesAfterTheDeadlineRollsBack(Caller caller) {
        caller.timesOut(timers(), LIMIT, () -> {
            Connection connection = Deadline.detached(() -> {
                Connection borrowed = pool.create().block();
                Mono.from(borrowed.beginTransaction()).block();
                Flux.from(borrowed.createStatement(INSERT).execute())
                        .flatMap(result -> result.getRowsUpdated())
                        .blockLast();
                return borrowed;
            });
            awaitDeadline();
            AtomicBoolean refused = new AtomicBoolean();
            Mono.from(connection.commitTransaction())
                    .doOnError(WheelTimeoutException.class, timeout -> refused.set(true))
                    .onErrorResume(failure -> Mono.from(connection.rollbackTransaction()))
                    .then(Mono.defer(() -> Mono.from(connection.close())))
                    .subscribe();
            assertThat(refused).isTrue();
        });
    }

    @Test
    void transactionInTimeCommits() throws SQLException {
        timers().run(HANG, () -> transaction.transactional(sql(INSERT)).block());
        assertThat(count("SELECT count(*) FROM r2dbc_rows")).isEqualTo(2);
        execute("DELETE FROM r2dbc_rows WHERE id = 2");
    }

    @Test
    void subscriptionMayOutliveACallThatEndedInTime() {
        Mono<Integer> later = Mono.defer(() -> {
            Deadline deadline = Deadline.current().orElseThrow();
            return Mono.delay(deadline.remaining().plusMillis(20))
                    .then(quick().contextWrite(context -> context.put(Deadline.class, deadline)));
        });
        assertThat(timers().call(Duration.ofMillis(500), later::toFuture).join())
                .isEqualTo(1);
    }

    @Test
    void borrowerWithoutALimitDoesNotInheritThatOfTheCallThatFreesItsConnection() throws Exception {
        AutoCloseable taken = exhaustPool();
        var waiting = sql(sleepSql(0.6)).thenReturn("answered").toFuture();
        assertThatThrownBy(() -> timers().run(LIMIT.multipliedBy(2), () -> {
                    taken.close();
                    awaitDeadline();
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(waiting).succeedsWithin(Caller.PATIENCE).isEqualTo("answered");
    }

    @Test
    void onlyAnAutoCommittedWriteMayHaveTakenEffect() {
        String write = "UPDATE r2dbc_rows SET n = 0";
        assertThat(effectOf(sql(write), streams::plain)).isTrue();
        assertThat(effectOf(quick(), streams::plain)).isFalse();
        assertThat(effectOf(sql(write), streams::inTransaction)).isFalse();
    }

    @Test
    void readThatTimesOutInItsCallersTransactionLeavesItUsable() throws SQLException {
        Mono<String> slowRead = streams.orFallback(() -> sql(sleepSql(0.7)).thenReturn("read"));
        Mono<String> order = sql(INSERT)
                .then(slowRead)
                .then(slowRead)
                .delayUntil(answer -> sql("UPDATE r2dbc_rows SET n = 7 WHERE id = 2"));
        assertThat(transaction.transactional(order).block(Caller.PATIENCE)).isEqualTo("fallback");
        assertThat(count("SELECT n FROM r2dbc_rows WHERE id = 2")).isEqualTo(7);
        execute("DELETE FROM r2dbc_rows WHERE id = 2");
    }

    @Test
    void writeThatTimesOutInItsCallersTransactionIsNeverCommitted() {
        AtomicBoolean caught = new AtomicBoolean();
        Mono<String> half = streams.orFallback(() -> sql(INSERT).then(Mono.never()))
                .doOnError(WheelTimeoutException.class, timeout -> caught.set(true))
                .onErrorReturn("caught");
        timesOut(transaction.transactional(half));
        assertThat(caught).as("the fallback was skipped").isTrue();
    }

    @Test
    void subscriberThatHasHadEnoughLeavesItsTransactionUsable() throws SQLException {
        Flux<Integer> rows = streams.many(() ->
                Flux.merge(quick(), Mono.defer(() -> sql(sleepSql(0.3))).thenReturn(2)));
        assertThat(transaction.transactional(sql(INSERT).then(rows.next())).block(Caller.PATIENCE))
                .isOne();
        assertThat(count("SELECT count(*) FROM r2dbc_rows")).isEqualTo(2);
        execute("DELETE FROM r2dbc_rows WHERE id = 2");
    }

    @Test
    void cancellingATimedStreamStopsItsStatement() throws Exception {
        long before = hangingCallsReceived();
        var subscription = streams.many(() -> hanging().flux()).subscribe();
        eventually().until(this::hangingCallsReceived, received -> received > before);
        subscription.dispose();
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @Test
    void commitThatGetsNoAnswerIsUnknownAfterItsGrace() {
        relay.fallSilentOn("COMMIT");
        // On a busy machine the limit can pass before the commit is sent.
        WheelTimeoutException timeout = eventually()
                .until(
                        () -> timeoutOf(streams.inTransaction(() -> sql("UPDATE r2dbc_rows SET n = 0"))),
                        thrown -> relay.isSilent());
        assertThat(timeout.getTransactionOutcome()).isEqualTo(TransactionOutcome.UNKNOWN);
        eventually().until(() -> metrics().acquiredSize() == 0);
    }

    /** A transfer is two updates, in a transaction of its own or in its caller's, who may catch its timeout. */
    @Test
    @Tag("slow")
    void transferWhoseDeadlineFallsAtRandomIsStoredAsItsCallerWasTold() throws SQLException {
        Random random = new Random(1);
        Set<Boolean> seen = new HashSet<>();
        for (int i = 0; i < 120; i++) {
            execute("UPDATE r2dbc_rows SET n = 0");
            Mono<Void> half = sql("UPDATE r2dbc_rows SET n = n + 1");
            Mono<Void> pause = random.nextBoolean()
                    ? sql(sleepSql(random.nextInt(16) / 1000.0))
                    : Mono.delay(Duration.ofMillis(random.nextInt(16))).then();
            Mono<String> transfer = pause.then(half).then(pause).then(half).thenReturn("done");
            Mono<String> told = random.nextBoolean()
                    ? streams.brieflyInTransaction(() -> transfer)
                    : transaction.transactional(streams.briefly(() -> transfer).onErrorReturn("caught"));

            boolean done = "done".equals(told.onErrorReturn("failed").block(Caller.PATIENCE));

            eventually().until(() -> metrics().acquiredSize() == 0);
            assertThat(count("SELECT n FROM r2dbc_rows FOR UPDATE"))
                    .as("transfer %d", i)
                    .isEqualTo(done ? 2 : 0);
            seen.add(done);
        }
        assertThat(seen).containsOnly(true, false);
        execute("UPDATE r2dbc_rows SET n = 0");
    }

    /** The second wrapper does not close its connection if the reset fails. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void nextBorrowerInheritsNoTenantWhoseResetWasRefused(boolean closesAnyway) {
        timesOut(streams.plain(() -> Mono.usingWhen(
                pool.create().delayUntil(connection -> run(connection, setTenantSql("acme"))),
                connection -> run(connection, hangingSql()),
                connection -> run(connection, setTenantSql(""))
                        .onErrorComplete(refused -> closesAnyway)
                        .then(Mono.from(connection.close()))
                        .onErrorComplete())));
        eventually().until(() -> metrics().acquiredSize() == 0);
        List<Connection> all =
                pool.create().repeat(poolSize() - 1).collectList().block(Caller.PATIENCE);
        assertThat(Flux.fromIterable(all)
                        .concatMap(connection -> Flux.from(
                                        connection.createStatement(tenantSql()).execute())
                                .flatMap(result -> result.map(row -> row.get(0, String.class)))
                                .concatWith(Mono.from(connection.close()).cast(String.class)))
                        .collectList()
                        .block(Caller.PATIENCE))
                .containsOnly("");
    }

    private static Mono<Void> run(Connection connection, String sql) {
        return Flux.from(connection.createStatement(sql).execute())
                .flatMap(Result::getRowsUpdated)
                .then();
    }

    abstract String sleepSql(double seconds);

    @Test
    void deadlinesThatFallAtAnyMomentLoseNoConnectionAndHarmNoOtherCall() {
        for (int i = 0; i < 150; i++) {
            Duration limit = Duration.ofNanos(200_000 + i % 50 * 150_000L);
            try {
                timers().run(
                                limit,
                                () -> transaction
                                        .transactional(quick().then(quick()))
                                        .block());
            } catch (WheelTimeoutException expected) {
                quickCall();
            }
        }
    }

    Mono<Integer> quick() {
        return database.sql("SELECT id FROM r2dbc_rows WHERE id = :id")
                .bind("id", 1)
                .map(row -> row.get(0, Integer.class))
                .one();
    }

    Mono<Void> hanging() {
        return sql(hangingSql());
    }

    Mono<Void> sql(String sql) {
        return database.sql(sql).then();
    }

    PoolMetrics metrics() {
        return pool.getMetrics().orElseThrow();
    }

    static void timesOut(Mono<?> stream) {
        assertThatThrownBy(() -> stream.block(Caller.PATIENCE)).isInstanceOf(WheelTimeoutException.class);
    }

    static WheelTimeoutException timeoutOf(Mono<?> stream) {
        return catchThrowableOfType(WheelTimeoutException.class, () -> stream.block(Caller.PATIENCE));
    }

    /** Returns what a timeout says of a statement that had ended by then. On a busy machine that takes several tries. */
    private static boolean effectOf(Mono<?> statement, Function<Supplier<Mono<Void>>, Mono<Void>> timed) {
        AtomicBoolean ended = new AtomicBoolean();
        Mono<Void> work = statement.doOnSuccess(result -> ended.set(true)).then(Mono.never());
        return eventually()
                .until(() -> timeoutOf(timed.apply(() -> work)), timeout -> ended.get())
                .mayHaveTakenEffect();
    }

    long count(String sql) throws SQLException {
        try (Statement statement = observer.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            rows.next();
            return rows.getLong(1);
        }
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = observer.createStatement()) {
            statement.execute(sql);
        }
    }

    static class Streams {

        @WheelTimeout("200ms")
        @Transactional
        public <T> Mono<T> inTransaction(Supplier<Mono<T>> work) {
            return work.get();
        }

        @WheelTimeout("300ms")
        public <T> Mono<T> plain(Supplier<Mono<T>> work) {
            return work.get();
        }

        @WheelTimeout(value = "300ms", fallback = "fallback")
        public Mono<String> orFallback(Supplier<Mono<String>> work) {
            return work.get();
        }

        @WheelTimeout(value = "25ms", fallback = "fallback")
        public Mono<String> briefly(Supplier<Mono<String>> work) {
            return work.get();
        }

        @WheelTimeout("25ms")
        @Transactional
        public Mono<String> brieflyInTransaction(Supplier<Mono<String>> work) {
            return work.get();
        }

        @WheelTimeout("1m")
        @Transactional
        public <T> Flux<T> manyInTransaction(Supplier<Flux<T>> work) {
            return work.get();
        }

        public Mono<String> fallback(Supplier<Mono<String>> work) {
            return Mono.just("fallback");
        }

        @WheelTimeout("1m")
        public <T> Flux<T> many(Supplier<Flux<T>> work) {
            return work.get();
        }
    }
}
