package dev.timerwheel.internal.client.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import io.r2dbc.pool.ConnectionPool;
import io.r2dbc.pool.ConnectionPoolConfiguration;
import io.r2dbc.postgresql.api.PostgresqlConnection;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.r2dbc.ConnectionFactoryBuilder;
import org.springframework.r2dbc.core.DatabaseClient;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class PostgresR2dbcTest extends R2dbcContract {

    private static final Caller COOPERATIVE = new Caller(TimeoutMode.COOPERATIVE, false);

    @Override
    String jdbcUrl() {
        return System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
    }

    @Override
    String hangingSql() {
        return "SELECT nextval('r2dbc_calls'), pg_sleep(60)";
    }

    @Override
    String sleepSql(double seconds) {
        return "SELECT pg_sleep(" + seconds + ")";
    }

    @Override
    String setTenantSql(String tenant) {
        return "SET app.tenant = '" + tenant + "'";
    }

    @Override
    String tenantSql() {
        return "SELECT coalesce(current_setting('app.tenant', true), '')";
    }

    @Override
    protected long hangingCallsReceived() throws SQLException {
        return count("SELECT last_value + is_called::int FROM r2dbc_calls");
    }

    @Override
    protected long hangingCallsRunning() throws SQLException {
        return count(
                "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT nextval(''r2dbc%'");
    }

    @Test
    void cancelKeepsTheConnection() {
        DatabaseClient one = DatabaseClient.create(advised(poolOfOne(ConnectionFactories.get(r2dbcUrl()))));
        Object before = backendOf(one);
        COOPERATIVE.timesOut(
                timers(),
                LIMIT,
                () -> one.sql("SELECT pg_sleep(:seconds)")
                        .bind("seconds", 60)
                        .then()
                        .block());
        assertThat(backendOf(one)).isEqualTo(before);
        ((ConnectionPool) one.getConnectionFactory()).dispose();
    }

    @Test
    void transactionThatAStoppedStatementBeganDoesNotReachTheNextBorrower() {
        DatabaseClient one = DatabaseClient.create(advised(poolOfOne(ConnectionFactories.get(r2dbcUrl()))));
        Object before = backendOf(one);
        COOPERATIVE.timesOut(
                timers(),
                LIMIT,
                () -> one.sql("BEGIN; " + INSERT + "; SELECT pg_sleep(60)")
                        .then()
                        .block());
        assertThat(backendOf(one)).isEqualTo(before);
        one.sql("COMMIT").then().block();
        ((ConnectionPool) one.getConnectionFactory()).dispose();
    }

    /** Or its cancel and its rollback would hit the next borrower. */
    @Test
    void connectionStaysOutOfThePoolUntilItsBeginHasBeenStopped() {
        quickCall();
        relay().fallSilentOn(beginSql());
        Disposable subscription =
                streams.manyInTransaction(() -> quick().flux()).subscribe();
        eventually().until(relay()::isSilent);
        subscription.dispose();
        assertThat(metrics().acquiredSize()).isOne();
    }

    @Test
    void poolOverAnotherFactoryBeanStillCancels() {
        ConnectionPool outer = (ConnectionPool) advised(
                poolOfOne(advised(ConnectionFactoryBuilder.withUrl(r2dbcUrl()).build())));
        DatabaseClient one = DatabaseClient.create(outer);
        Object before = backendOf(one);
        COOPERATIVE.timesOut(timers(), LIMIT, () -> one.sql(hangingSql()).then().block());
        assertThat(backendOf(one)).isEqualTo(before);
        outer.dispose();
    }

    @Test
    void connectionKeepsTheDriversInterface() {
        Connection connection = Mono.from(
                        advised(ConnectionFactoryBuilder.withUrl(r2dbcUrl()).build())
                                .create())
                .block();
        PostgresqlConnection postgres = (PostgresqlConnection) connection;
        assertThat(postgres.createStatement("SELECT $1::int")
                        .bind(0, 7)
                        .execute()
                        .flatMap(result -> result.map(row -> row.get(0)))
                        .blockLast())
                .isEqualTo(7);
        postgres.close().block();
    }

    @Test
    void connectionIsDroppedIfTheCancelGetsNoAnswer() {
        quickCall();
        relay().fallSilent();
        COOPERATIVE.timesOut(timers(), LIMIT.multipliedBy(2), this::quickCall);
        eventually().until(() -> metrics().acquiredSize() == 0);
    }

    @Test
    void surveyNamesNoShortfall() {
        assertThat(StoreApplication.surveyed(context, ClientKind.R2DBC))
                .containsExactly(new Client("connectionFactory", null));
    }

    private ConnectionFactory advised(ConnectionFactory factory) {
        return (ConnectionFactory) context.getBean("timerWheelR2dbcAdapter", BeanPostProcessor.class)
                .postProcessAfterInitialization(factory, "another");
    }

    private static ConnectionPool poolOfOne(ConnectionFactory factory) {
        return new ConnectionPool(ConnectionPoolConfiguration.builder(factory)
                .initialSize(0)
                .maxSize(1)
                .build());
    }

    private static Object backendOf(DatabaseClient database) {
        return database.sql("SELECT pg_backend_pid()")
                .map(row -> row.get(0))
                .one()
                .block(Caller.PATIENCE);
    }
}
