package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.VirtualTime;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;

/** An order is expired by whichever instance is running when its time comes. */
@Tag("slow")
class OrdersOutliveTheirInstanceTest {

    private static final String POSTGRES = "TIMERWHEEL_TEST_POSTGRES_URL";

    @Test
    void anOrderInTheH2FileExpiresAfterARestart(@TempDir Path directory) throws Exception {
        String file = "--sample.data-directory=" + directory;
        long order;
        try (ConfigurableApplicationContext before = start(file)) {
            order = new Visitor(before.getEnvironment()).placeOrder();
        }

        try (ConfigurableApplicationContext after = start(file)) {
            expires(order, after);
        }
    }

    @Test
    @EnabledIfEnvironmentVariable(named = POSTGRES, matches = ".+")
    void onPostgresALockedRowIsGivenUpAtTheLimitAndTheOtherInstanceExpiresTheOrder() throws Exception {
        // Other tests have tables of the same names on that server.
        try (Connection connection = DriverManager.getConnection(System.getenv(POSTGRES));
                Statement statement = connection.createStatement()) {
            statement.execute("drop schema if exists sample cascade; create schema sample");
        }
        String[] postgres = {
            "--spring.profiles.active=postgres",
            "--sample.postgres-url=" + System.getenv(POSTGRES) + "&currentSchema=sample"
        };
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
