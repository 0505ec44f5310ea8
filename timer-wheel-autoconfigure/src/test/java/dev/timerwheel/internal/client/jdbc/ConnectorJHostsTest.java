package dev.timerwheel.internal.client.jdbc;

import static dev.timerwheel.internal.client.jdbc.DatabaseContract.execute;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.mysql.cj.jdbc.JdbcConnection;
import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.support.Relay;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Connector/J with a URL of several hosts, where its own cancel and abort wait for the running statement. */
@EnabledIfEnvironmentVariable(named = MySqlProtocolContract.SERVER, matches = ".+")
class ConnectorJHostsTest {

    private final String server = System.getenv(MySqlProtocolContract.SERVER);

    @ParameterizedTest
    @ValueSource(strings = {"replication:", "loadbalance:", ""})
    void slowStatementIsCancelledAndASilentOneAborted(String scheme) throws SQLException {
        try (TimerWheel wheel = TimerWheel.builder().build();
                Relay first = Relay.to(server);
                Relay second = Relay.to(server);
                HikariDataSource hikari = new HikariDataSource()) {
            wheel.start();
            hikari.setJdbcUrl(url(scheme, first, second));
            hikari.setMaximumPoolSize(1);
            TimerTemplate timers = new TimerTemplate(wheel);
            DataSource patient =
                    new DataSourceAdapter(() -> wheel, Caller.PATIENCE.multipliedBy(4), null).adapt(hikari);
            DataSource hasty = new DataSourceAdapter(() -> wheel, ofMillis(100), null).adapt(hikari);
            for (Caller caller : DatabaseContract.bothWays()) {
                try (Connection connection = patient.getConnection()) {
                    connection.setReadOnly(true);
                    caller.timesOut(timers, ofMillis(200), () -> execute(connection, "select sleep(20)"));
                    execute(connection, "select 1");
                }
                try (Connection connection = hasty.getConnection()) {
                    execute(connection, "select 1");
                    first.fallSilent();
                    second.fallSilent();
                    caller.timesOut(timers, ofMillis(200), () -> execute(connection, "select 1"));
                }
                first.comeBack();
                second.comeBack();
                assertThat(new JdbcTemplate(patient).queryForObject("select 1", int.class))
                        .isOne();
            }
        }
    }

    /** As after an abort, when Hikari closes the broken connection on a thread of its own. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void poolClosesAConnectionWhileItsBorrowerClosesAStatement(boolean onReplica) throws SQLException {
        try (TimerWheel wheel = TimerWheel.builder().build();
                Relay relay = Relay.to(server)) {
            JdbcConnection own = (JdbcConnection) DriverManager.getConnection(url("replication:", relay, relay));
            Connection connection = new DataSourceAdapter(() -> wheel, Caller.PATIENCE, null)
                    .adapt(new SingleConnectionDataSource(own, false))
                    .getConnection();
            execute(connection, "select 1");
            connection.setReadOnly(onReplica);
            Statement statement = connection.createStatement();
            statement.execute("select 1");
            Caller caller = Caller.all().get(0);
            FutureTask<Throwable> closing = new FutureTask<>(() -> catchThrowable(statement::close));
            ReentrantLock takenFirst = (ReentrantLock) own.getConnectionLock();

            Throwable thrown = caller.thrownBy(() -> {
                takenFirst.lock();
                try {
                    caller.start(closing);
                    await().until(takenFirst::hasQueuedThreads);
                    own.close();
                } finally {
                    takenFirst.unlock();
                }
            });

            assertThat(thrown).isNull();
            assertThat(closing).succeedsWithin(Caller.PATIENCE).isNull();
        }
    }

    private String url(String scheme, Relay first, Relay second) {
        return "jdbc:mysql:%s//127.0.0.1:%d,127.0.0.1:%d%s"
                .formatted(scheme, first.port(), second.port(), server.substring(server.lastIndexOf('/')));
    }
}
