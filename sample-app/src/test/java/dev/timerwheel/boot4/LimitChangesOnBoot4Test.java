package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;

/** Boot 4 has its own way to tell an optional parameter, and its own Jackson to read a body with. */
@SpringBootTest(
        classes = LimitChangesOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "management.endpoint.timerwheel.access=unrestricted",
            "timer-wheel.timeouts.report-only=Orders.place"
        })
@DirtiesContext
@Tag("slow")
class LimitChangesOnBoot4Test {

    @LocalServerPort
    private int port;

    @Autowired
    private Orders orders;

    @Autowired
    private VirtualTime time;

    @Test
    void limitIsTriedEnforcedExplainedAndUndone() {
        Runnable slow = () -> time.advance(Duration.ofSeconds(1));
        assertThat(orders.place(slow)).isEqualTo("placed");
        assertThat(send(HttpMethod.GET, "Orders.place", ""))
                .startsWith("200")
                .contains("\"exceeded\":1", "\"maxMillis\":1000");

        assertThat(send(HttpMethod.POST, "Orders.place", "{\"limit\": 900, \"reportOnly\": false, \"ttl\": \"30m\"}"))
                .startsWith("200")
                .contains("\"limitMillis\":900,\"origin\":\"endpoint\",\"overrideEndsAt\":");

        assertThat(orders.place(slow)).isEqualTo("later");
        assertThat(send(HttpMethod.GET, "-?named=Orders.place", ""))
                .contains("\"timeouts\":1", "\"stoppedAt\":[\"dev.timerwheel.boot4.LimitChangesOnBoot4Test");
        assertThat(send(HttpMethod.POST, "Orders.place", "{\"limit\": \"soon\"}"))
                .startsWith("400 {\"message\":\"The limit 'soon' is not a duration.");
        assertThat(send(HttpMethod.POST, "Orders.place", "{\"limit\": \"2s\", \"tll\": \"30m\"}"))
                .startsWith("400 {\"message\":\"There is no field 'tll'.");
        assertThat(send(HttpMethod.DELETE, "Orders.place", ""))
                .contains("\"limitMillis\":750,\"origin\":\"annotation\"");
    }

    private String send(HttpMethod method, String path, String body) {
        return RestClient.create()
                .method(method)
                .uri("http://127.0.0.1:" + port + "/actuator/timerwheel/" + path)
                .contentType(MediaType.APPLICATION_JSON)
                .body(body)
                .exchange(
                        (request, response) -> response.getStatusCode().value() + " " + response.bodyTo(String.class));
    }

    static class Orders {

        @WheelTimeout(value = "750ms", fallback = "later")
        public String place(Runnable work) {
            work.run();
            return "placed";
        }

        String later(Runnable work) {
            return "later";
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import({Orders.class, VirtualTime.class})
    static class Application {}
}
