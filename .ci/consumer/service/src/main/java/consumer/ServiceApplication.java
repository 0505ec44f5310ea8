package consumer;

import static org.springframework.util.Assert.state;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The client switch, a route limit and a durable timer. It exits with a failure if something is wrong. */
@SpringBootApplication
public class ServiceApplication {

    private static final CompletableFuture<String> FIRED = new CompletableFuture<>();

    public static void main(String[] args) throws Exception {
        state(SpringBootVersion.getVersion().equals(System.getProperty("expected.boot")), "Wrong version of Boot");
        try (ConfigurableApplicationContext context = SpringApplication.run(
                ServiceApplication.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--timer-wheel.web.routes.reports.paths=/reports/**",
                "--timer-wheel.web.routes.reports.limit=1s",
                "--management.endpoints.web.exposure.include=timerwheel,timerwheelui")) {
            String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            RestClient client = context.getBean(RestClient.class);

            // The query heeds no interrupt, and would run for hours.
            int status = client.get().uri(base + "/reports/all").exchange((request, response) -> response.getStatusCode().value());
            state(status == 503, "The route answered " + status);

            long budget = context.getBean(TimerTemplate.class)
                    .call(Duration.ofMinutes(1), () -> client.get().uri(base + "/budget").retrieve().body(Long.class));
            state(budget > 0 && budget <= 60_000, "The client sent a budget of " + budget);

            context.getBean(DurableTimers.class).schedule("hold", "seat 7", Duration.ofMillis(100));
            state(FIRED.get(30, TimeUnit.SECONDS).equals("seat 7"), "The durable timer had another key");

            String report = client.get().uri(base + "/actuator/timerwheel").retrieve().body(String.class);
            for (String part : new String[] {"\"kind\":\"jdbc\"", "\"name\":\"reports\"", "\"name\":\"hold\""}) {
                state(report.contains(part), "The endpoint lacks " + part + ": " + report);
            }
            state(client.get().uri(base + "/actuator/timerwheelui").retrieve().body(String.class).contains("<html"), "No console");
        }
    }

    @Bean
    RestClient client() {
        return RestClient.create();
    }

    @RestController
    static class Requests {

        private final JdbcTemplate jdbc;

        Requests(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @GetMapping("/reports/all")
        public Long report() {
            return jdbc.queryForObject("select count(*) from system_range(1, 1000000000000) where mod(x, 7) = 0", Long.class);
        }

        @GetMapping("/budget")
        public long budget(@RequestHeader("X-Request-Timeout-Ms") long millis) {
            return millis;
        }

        @DurableTimer("hold")
        public void release(String key) {
            FIRED.complete(key);
        }
    }
}
