package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

/** Which requests {@code web.limit} counts, wherever Actuator has been put. */
@Tag("slow")
class ActuatorPathsTest {

    @ParameterizedTest
    @CsvSource({
        "servlet, management.server.port=0, /actuator/health, /actuator/health",
        "reactive, management.server.port=0, /actuator/health, /actuator/health",
        "servlet, management.endpoints.web.base-path=/, /health, /orders",
        "servlet, spring.mvc.servlet.path=/api, /api/actuator/health, /api/orders"
    })
    void onlyTheApplicationsOwnPathsAreLimited(String type, String property, String actuators, String own) {
        try (ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                .properties(
                        "spring.main.web-application-type=" + type,
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "timer-wheel.web.limit=1m",
                        property)
                .properties(property.contains("port") ? Map.of("management.server.address", "127.0.0.1") : Map.of())
                .run()) {
            CallStats http = WheelInternals.of(context.getBean(TimerWheel.class))
                    .guard()
                    .calls()
                    .find("http");

            assertThat(status(context, "local.management.port", actuators)).isEqualTo(200);
            assertThat(http.calls()).isZero();
            assertThat(status(context, "local.server.port", own)).isEqualTo(404);
            assertThat(http.calls()).isOne();
        }
    }

    private static int status(ApplicationContext context, String port, String path) {
        return RestClient.builder()
                .requestFactory(new SimpleClientHttpRequestFactory())
                .build()
                .get()
                .uri("http://127.0.0.1:" + context.getEnvironment().getProperty(port) + path)
                .exchange((request, response) -> response.getStatusCode().value());
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    static class Application {}
}
