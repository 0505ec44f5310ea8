package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;
import org.h2.tools.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** Public for H2, which calls its functions. */
public class H2DeadlineTest extends StatementDeadlineContract {

    private Server server;
    private Connection keepAlive;

    /** H2 has no sleep, and looks for a cancel only every 128 rows. This takes about 0.1 ms a row. */
    public static long tick(long row) {
        LockSupport.parkNanos(50_000);
        return row;
    }

    public static int nap(int millis) {
        pause(ofMillis(millis));
        return millis;
    }

    @Override
    String start() throws SQLException {
        server = Server.createTcpServer("-tcpPort", "0", "-tcpDaemon").start();
        keepAlive = DriverManager.getConnection("jdbc:h2:mem:deadlines;USER=sa");
        try (Statement statement = keepAlive.createStatement()) {
            statement.execute("create alias tick for '" + getClass().getName() + ".tick'");
            statement.execute("create alias nap for '" + getClass().getName() + ".nap'");
        }
        return "jdbc:h2:tcp://127.0.0.1:" + server.getPort() + "/mem:deadlines;USER=sa";
    }

    @Override
    @AfterAll
    void closeApplication() throws SQLException {
        super.closeApplication();
        keepAlive.close();
        server.stop();
    }

    @Override
    String slowQuery() {
        return "select max(tick(x)) as last_row from system_range(1, 10 * cast(? as bigint))";
    }

    @Override
    String runningQuery() {
        return "select count(*) from information_schema.sessions"
                + " where lower(executing_statement) like '%tick(%' and session_id <> session_id()";
    }

    @Override
    String sessionIdQuery() {
        return "select session_id()";
    }

    @Test
    void cancelThatTheServerKeptDoesNotHitTheNextUser() {
        leaveACancelAndRunAgain(jdbc);
    }

    @Test
    void connectionIsEvictedFromThePoolThatLentIt() {
        try (HikariDataSource primary = poolOfOne();
                HikariDataSource replica = poolOfOne()) {
            LazyConnectionDataSourceProxy router = new LazyConnectionDataSourceProxy(primary);
            router.setReadOnlyDataSource(replica);
            DataSource readOnly = new DelegatingDataSource(watched(router)) {
                @Override
                public Connection getConnection() throws SQLException {
                    Connection connection = super.getConnection();
                    connection.setReadOnly(true);
                    return connection;
                }
            };
            new JdbcTemplate(primary).queryForList("select 1");
            new JdbcTemplate(replica).queryForList("select 1");
            leaveACancelAndRunAgain(new JdbcTemplate(readOnly));
        }
    }

    private void leaveACancelAndRunAgain(JdbcTemplate jdbc) {
        // With one row, H2 never looks at the cancel; it stays on the session's cached command.
        String query = "select max(nap(cast(? as int))) from system_range(1, cast(? as int))";
        stopped(() -> timers.run(LIMIT, () -> jdbc.queryForList(query, 600, 1)));
        jdbc.queryForList(query, 0, 1000);
    }
}
