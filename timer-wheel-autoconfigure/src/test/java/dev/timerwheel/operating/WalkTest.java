package dev.timerwheel.operating;

import static dev.timerwheel.operating.Operator.JSON;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.operating.Shop.Orders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.http.codec.CodecsAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.HttpHandlerAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.ReactiveWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.WebFluxAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/** Follows the walk of docs/limits-in-production.md, with the properties and the JSON taken from that page. */
class WalkTest {

    @Test
    void tryReadEnforceAndLoosen() throws Exception {
        try (ConfigurableApplicationContext app = start(block("properties", 0))) {
            Operator operator = Operator.atEndpoint(app, null);
            Orders orders = app.getBean(Orders.class);

            for (int call = 0; call < 2000; call++) {
                assertThat(orders.place(call < 1900 ? 41 : call < 1990 ? 383 : 820))
                        .isEqualTo("placed");
            }

            JsonNode entry = operator.get("/Orders.place").json();
            JSON.readTree(block("json", 0))
                    .properties()
                    .forEach(shown -> assertThat(entry.get(shown.getKey()))
                            .as(shown.getKey())
                            .isEqualTo(shown.getValue()));
            assertThat(operator.post("/Orders.place", "{\"limit\": \"5s\"}").status())
                    .as("read-only")
                    .isEqualTo(405);
            assertThat(operator.delete("/Orders.place").status())
                    .as("read-only")
                    .isEqualTo(405);
        }
        try (ConfigurableApplicationContext app =
                start(block("properties", 0), block("properties", 1), block("properties", 2))) {
            Operator operator = Operator.atEndpoint(app, null);
            Orders orders = app.getBean(Orders.class);
            assertThat(orders.place(1229)).isEqualTo("placed under a deadline");
            assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> orders.place(1230));

            String change = block("sh", 1).replaceAll("(?s).*-d '(.*)'.*", "$1");
            assertThat(operator.post("/Orders.place", change).status()).isEqualTo(200);

            app.getBean(VirtualTime.class).advance(ofMinutes(29));
            assertThat(orders.place(4000)).isEqualTo("placed under a deadline");
            app.getBean(VirtualTime.class).advance(ofMinutes(1));
            assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> orders.place(4000));
        }
    }

    private static ConfigurableApplicationContext start(String... blocks) {
        return new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.REACTIVE)
                .properties("server.address=127.0.0.1", "server.port=0", "server.shutdown=immediate")
                .properties(String.join("", blocks).split("\\R"))
                .run();
    }

    private static String block(String language, int number) throws IOException {
        Path page = Path.of(Files.isDirectory(Path.of("docs")) ? "docs" : "../docs", "limits-in-production.md");
        List<String> blocks = Pattern.compile("```" + language + "\\R(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
        return blocks.get(number);
    }

    @Import({VirtualTime.class, Orders.class, Shop.Payments.class})
    @ImportAutoConfiguration({
        TimerWheelAutoConfiguration.class,
        JacksonAutoConfiguration.class,
        EndpointAutoConfiguration.class,
        WebEndpointAutoConfiguration.class,
        ManagementContextAutoConfiguration.class,
        ReactiveWebServerFactoryAutoConfiguration.class,
        HttpHandlerAutoConfiguration.class,
        CodecsAutoConfiguration.class,
        WebFluxAutoConfiguration.class
    })
    static class Application {}
}
