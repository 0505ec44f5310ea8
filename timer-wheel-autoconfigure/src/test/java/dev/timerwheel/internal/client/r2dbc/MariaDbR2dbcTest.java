package dev.timerwheel.internal.client.r2dbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import io.r2dbc.spi.ConnectionFactories;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import reactor.core.publisher.Mono;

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

    @Override
    protected long hangingCallsRunning() throws SQLException {
        return count("SELECT count(*) FROM information_schema.processlist WHERE info LIKE 'SELECT NEXTVAL(r2dbc%'");
    }

    /** Unlike a sleep, a wait for a row never looks whether its client is still there. */
    @Test
    void statementsThatWaitForALockEndWithTheirCalls() throws SQLException {
        String update = "UPDATE r2dbc_rows SET n = n + 1 WHERE id = 1";
        try (Connection holder = DriverManager.getConnection(jdbcUrl());
                Statement lock = holder.createStatement()) {
            holder.setAutoCommit(false);
            lock.execute("UPDATE r2dbc_rows SET n = 0 WHERE id = 1");
            for (int i = 0; i < 3 * poolSize(); i++) {
                timesOut(streams.plain(() -> sql(update)));
            }
            eventually()
                    .untilAsserted(
                            () -> assertThat(count("SELECT count(*) FROM information_schema.processlist WHERE info = '"
                                            + update + "'"))
                                    .isZero());
            holder.rollback();
        }
        assertThat(count("SELECT n FROM r2dbc_rows WHERE id = 1 FOR UPDATE")).isZero();
    }

    @Test
    void nothingIsKilledOnAnotherHostOfTheUrl() {
        try (Relay second = Relay.to(jdbcUrl())) {
            io.r2dbc.spi.Connection dropped;
            try (Relay first = Relay.to(jdbcUrl())) {
                String url = r2dbcUrl()
                        .replace("r2dbc:mariadb:", "r2dbc:mariadb:sequential:")
                        .replace(":" + relay().port(), ":" + first.port() + ",127.0.0.1:" + second.port());
                dropped = Mono.from(ConnectionFactories.get(url).create()).block(Caller.PATIENCE);
                assertThat(second.acceptedConnections()).isZero();
            }
            second.fallSilentOn("KILL");

            MariaDbKill.statementOf(dropped).block(Caller.PATIENCE);

            assertThat(second.acceptedConnections()).isOne();
            assertThat(second.isSilent()).isFalse();
        }
    }

    @Test
    void surveyFindsNoShortfall() {
        assertThat(StoreApplication.surveyed(context, ClientKind.R2DBC))
                .singleElement()
                .satisfies(client -> assertThat(client.shortfall()).isNull());
    }
}
