package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchIOException;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.TimedScope;
import dev.timerwheel.TimerTemplate;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.slf4j.MDC;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.client.RestClient;

/** The limit is an hour, so whatever ends was stopped by the scope. Where the JDK has virtual threads, they are on. */
@SpringBootTest(
        classes = ScopeOnBoot4Test.Application.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"spring.datasource.url=jdbc:h2:mem:scope", "spring.threads.virtual.enabled=true"})
@DirtiesContext
class ScopeOnBoot4Test {

    private static final Duration LIMIT = Duration.ofHours(1);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final String ENDLESS = "select sum(mod(x, 7)) from system_range(1, 1000000000000)";

    @Autowired
    private TimerTemplate timers;

    @Autowired
    private JdbcTemplate jdbc;

    @Autowired
    private HikariDataSource pool;

    @Autowired
    private TransactionTemplate transactions;

    @Autowired
    private RestClient.Builder clients;

    @Test
    void oneFailureStopsTheOtherQueryAndRequestAndRollsBack() throws Exception {
        jdbc.execute("create table holds(id int)");
        CompletableFuture<Socket> request = new CompletableFuture<>();
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            RestClient prices =
                    clients.baseUrl("http://127.0.0.1:" + silent.getLocalPort()).build();

            assertThatThrownBy(() -> {
                        try (TimedScope scope = timers.scope(LIMIT)) {
                            scope.fork(() -> prices.get().retrieve().body(String.class));
                            scope.fork(() -> transactions.execute(status -> {
                                jdbc.update("insert into holds values (1)");
                                return jdbc.queryForObject(ENDLESS, Long.class);
                            }));
                            scope.fork(() -> {
                                request.complete(silent.accept());
                                await().atMost(PATIENCE).until(() -> runningQueries() == 1);
                                throw new IllegalStateException("out of stock");
                            });
                            scope.join();
                        }
                    })
                    .hasMessage("out of stock");
        }

        try (Socket peer = request.get()) {
            peer.setSoTimeout((int) PATIENCE.toMillis());
            assertThat(catchIOException(peer.getInputStream()::readAllBytes) instanceof SocketTimeoutException)
                    .as("the connection stays open")
                    .isFalse();
        }
        await().atMost(PATIENCE).until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
        assertThat(runningQueries()).isZero();
        assertThat(jdbc.queryForObject("select count(*) from holds", Integer.class))
                .isZero();
    }

    @Test
    void forkHasTheCallersContextButNotItsTransaction() {
        MDC.put("user", "buyer");
        try {
            List<Object> seen = transactions.execute(status -> {
                try (TimedScope scope = timers.scope(LIMIT)) {
                    Supplier<List<Object>> fork = scope.fork(() -> List.of(
                            MDC.get("user"),
                            TransactionSynchronizationManager.isActualTransactionActive(),
                            Thread.currentThread().toString().startsWith("VirtualThread")));
                    scope.join();
                    return fork.get();
                }
            });

            assertThat(seen).containsExactly("buyer", false, Runtime.version().feature() >= 21);
        } finally {
            MDC.remove("user");
        }
    }

    private int runningQueries() {
        return jdbc.queryForObject(
                "select count(*) from information_schema.sessions where executing_statement = ?",
                Integer.class,
                ENDLESS);
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    static class Application {}
}
