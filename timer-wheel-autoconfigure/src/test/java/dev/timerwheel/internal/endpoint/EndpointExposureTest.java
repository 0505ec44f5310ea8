package dev.timerwheel.internal.endpoint;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.jackson.JacksonEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.jmx.JmxEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.health.HealthContributorAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.health.HealthEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.reactive.ReactiveManagementContextAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.servlet.ServletManagementContextAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.http.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.autoconfigure.http.codec.CodecsAutoConfiguration;
import org.springframework.boot.autoconfigure.jackson.JacksonAutoConfiguration;
import org.springframework.boot.autoconfigure.jmx.JmxAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.HttpHandlerAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.ReactiveWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.reactive.WebFluxAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.DispatcherServletAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.ServletWebServerFactoryAutoConfiguration;
import org.springframework.boot.autoconfigure.web.servlet.WebMvcAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** The endpoint on real servers and over JMX, in an application whose own mapper renames and rewrites fields. */
class EndpointExposureTest {

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void onceIncludedItIsServedReadOnlyAndUntouchedByTheApplicationsMapper(WebApplicationType type) throws Exception {
        try (ConfigurableApplicationContext app = start(
                type,
                "management.endpoints.web.exposure.include=timerwheel",
                "spring.jackson.default-property-inclusion=non_empty",
                "spring.jackson.generator.write-numbers-as-strings=true")) {
            HttpResponse<String> response = send(app, "GET", "timerwheel");

            assertThat(response.statusCode()).isEqualTo(200);
            assertThat(JSON.readTree(response.body())).isEqualTo(expected(app));
            assertThat(send(app, "POST", "timerwheel").statusCode()).isEqualTo(405);
            assertThat(send(app, "DELETE", "timerwheel").statusCode()).isEqualTo(405);
        }
    }

    @Test
    void exposedOverJmxItStaysOffHttpWhereHealthIsServed() throws Exception {
        try (ConfigurableApplicationContext app = start(
                WebApplicationType.SERVLET,
                "spring.jmx.enabled=true",
                "management.endpoints.jmx.exposure.include=timerwheel",
                "management.endpoint.health.show-details=always")) {
            Object answer = app.getBean(MBeanServer.class)
                    .invoke(
                            new ObjectName("org.springframework.boot:type=Endpoint,name=Timerwheel"),
                            "timerWheel",
                            new Object[0],
                            new String[0]);

            assertThat(answer).isInstanceOf(Map.class);
            assertThat(JSON.readTree(JSON.writeValueAsString(answer))).isEqualTo(expected(app));
            assertThat(send(app, "GET", "timerwheel").statusCode()).isEqualTo(404);
            assertThat(JSON.readTree(send(app, "GET", "health/timerWheel").body()))
                    .isEqualTo(JSON.readTree("""
                            {"status": "UP", "details": {"running": true, "maxLagMillis": 5000}}"""));
        }
    }

    private static ConfigurableApplicationContext start(WebApplicationType type, String... properties) {
        ConfigurableApplicationContext app = new SpringApplicationBuilder(Application.class)
                .web(type)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.jackson.property-naming-strategy=SNAKE_CASE")
                .properties(properties)
                .run();
        TimerTemplate timers = app.getBean(TimerTemplate.class);
        timers.schedule(ofSeconds(5), () -> {});
        timers.named("quote").run(ofMillis(250), () -> {});
        return app;
    }

    private static JsonNode expected(ConfigurableApplicationContext app) throws Exception {
        JsonNode report = JSON.readTree(
                JSON.writeValueAsString(app.getBean(TimerWheelEndpoint.class).timerWheel()));
        assertThat(report.at("/contexts/0/nextExpiry/inMillis").intValue()).isEqualTo(4096);
        assertThat(report.at("/timeouts/0/limitMillis").intValue()).isEqualTo(250);
        return report;
    }

    private static HttpResponse<String> send(ConfigurableApplicationContext app, String method, String path)
            throws Exception {
        String port = app.getEnvironment().getRequiredProperty("local.server.port");
        return HTTP.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/actuator/" + path))
                        .method(method, HttpRequest.BodyPublishers.noBody())
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    @ImportAutoConfiguration({
        TimerWheelAutoConfiguration.class,
        JacksonAutoConfiguration.class,
        JacksonEndpointAutoConfiguration.class,
        EndpointAutoConfiguration.class,
        WebEndpointAutoConfiguration.class,
        ManagementContextAutoConfiguration.class,
        HealthContributorAutoConfiguration.class,
        HealthEndpointAutoConfiguration.class,
        JmxAutoConfiguration.class,
        JmxEndpointAutoConfiguration.class,
        ServletWebServerFactoryAutoConfiguration.class,
        DispatcherServletAutoConfiguration.class,
        HttpMessageConvertersAutoConfiguration.class,
        WebMvcAutoConfiguration.class,
        ServletManagementContextAutoConfiguration.class,
        ReactiveWebServerFactoryAutoConfiguration.class,
        HttpHandlerAutoConfiguration.class,
        CodecsAutoConfiguration.class,
        WebFluxAutoConfiguration.class,
        ReactiveManagementContextAutoConfiguration.class
    })
    static class Application {

        @Bean
        VirtualTime time() {
            return new VirtualTime();
        }

        @Bean
        MBeanServer mbeanServer() {
            return MBeanServerFactory.newMBeanServer();
        }
    }
}
