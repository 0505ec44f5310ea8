package dev.timerwheel.internal.client.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.StoreApplication;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class MariaDbR2dbcTest extends R2dbcContract {

    @Override
    String jdbcUrl() {
        return System.getenv("TIMERWHEEL_TEST_MARIADB_URL");
    }

    @Override
    String hangingSql() {
        return "SELECT NEXTVAL(r2dbc_calls), SLEEP(60)";
    }

    @Override
    String sleepSql(double seconds) {
        return "SELECT SLEEP(" + seconds + ")";
    }

    @Override
    String setTenantSql(String tenant) {
        return "SET @tenant = '" + tenant + "'";
    }

    @Override
    String tenantSql() {
        return "SELECT CAST(coalesce(@tenant, '') AS CHAR)";
    }

    @Override
    String beginSql() {
        return "START TRANSACTION";
    }

    @Override
    protected long hangingCallsReceived() throws SQLException {
        return count("SELECT next_not_cached_value FROM r2dbc_calls");
    }

    /** The server is told by the close, and takes its own time to notice. */
    @Override
    protected long hangingCallsRunning() {
        return (long) relay().openConnections() - metrics().idleSize();
    }

    /** Or the sleepers that the server has not noticed would use up its connections. */
    @AfterEach
    void endSleepers() throws SQLException {
        String sleeper = "FROM information_schema.processlist WHERE info LIKE 'SELECT NEXTVAL(r2dbc%'";
        execute("BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END; FOR sleeper IN (SELECT id "
                + sleeper + ") DO EXECUTE IMMEDIATE CONCAT('KILL ', sleeper.id); END FOR; END");
    }

    @Test
    void surveySaysThatTheStatementMayRunOn() {
        assertThat(StoreApplication.surveyed(context, ClientKind.R2DBC))
                .singleElement()
                .satisfies(client -> assertThat(client.shortfall()).contains("may run the statement to its end"));
    }
}
