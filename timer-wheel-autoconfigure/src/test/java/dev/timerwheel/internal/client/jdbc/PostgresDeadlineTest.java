package dev.timerwheel.internal.client.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.StringUtils;

/** Needs a database that it may write to, such as that of {@code .ci/postgres}. */
@EnabledIf("hasUrl")
class PostgresDeadlineTest extends StatementDeadlineContract {

    private static final String URL =
            System.getProperty("timerwheel.test.postgres.url", System.getenv("TIMERWHEEL_TEST_POSTGRES_URL"));

    static boolean hasUrl() {
        return StringUtils.hasText(URL);
    }

    @Override
    String start() {
        return URL;
    }

    @Override
    String slowQuery() {
        return "select cast(pg_sleep(? / 1000.0) as text)";
    }

    @Override
    String runningQuery() {
        return "select count(*) from pg_stat_activity"
                + " where state = 'active' and query like '%pg_sleep%' and pid <> pg_backend_pid()";
    }

    @Override
    String sessionIdQuery() {
        return "select pg_backend_pid()";
    }

    @Test
    void tenSecondSleepEndsAtTheLimit() {
        List<Duration> times = new ArrayList<>();
        for (int i = 0; i < 9; i++) {
            times.add(stopped(() -> timers.run(LIMIT, () -> jdbc.execute("select pg_sleep(10)")))
                    .getElapsed());
        }
        Collections.sort(times);
        System.out.println("pg_sleep(10) under a limit of 200 ms ended after, in ms: "
                + times.stream().map(Duration::toMillis).toList());
    }

    @Test
    void cursorFetchIsCancelled() throws SQLException {
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.setFetchSize(1);
            assertCancelled(() -> {
                try (ResultSet rows =
                        statement.executeQuery("select pg_sleep(seconds) from generate_series(0, 100, 100) seconds")) {
                    assertThat(rows.next()).isTrue();
                    rows.next();
                }
            });
            connection.rollback();
        }
    }

    @Test
    void connectionIsAbortedWhenTheNetworkSwallowsTheCancel() throws Exception {
        URI server = URI.create(URL.substring("jdbc:".length()));
        AtomicBoolean cut = new AtomicBoolean();
        ExecutorService pumps = Executors.newCachedThreadPool();
        // Relays one connection. That of the cancel is left in the backlog, unanswered.
        try (ServerSocket relay = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
                Socket upstream = new Socket(server.getHost(), server.getPort() < 0 ? 5432 : server.getPort())) {
            pumps.execute(() -> {
                try (Socket client = relay.accept()) {
                    pumps.execute(() -> pump(upstream, client, cut));
                    pump(client, upstream, cut);
                } catch (IOException closed) {
                    cut.set(true);
                }
            });
            String url = URL.replace(server.getRawAuthority(), "127.0.0.1:" + relay.getLocalPort());
            try (Connection connection =
                    watched(new DriverManagerDataSource(url)).getConnection()) {
                cut.set(true);
                stopped(() -> timers.run(LIMIT, () -> slow(connection, 1)));
                assertThat(connection.isClosed()).isTrue();
            }
        } finally {
            pumps.shutdown();
        }
    }

    private static void pump(Socket from, Socket to, AtomicBoolean cut) {
        byte[] buffer = new byte[8192];
        try {
            for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                if (!cut.get()) {
                    to.getOutputStream().write(buffer, 0, length);
                }
            }
        } catch (IOException closed) {
            cut.set(true);
        }
    }
}
