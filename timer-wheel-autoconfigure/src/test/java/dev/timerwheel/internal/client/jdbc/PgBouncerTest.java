package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.Caller;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Behind a PgBouncer that has one connection to its server. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_PGBOUNCER_URL", matches = ".+")
class PgBouncerTest {

    private final String url = System.getenv("TIMERWHEEL_TEST_PGBOUNCER_URL");

    @Test
    void writeThatIsStillQueuedAtItsDeadlineNeverRuns() throws SQLException {
        JdbcTemplate admin = new JdbcTemplate(new DriverManagerDataSource(url));
        admin.execute("drop table if exists queued; create table queued (id int)");
        Caller caller = DatabaseContract.bothWays().get(0);
        try (TimerWheel wheel = TimerWheel.builder().build();
                Connection holder = DriverManager.getConnection(url);
                Connection connection = new DataSourceAdapter(() -> wheel, ofMinutes(5), null)
                        .adapt(new DriverManagerDataSource(url))
                        .getConnection()) {
            wheel.start();
            holder.setAutoCommit(false);
            DatabaseContract.execute(holder, "select 1");
            caller.timesOut(
                    new TimerTemplate(wheel),
                    ofMillis(500),
                    () -> DatabaseContract.execute(connection, "insert into queued values (1)"));
            holder.commit();
        }
        // It waits its turn behind the insert, if that is still queued.
        assertThat(admin.queryForObject("select count(*) from queued", int.class))
                .isZero();
    }
}
