package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.VirtualTime;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** An order is expired by whichever instance is running when its time comes. */
@Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
class OrdersOutliveTheirInstanceTest {

    @Test
    @Timeout(value = 6, unit = TimeUnit.MINUTES)
    void allThatWasAcknowledgedInTheH2FileSurvivesAKillAndTheStartsAfterIt(@TempDir Path directory) throws Exception {
        ArrayNode acknowledged = JsonNodeFactory.instance.arrayNode(); // newest first, as the list is
        try (SampleProcess killed = new SampleProcess(directory)) {
            Visitor visitor = killed.visitor();
            acknowledged.add(visitor.json("POST", "/orders?symbol=ACME"));
            for (int orders = 0; orders < 8; orders++) {
                acknowledged.insert(0, visitor.json("POST", "/orders/" + visitor.placeOrder() + "/confirm"));
            }
            // At once, since H2 would soon write a commit that it had only acknowledged.
            killed.kill();
        }
        assertThat(acknowledged.findValuesAsString("status")).hasSize(9).containsOnlyOnce("HELD");
        long held = acknowledged.get(8).get("id").longValue();

        try (SampleProcess stopped = new SampleProcess(directory)) {
            assertThat(stopped.visitor().json("GET", "/orders")).isEqualTo(acknowledged);
        }

        try (ConfigurableApplicationContext last = start("--sample.data-directory=" + directory)) {
            assertThat(new Visitor(last.getEnvironment()).json("GET", "/orders"))
                    .isEqualTo(acknowledged);
            expires(held, last);
        }
    }

    @Test
    @EnabledIfEnvironmentVariable(named = Postgres.URL, matches = ".+")
    void onPostgresALockedRowIsGivenUpAtTheLimitAndTheOtherInstanceExpiresTheOrder(CapturedOutput log)
            throws Exception {
        String[] postgres = Postgres.arguments(Postgres.emptySchema("sample"));
        try (ConfigurableApplicationContext survivor = start(postgres)) {
            long order;
            try (ConfigurableApplicationContext leaving = start(postgres)) {
                Visitor visitor = new Visitor(leaving.getEnvironment());
                order = visitor.placeOrder();
                visitor.send("PUT", "/demo/trouble/lock/" + order);

                FutureTask<HttpResponse<String>> confirmation =
                        new FutureTask<>(() -> visitor.send("POST", "/orders/" + order + "/confirm"));
                new Thread(confirmation).start();
                JdbcClient database = survivor.getBean(JdbcClient.class);
                await().atMost(Visitor.PATIENCE).until(() -> waitsForOrders(database) == 1);
                leaving.getBean(VirtualTime.class).advance(Duration.ofSeconds(1));

                assertThat(confirmation.get().statusCode()).isEqualTo(503);
                assertThat(waitsForOrders(database)).isZero();
                assertThat(visitor.json("GET", "/demo/trouble")
                                .get("lockedOrder")
                                .longValue())
                        .isEqualTo(order);
            }

            expires(order, survivor);
        }
        assertThat(log).contains("Tomcat started").doesNotContain(Postgres.password());
    }

    private static int waitsForOrders(JdbcClient database) {
        return database.sql(
                        "select count(*) from pg_stat_activity where wait_event_type = 'Lock' and query like '%from orders%'")
                .query(Integer.class)
                .single();
    }

    private static void expires(long order, ConfigurableApplicationContext instance) throws Exception {
        Visitor visitor = new Visitor(instance.getEnvironment());
        assertThat(visitor.statusOf(order)).isEqualTo("HELD");

        instance.getBean(VirtualTime.class).advance(Duration.ofMinutes(5));

        assertThat(visitor.statusOf(order)).isEqualTo("EXPIRED");
    }

    private static ConfigurableApplicationContext start(String... arguments) {
        return new SpringApplicationBuilder(SampleApplication.class, OnVirtualTime.class)
                .properties("server.port=0", "server.shutdown=immediate")
                .run(arguments);
    }
}
