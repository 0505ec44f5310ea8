package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.client.Caller;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** What the two drivers for MariaDB and MySQL have in common. */
abstract class MySqlProtocolContract extends DatabaseContract {

    static final String SERVER = "TIMERWHEEL_TEST_MARIADB_URL";

    /** Its first rows fill the server's buffer and so are sent. The last takes a minute. */
    private static final String SLOW_STREAM =
            "select repeat('x', 20000), sleep(if(seq = 20, 60, 0)) as streaming from seq_1_to_20";

    abstract int streamingFetchSize();

    @Override
    String sleep(String seconds) {
        return "sleep(" + seconds + ")";
    }

    @Override
    String nextHang() {
        return "nextval(hangs)";
    }

    @Override
    String runningQuery() {
        return "select count(*) from information_schema.processlist where info like ? and id <> connection_id()";
    }

    @Override
    String sessionIdQuery() {
        return "select connection_id()";
    }

    @Override
    Map<String, Prepared> callsOfThisDriver() {
        return Map.of(
                "setAutoCommit", connection -> () -> connection.setAutoCommit(true),
                "setTransactionIsolation",
                        connection -> () -> connection.setTransactionIsolation(Connection.TRANSACTION_SERIALIZABLE),
                "setCatalog", connection -> () -> connection.setCatalog("mysql"),
                "getWarnings",
                        connection -> {
                            Statement statement = connection.createStatement();
                            statement.execute("select 1 / 0");
                            return statement::getWarnings;
                        });
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void closeOfAStreamingResultIsCancelledAndKeepsTheConnection(Caller caller) throws SQLException {
        try (Connection connection = patient.getConnection()) {
            ResultSet rows = stream(connection);
            expireWhen(caller, () -> true, rows::close);
            eventually().until(() -> running("%as streaming%") == 0);
            execute(connection, "select 1");
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void readOfAStreamingResultIsStopped(Caller caller) throws SQLException {
        try (Connection connection = patient.getConnection()) {
            AtomicBoolean reading = new AtomicBoolean();
            expireWhen(caller, reading::get, () -> {
                try (ResultSet rows = stream(connection)) {
                    while (rows.next()) {
                        reading.set(true);
                    }
                }
            });
        }
        eventually().until(() -> running("%as streaming%") == 0);
        try (Connection next = patient.getConnection()) {
            execute(next, "select 1");
        }
    }

    @Test
    void statementEndsAfterTheGraceWhenTheServerHasNoConnectionForTheCancel() throws SQLException {
        admin.execute("create or replace user lonely@'127.0.0.1' identified by 'lonely' with max_user_connections 1");
        admin.execute("grant all on timerwheel.* to lonely@'127.0.0.1'");
        String url = url().replaceFirst("user=[^&]*&password=[^&]*", "user=lonely&password=lonely");
        try (Connection connection =
                watched(new DriverManagerDataSource(url), ofMillis(300)).getConnection()) {
            expireWhen(bothWays().get(0), () -> hangingCallsRunning() > 0, () -> execute(connection, hangingQuery()));
            eventually().untilAsserted(() -> assertThat(connection.isClosed()).isTrue());
        } finally {
            admin.execute("kill user lonely");
            admin.execute("drop user lonely@'127.0.0.1'");
        }
    }

    @Test
    void debitOfACancelledProcedureIsCommittedByNobody() throws SQLException {
        admin.execute("create or replace procedure transfer() begin start transaction;"
                + " update stock set amount = amount - 1 where id = 1;"
                + " update stock set amount = amount + 1 where id = 2; commit; end");
        try (Connection holder = DriverManager.getConnection(url())) {
            holder.setAutoCommit(false);
            execute(holder, "select * from stock where id = 2 for update");
            try (Connection connection = patient.getConnection()) {
                expireWhen(
                        bothWays().get(0),
                        () -> running("update stock%id = 2") > 0,
                        () -> connection.prepareCall("{call transfer()}").execute());
                execute(connection, "commit");
            }
        }
        new JdbcTemplate(patient).execute("commit");
        assertThat(admin.queryForList("select amount from stock for update", int.class))
                .containsExactly(10, 10);
    }

    @Test
    void noKillIsSentToAnotherServer() throws SQLException {
        long serverId = admin.queryForObject("select @@global.server_id", long.class);
        try (Connection connection =
                watched(new DriverManagerDataSource(url()), ofMillis(1500)).getConnection()) {
            execute(connection, "select 1");
            // A session keeps the id that it began with, so every later one seems to be on another server.
            admin.execute("set global server_id = " + (serverId + 1));
            long kills = kills();
            expireWhen(bothWays().get(0), () -> hangingCallsRunning() > 0, () -> execute(connection, hangingQuery()));
            assertThat(kills()).isEqualTo(kills);
        } finally {
            admin.execute("set global server_id = " + serverId);
            admin.queryForList(
                            "select id from information_schema.processlist where info like 'select sleep%hangs%'",
                            long.class)
                    .forEach(id -> admin.execute("kill " + id));
        }
    }

    private long kills() {
        return admin.queryForObject("show global status like 'Com_kill'", (row, number) -> row.getLong(2));
    }

    private ResultSet stream(Connection connection) throws SQLException {
        Statement statement = connection.createStatement();
        statement.setFetchSize(streamingFetchSize());
        ResultSet rows = statement.executeQuery(SLOW_STREAM);
        assertThat(rows.next()).isTrue();
        return rows;
    }
}
