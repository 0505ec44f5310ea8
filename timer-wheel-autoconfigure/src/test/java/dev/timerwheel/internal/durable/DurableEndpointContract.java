package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;

/** The endpoint {@code durabletimers} over HTTP. The sample links to this file, so it must compile on both Boot lines. */
@ExtendWith(OutputCaptureExtension.class)
public abstract class DurableEndpointContract {

    private static final String ACCESS = "--management.endpoint.durabletimers.access=";
    private static final String KEY = "a/b <i>&é\n";
    private static final String KEY_IN_QUERY = "?key=" + URLEncoder.encode(KEY, StandardCharsets.UTF_8);

    private final HttpClient client = HttpClient.newHttpClient();

    private ConfigurableApplicationContext app;

    @AfterEach
    void stop() {
        app.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void anOperatorFindsRunsAndCancelsAFailingTimer(String stack, CapturedOutput log) throws Exception {
        start(stack, ACCESS + "unrestricted");
        DurableTimers timers = app.getBean(DurableTimers.class);
        VirtualTime time = app.getBean(VirtualTime.class);
        timers.schedule("orders/expiry", KEY, Duration.ZERO);
        timers.schedule("orders/expiry", "123", ofHours(1));
        time.advance(Duration.ZERO);

        String path = "durabletimers/orders/expiry";
        assertThat(send("GET", path, ""))
                .startsWith(
                        "200 {\"timers\":[{\"key\":\"a/b <i>&é\\n\",\"state\":\"failing\",\"dueAt\":\"2000-01-01T00:00:01.000Z\","
                                + "\"failures\":1,\"lastError\":\"java.io.IOException: on purpose\",\"lastFailedAt\":\"2000-01-01T00:00:00.000Z\"},"
                                + "{\"key\":\"123\",\"state\":\"pending\"");
        assertThat(send("GET", "durabletimers/-?named=orders/expiry&key=123", ""))
                .contains("123")
                .doesNotContain("failing");
        assertThat(send("GET", "timerwheel", "")).contains("\"failing\":1").doesNotContain("<i>");

        for (String bad :
                List.of("{}", "{\"failing\":false}", "{\"failing\":\"yes\"}", "{\"key\":\"123\",\"failing\":true}")) {
            assertThat(send("POST", path, bad)).startsWith("400").contains("Send either");
        }
        assertThat(send("POST", path, "{\"key\":\"\"}")).startsWith("400").contains("1 to 255");
        assertThat(send("POST", path, "{\"failing\":true,\"kye\":\"1\"}"))
                .startsWith("400")
                .contains("'kye'");
        assertThat(send("DELETE", path, "")).startsWith("400").contains("?key=");
        assertThat(send("GET", "durabletimers/it's", "")).startsWith("400").contains("ASCII letters");
        assertThat(send("GET", "durabletimers/unknown", "")).startsWith("404").contains("'unknown'");
        assertThat(send("POST", path, "{\"key\":\"124\"}")).startsWith("404").contains("'124'");
        time.advance(Duration.ZERO);
        assertThat(send("GET", path + KEY_IN_QUERY, "")).contains("\"failures\":1");

        assertThat(send("POST", path, "{\"failing\":true}")).isEqualTo("200 {\"due\":1}");
        assertThat(send("POST", path, "{\"key\":123}")).isEqualTo("200 {\"due\":1}");
        time.advance(Duration.ZERO);
        assertThat(send("GET", path, "")).contains("\"failures\":2").doesNotContain("pending");
        assertThat(send("DELETE", path + KEY_IN_QUERY, "")).startsWith("200");
        assertThat(timers.dueAt("orders/expiry", KEY)).isEmpty();
        assertThat(log).contains("over HTTP has cancelled the timer 'a/b <i>&é?'");

        app.getBean(JdbcTemplate.class).execute("drop table timer_wheel_timers");
        assertThat(send("GET", path, "")).startsWith("503").contains("cannot be read");
        assertThat(send("GET", "timerwheel", "")).contains("\"durableError\":\"The table");
    }

    @Test
    void itIsOffUntilItsOwnAccessIsSetAndThenTakesOnlyWhatThatAllows() throws Exception {
        start("servlet", "--management.endpoints.access.default=unrestricted");
        assertThat(send("GET", "durabletimers/orders/expiry", "")).startsWith("404");
        app.close();

        start("servlet", ACCESS + "read-only");
        assertThat(send("GET", "durabletimers/orders/expiry", "")).isEqualTo("200 {\"timers\":[]}");
        assertThat(send("DELETE", "durabletimers/orders/expiry?key=1", "")).startsWith("405");
    }

    private void start(String stack, String access) {
        app = new SpringApplicationBuilder(Application.class)
                .properties(
                        "spring.config.name=none",
                        "spring.main.web-application-type=" + stack,
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.data.jpa.repositories.enabled=false",
                        "management.endpoints.web.exposure.include=*")
                .run(access);
    }

    private String send(String method, String path, String json) throws IOException, InterruptedException {
        String port = app.getEnvironment().getProperty("local.server.port");
        HttpResponse<String> response = client.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(json))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }

    @EnableAutoConfiguration
    @Import(VirtualTime.class)
    static class Application {

        @DurableTimer("orders/expiry")
        void expire(String key) throws IOException {
            if (key.equals(KEY)) {
                throw new IOException("on purpose");
            }
        }
    }
}
