package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigUtils;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;

/** The application on the JVM, started from the code that Spring's ahead-of-time processing generated. */
@EnabledIfSystemProperty(named = "spring.aot.enabled", matches = "true", disabledReason = "needs the Maven profile aot")
class AheadOfTimeTest {

    @Test
    void limitsFallbacksOverridesAndTheEndpointWork() {
        try (ConfigurableApplicationContext context = start("--timer-wheel.timeouts.limit.QuoteService.quote=40ms")) {
            assertThat(context.containsBean(AnnotationConfigUtils.CONFIGURATION_ANNOTATION_PROCESSOR_BEAN_NAME))
                    .as("configuration classes were parsed at run time")
                    .isFalse();
            RestClient client = RestClient.create(
                    "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port"));

            assertThatThrownBy(() -> get(client, "/quotes/ACME?delayMillis=60000"))
                    .isInstanceOf(HttpServerErrorException.class);
            assertThat(get(client, "/quotes/ACME/or-last-close?delayMillis=60000"))
                    .contains("\"stale\":true");
            assertThat(get(client, "/actuator/timerwheel"))
                    .contains("\"name\":\"QuoteService.quote\",\"limitMillis\":40,\"origin\":\"property\"");
            assertThat(get(client, "/actuator/timerwheelui")).contains("data-writable=\"true\"");
        }
    }

    @Test
    void anOrderExpiresByItsDurableTimer() throws Exception {
        try (ConfigurableApplicationContext context =
                start("--sample.hold=1s", "--timer-wheel.timeouts.report-only=*")) {
            Visitor visitor = new Visitor(context.getEnvironment());

            long order = visitor.placeOrder();

            await().atMost(Visitor.PATIENCE).until(() -> visitor.statusOf(order).equals("EXPIRED"));
        }
    }

    private static ConfigurableApplicationContext start(String... arguments) {
        SpringApplication application = new SpringApplication(SampleApplication.class);
        application.setMainApplicationClass(SampleApplication.class);
        application.setDefaultProperties(Map.of("server.port", 0));
        return application.run(arguments);
    }

    private static String get(RestClient client, String path) {
        return client.get().uri(path).retrieve().body(String.class);
    }
}
