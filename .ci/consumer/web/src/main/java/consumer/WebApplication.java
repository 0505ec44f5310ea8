package consumer;

import static org.springframework.util.Assert.state;

import dev.timerwheel.Deadline;
import dev.timerwheel.WheelTimeout;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The starter with MVC and Actuator. It calls itself over HTTP, and exits with a failure if something is wrong. */
@SpringBootApplication
public class WebApplication {

    private static final HttpClient CLIENT = HttpClient.newHttpClient();

    public static void main(String[] args) throws Exception {
        state(SpringBootVersion.getVersion().equals(System.getProperty("expected.boot")), "Wrong version of Boot");
        try (ConfigurableApplicationContext context = SpringApplication.run(
                WebApplication.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--timer-wheel.web.accept-header=true",
                "--management.endpoints.web.exposure.include=timerwheel,health,metrics",
                "--management.endpoint.health.show-components=always")) {
            String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            expect(base + "/deadline", 200, "true");
            expect(base + "/slow", 503);
            expect(base + "/actuator/timerwheel", 200, "\"running\":true", "\"name\":\"slow\"", "\"timeouts\":1");
            expect(base + "/actuator/health/timerWheel", 200, "\"status\":\"UP\"");
            expect(
                    base + "/actuator/metrics/timerwheel.calls?tag=name:slow&tag=outcome:timeout",
                    200,
                    "{\"statistic\":\"COUNT\",\"value\":1.0}");
        }
    }

    private static void expect(String url, int status, String... parts) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url))
                .header("X-Request-Timeout-Ms", "60000")
                .timeout(Duration.ofSeconds(30))
                .build();
        HttpResponse<String> response = CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
        String answer = url + " answered " + response.statusCode() + " " + response.body();
        state(response.statusCode() == status, answer);
        for (String part : parts) {
            state(response.body().contains(part), answer + ", without " + part);
        }
    }

    @RestController
    static class Requests {

        @GetMapping("/slow")
        @WheelTimeout(value = "200ms", name = "slow")
        public String slow() throws InterruptedException {
            Thread.sleep(60_000);
            return "The work was not stopped";
        }

        @GetMapping("/deadline")
        public boolean hasDeadline() {
            return Deadline.current().isPresent();
        }
    }
}
