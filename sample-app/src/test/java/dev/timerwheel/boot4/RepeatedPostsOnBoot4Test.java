package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.ProblemDetail;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The caller is Boot's {@code RestClient} on Apache's client, which repeats a 503 once, a POST too. */
@SpringBootTest(
        classes = RepeatedPostsOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "server.address=127.0.0.1",
            "spring.datasource.url=jdbc:h2:mem:charges",
            "spring.http.clients.imperative.factory=http-components",
            "timer-wheel.web.routes.pay.paths=/routed/**",
            "timer-wheel.web.routes.pay.limit=2s"
        })
@DirtiesContext
@Tag("slow")
class RepeatedPostsOnBoot4Test {

    private static final AtomicInteger ATTEMPTS = new AtomicInteger();

    @LocalServerPort
    private int port;

    @Autowired
    private JdbcTemplate jdbc;

    @Autowired
    private RestClient.Builder clients;

    @BeforeEach
    void emptyTheTable() {
        jdbc.execute("create table if not exists charges(cents int)");
        jdbc.execute("delete from charges");
        ATTEMPTS.set(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/routed/commit", "/unrouted/commit", "/unrouted/auto-commit"})
    void tenRequestsThatCommitAndThenTimeOutChargeTenTimes(String path) {
        RestClient client = clients.build();
        List<CompletableFuture<ProblemDetail>> answers = IntStream.range(0, 10)
                .mapToObj(
                        i -> CompletableFuture.supplyAsync(() -> post(client, path), task -> new Thread(task).start()))
                .toList();

        assertThat(answers.stream().map(CompletableFuture::join)).allSatisfy(answer -> {
            assertThat(answer.getStatus()).isEqualTo(500);
            assertThat(answer.getDetail()).contains("may have taken effect");
        });
        assertThat(charges()).isEqualTo(10);
    }

    @Test
    void requestThatWasRolledBackIsRepeatedAndChargesNothing() {
        assertThat(post(clients.build(), "/unrouted/rollback").getStatus()).isEqualTo(503);
        assertThat(ATTEMPTS).hasValue(2);
        assertThat(charges()).isZero();
    }

    private ProblemDetail post(RestClient client, String path) {
        return client.post()
                .uri("http://127.0.0.1:" + port + path)
                .exchange((request, response) -> response.bodyTo(ProblemDetail.class));
    }

    private int charges() {
        return jdbc.queryForObject("select count(*) from charges", Integer.class);
    }

    @RestController
    record Payments(JdbcTemplate jdbc, TransactionTemplate transactions, TimerTemplate timers) {

        @PostMapping("/routed/commit")
        void commitThenOverrunTheRoute() throws InterruptedException {
            transactions.executeWithoutResult(status -> charge());
            Thread.sleep(60_000);
        }

        @PostMapping("/unrouted/commit")
        void commitBeforeATimedCall() {
            transactions.executeWithoutResult(status -> charge());
            timers.run(Duration.ofMillis(100), Payments::awaitDeadline);
        }

        @PostMapping("/unrouted/auto-commit")
        void insertBeforeATimedCall() {
            charge();
            timers.run(Duration.ofMillis(100), Payments::awaitDeadline);
        }

        @PostMapping("/unrouted/rollback")
        void timeOutInTheTransaction() {
            transactions.executeWithoutResult(status -> {
                charge();
                timers.run(Duration.ofMillis(100), Payments::awaitDeadline);
            });
        }

        private void charge() {
            ATTEMPTS.incrementAndGet();
            jdbc.update("insert into charges values (100)");
        }

        private static void awaitDeadline() {
            CompletableFuture<Void> expired = new CompletableFuture<>();
            Deadline.current().orElseThrow().onExpiry(() -> expired.complete(null));
            expired.join();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import(Payments.class)
    static class Application {}
}
