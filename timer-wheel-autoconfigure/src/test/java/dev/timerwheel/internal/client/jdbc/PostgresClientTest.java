package dev.timerwheel.internal.client.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.support.Relay;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.StringWriter;
import java.sql.Blob;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.sql.Statement;
import java.sql.Types;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.postgresql.PGConnection;
import org.postgresql.PGResultSetMetaData;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;
import org.postgresql.jdbc.PgArray;
import org.postgresql.jdbc.PgBlob;
import org.postgresql.jdbc.PgResultSetMetaData;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class PostgresClientTest extends DatabaseContract {

    @Override
    String url() {
        return System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
    }

    @Override
    String sleep(String seconds) {
        return "cast(pg_sleep(" + seconds + ") as text)";
    }

    @Override
    String nextHang() {
        return "nextval('hangs')";
    }

    @Override
    String runningQuery() {
        return "select count(*) from pg_stat_activity"
                + " where state = 'active' and query ilike ? and pid <> pg_backend_pid()";
    }

    @Override
    String sessionIdQuery() {
        return "select pg_backend_pid()";
    }

    @BeforeAll
    void createFunction() {
        admin.execute("create or replace function slow_cursor() returns refcursor language plpgsql as $$"
                + " declare rows refcursor; begin open rows for select pg_sleep(60); return rows; end $$");
    }

    @Override
    Map<String, Prepared> callsOfThisDriver() {
        return Map.of(
                "getTransactionIsolation", connection -> connection::getTransactionIsolation,
                "Blob.length", connection -> blob(connection)::length,
                "reading a blob",
                        connection -> {
                            InputStream in = blob(connection).getBinaryStream();
                            return in::read;
                        },
                "writing a blob",
                        connection -> {
                            OutputStream out = blob(connection).setBinaryStream(1);
                            return () -> out.write(new byte[2 << 20]);
                        },
                "setBlob",
                        connection -> {
                            PreparedStatement statement = connection.prepareStatement("select ?");
                            return () -> statement.setBlob(1, new ByteArrayInputStream(new byte[1]));
                        },
                "getParameterMetaData", connection -> connection.prepareStatement("select ?")::getParameterMetaData,
                "a column's metadata",
                        connection -> {
                            ResultSetMetaData columns =
                                    firstRow(connection, "select id from stock").getMetaData();
                            return () -> ((PGResultSetMetaData) columns).getBaseTableName(1);
                        });
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void readOfARefcursorIsCancelled(Caller caller) throws SQLException {
        try (Connection connection = patient.getConnection()) {
            connection.setAutoCommit(false);
            ResultSet row = firstRow(connection, "select slow_cursor()");
            expireWhen(caller, () -> running("fetch all%") > 0, () -> row.getObject(1));
            connection.rollback();

            CallableStatement call = connection.prepareCall("{? = call slow_cursor()}");
            call.registerOutParameter(1, Types.REF_CURSOR);
            expireWhen(caller, () -> running("fetch all%") > 0, call::execute);
            connection.rollback();
            execute(connection, "select 1");
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void fetchOfALaterBatchIsCancelledAndKeepsTheConnection(Caller caller) throws SQLException {
        try (Connection connection = patient.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(10);
            // Opened outside the limit, as a stream that is handed to a timed method is.
            ResultSet rows = statement.executeQuery("select pg_sleep(n / 25 * 60) from generate_series(1, 30) n");
            expireWhen(caller, () -> running("%n / 25%") > 0 && sleepers() > 0, () -> {
                while (rows.next()) {
                    assertThat(rows.getRow()).isLessThanOrEqualTo(20);
                }
            });
            connection.rollback();
            execute(connection, "select 1");
        }
    }

    @Test
    void largeObjectsAndArraysGoInAndOutUnderALimit() throws Exception {
        try (Connection connection = patient.getConnection()) {
            connection.setAutoCommit(false);
            timers().run(HANG, () -> {
                PreparedStatement echo = connection.prepareStatement("select cast(? as oid), cast(? as int[])");
                echo.setBlob(1, blob(connection));
                echo.setArray(2, firstRow(connection, "select array[4, 5]").getArray(1));
                ResultSet row = echo.executeQuery();
                row.next();
                try (InputStream in = row.getBlob(1).getBinaryStream()) {
                    assertThat(in.readAllBytes()).asString().isEqualTo("abc");
                }
                assertThat(row.getArray(2).getArray()).isEqualTo(new Integer[] {4, 5});
            });
            connection.rollback();
        }
    }

    @Test
    void copyOfALargeObjectStaysBoundedAfterTheDriverHasReadIt() throws SQLException {
        try (Connection connection = watched(new DriverManagerDataSource(relay().inPlaceOf(url())), LIMIT)
                .getConnection()) {
            connection.setAutoCommit(false);
            Relay.Sender sender = sender(new JdbcTemplate(new SingleConnectionDataSource(connection, true)));
            expireWhen(bothWays().get(0), relay()::isSilent, () -> {
                InputStream watched = blob(connection).getBinaryStream();
                InputStream thenSilence = new FilterInputStream(watched) {
                    @Override
                    public int read(byte[] buffer, int offset, int length) throws IOException {
                        int read = in.read(buffer, offset, length);
                        if (read < 0) {
                            sender.fallSilentOnItsNext();
                        }
                        return read;
                    }
                };
                connection.prepareStatement("select ?").setBlob(1, thenSilence);
            });
        }
    }

    @Test
    void valuesKeepTheDriversClassesAndHeedTheDeadline() throws Exception {
        try (Connection connection = patient.getConnection()) {
            connection.setAutoCommit(false);
            PgBlob blob = timers().call(HANG, () -> {
                ResultSet row = firstRow(connection, "select array[4, 5], id from stock");
                assertThat(((PgArray) row.getArray(1)).getArray()).isEqualTo(new Integer[] {4, 5});
                assertThat(((PgArray) row.getObject(1)).toString()).isEqualTo("{4,5}");
                assertThat(((PgResultSetMetaData) row.getMetaData()).getBaseTableName(2))
                        .isEqualTo("stock");
                return (PgBlob) blob(connection);
            });
            InputStream stream = timers().call(HANG, blob::getBinaryStream);
            Caller caller = bothWays().get(0);
            assertThat(expireWhen(caller, () -> true, () -> {
                        spinUntilExpired();
                        blob.getBytes(1, 1);
                    }))
                    .hasCauseInstanceOf(SQLTimeoutException.class);
            assertThat(expireWhen(caller, () -> true, () -> {
                        spinUntilExpired();
                        stream.read();
                    }))
                    .hasCauseInstanceOf(IOException.class);
            connection.rollback();
        }
        try (Connection unpooled =
                watched(new DriverManagerDataSource(url()), HANG).getConnection()) {
            assertThat(((PGConnection) unpooled).getBackendPID()).isPositive();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void copyThroughTheDriversOwnConnectionIsStopped(Caller caller) throws SQLException {
        try (Connection connection = patient.getConnection()) {
            expireWhen(
                    caller,
                    () -> sleepers() > 0,
                    () -> new CopyManager(connection.unwrap(BaseConnection.class))
                            .copyOut("copy (select pg_sleep(60)) to stdout", new StringWriter()));
        }
        eventually().until(() -> sleepers() == 0);
        assertThat(new JdbcTemplate(patient).queryForObject("select 1", int.class))
                .isOne();
    }

    @Test
    void copyThatMeetsSilenceEndsAfterTheGrace() throws SQLException {
        try (Connection connection = watched(new DriverManagerDataSource(relay().inPlaceOf(url())), LIMIT)
                .getConnection()) {
            relay().fallSilentOn("copy stock");
            expireWhen(
                    bothWays().get(0),
                    relay()::isSilent,
                    () -> connection
                            .unwrap(PGConnection.class)
                            .getCopyAPI()
                            .copyOut("copy stock to stdout", new StringWriter()));
        }
    }

    @Test
    void writeThatNoStandbyHasConfirmedIsNoSuccess() throws SQLException {
        // Other sessions do not wait for the standby.
        admin.execute("alter system set synchronous_commit = local");
        admin.execute("alter system set synchronous_standby_names = 'absent'");
        admin.execute("select pg_reload_conf()");
        try (Connection connection =
                watched(new DriverManagerDataSource(url()), HANG).getConnection()) {
            eventually()
                    .until(() -> admin.queryForObject("show synchronous_standby_names", String.class)
                            .equals("absent"));
            admin.execute("checkpoint");
            execute(connection, "set synchronous_commit = on");
            WheelTimeoutException timeout = expireWhen(
                    bothWays().get(0),
                    () -> admin.queryForObject(
                                    "select count(*) from pg_stat_activity where wait_event = 'SyncRep'", int.class)
                            > 0,
                    () -> execute(connection, "update stock set amount = 9"));

            assertThat(timeout).hasCauseInstanceOf(SQLTimeoutException.class);
            assertThat(timeout.mayHaveTakenEffect()).isTrue();
        } finally {
            admin.execute("alter system reset synchronous_standby_names");
            admin.execute("alter system reset synchronous_commit");
            admin.execute("select pg_reload_conf()");
        }
    }

    private int sleepers() {
        return admin.queryForObject("select count(*) from pg_stat_activity where wait_event = 'PgSleep'", int.class);
    }

    private static Blob blob(Connection connection) throws SQLException {
        return firstRow(connection, "select lo_from_bytea(0, 'abc')").getBlob(1);
    }

    private static ResultSet firstRow(Connection connection, String query) throws SQLException {
        ResultSet rows = connection.createStatement().executeQuery(query);
        assertThat(rows.next()).isTrue();
        return rows;
    }
}
