package dev.timerwheel.internal.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.limits.LimitText;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.http.server.PathContainer;

@ExtendWith(OutputCaptureExtension.class)
class RoutePropertiesTest {

    private final WebApplicationContextRunner runner = new WebApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void mostSpecificPathWinsAndThenTheOneWithMethods() {
        routes(
                        "all.paths=/**; all.limit=9s; api.paths=/api/**, /v2/**; api.limit=8s",
                        "one.paths=/api/orders/{id}; one.limit=7s; new.paths=api/orders/new; new.limit=6s",
                        "read.paths=/api/orders/*; read.methods=get, Options; read.limit=5s",
                        "zip.paths[0]=/zip/{code:\\d{4,5}}; zip.paths[1]=/plz; zip.limit=4s")
                .run(context -> {
                    assertThat(limit(context, "GET", "/")).startsWith("all");
                    assertThat(limit(context, "GET", "/v2/x")).startsWith("api");
                    assertThat(limit(context, "PUT", "/api/orders/7")).startsWith("one");
                    assertThat(limit(context, "GET", "/api/orders/7")).startsWith("read");
                    assertThat(limit(context, "HEAD", "/api/orders/7")).startsWith("read");
                    assertThat(limit(context, "GET", "/api/orders/new")).startsWith("new");
                    assertThat(limit(context, "GET", "/zip/12345")).startsWith("zip");
                    assertThat(limit(context, "GET", "/plz;v=1")).startsWith("zip");
                    assertThat(limit(context, "GET", "/zip/123")).startsWith("all");
                });
    }

    @ParameterizedTest
    @CsvSource({"250, 250ms", "1m30s, 90s", "2 S, 2s", "PT2S, 2s", "none, none"})
    void limitReadsAsInTheAnnotation(String text, String limit) {
        routes("[Orders.place].paths=/a; [Orders.place].limit=" + text)
                .withPropertyValues("timer-wheel.web.limit=" + text)
                .run(context -> {
                    assertThat(limit(context, "GET", "/a")).isEqualTo("Orders.place " + limit + " INTERRUPT");
                    assertThat(limit(context, "GET", "/b")).isEqualTo("http " + limit + " INTERRUPT");
                });
    }

    @Test
    void propertiesOfTimeoutsReachARoute(CapturedOutput log) {
        routes("shop.orders.paths=/a; shop.orders.limit=1s")
                .withPropertyValues(
                        "timer-wheel.web.limit=1s",
                        "timer-wheel.timeouts.limit.http=4s",
                        "timer-wheel.timeouts.limit.shop.orders=3s",
                        "timer-wheel.timeouts.mode.shop.orders=cooperative")
                .run(context -> {
                    assertThat(limit(context, "GET", "/a")).isEqualTo("shop.orders 3s COOPERATIVE");
                    assertThat(limit(context, "GET", "/b")).isEqualTo("http 4s INTERRUPT");
                });
        assertThat(log).doesNotContain("has no effect");
    }

    @Test
    void anotherSourceOverridesARouteInAnotherSpellingButNotOneWithALikeName() {
        WebApplicationContextRunner files =
                routes("place-order.paths=/a; place-order.limit=1s; v1-1.paths=/v; v1-1.limit=1s");

        files.withInitializer(overriding("placeOrder.paths")).run(context -> {
            assertThat(limit(context, "GET", "/new")).isEqualTo("place-order 1s INTERRUPT");
            assertThat(limit(context, "GET", "/a")).isEqualTo("no route");
        });
        files.withInitializer(overriding("v11.paths"))
                .run(context ->
                        assertThat(context).getFailure().rootCause().hasMessageContaining("routes v11 and v1-1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"TIMER_WHEEL", "TIMERWHEEL"})
    void environmentVariablesOverrideAFile(String prefix) {
        Map<String, Object> variables = Map.of(
                prefix + "_WEB_ROUTES_PLACE_ORDER_LIMIT", "3s", prefix + "_WEB_ROUTES_PLACE_ORDER_PATHS_0", "/new");
        routes("place-order.paths[0]=/a; place-order.paths[1]=/b; place-order.limit=1s")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)))
                .run(context -> {
                    assertThat(limit(context, "GET", "/new")).isEqualTo("place-order 3s INTERRUPT");
                    assertThat(limit(context, "GET", "/b")).isEqualTo("no route");
                });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            v1-1.paths=/a; v1-1.limit=1s; v11.paths=/b; v11.limit=2s | routes.v1 | cannot tell the routes
            a.b.paths=/a; a.b.limit=1s; a-b.paths=/b; a-b.limit=2s   | routes.a  | cannot tell the routes
            a.limit=1s                                 | routes.a.paths   | has no paths
            a.paths=/a                                 | routes.a.limit   | has no limit
            a.path=/a; a.limit=1s                      | routes.a.path    | A route has paths, methods, limit and mode
            a.paths=/a/{id; a.limit=1s                 | routes.a.paths   | '/a/{id' is not a path pattern
            a.paths=GET /a; a.limit=1s                 | routes.a.paths   | 'GET /a' is not a path
            a.paths=/a; a.limit=1s; a.methods=GET,PSOT | routes.a.methods | 'PSOT' is not an HTTP method
            a.paths=/a; a.limit=1s; a.mode=ABANDON     | routes.a.mode    | cannot be abandoned
            a.paths=/a; a.limit=1s; a.mode=gentle      | routes.a.mode    | no such mode
            a.paths=/a; a.limit=soon                   | routes.a.limit   | 'soon' is not a duration
            a.paths=/a; a.limit=0                      | routes.a.limit   | '0' is not positive
            a.paths=/{x}; a.limit=1s; b.paths=/{y}; b.limit=2s | routes.b.paths | The routes a and b
            a.paths=/a; a.limit=1s; a.methods=GET,PUT; b.paths=/a; b.limit=2s; b.methods=PUT | routes.b.paths | The routes a and b
            """)
    void badRouteFailsStartUp(String properties, String property, String cause) {
        routes(properties)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContaining("timer-wheel.web." + property)
                        .hasMessageContaining(cause));
    }

    @Test
    void refreshChangesAddsAndRemovesRoutesAndKeepsThemIfAValueIsBad(CapturedOutput log) {
        Map<String, Object> values =
                new HashMap<>(Map.of("timer-wheel.web.routes.a.paths", "/a", "timer-wheel.web.routes.a.limit", "1s"));
        runner.run(context -> {
            Runnable refresh = () -> {
                context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new MapPropertySource("fleet", Map.copyOf(values)));
                context.publishEvent(new EnvironmentChangeEvent(values.keySet()));
            };
            refresh.run();
            assertThat(limit(context, "GET", "/a")).isEqualTo("a 1s INTERRUPT");

            values.put("timer-wheel.web.routes.a.limit", "2s");
            refresh.run();
            assertThat(limit(context, "GET", "/a")).isEqualTo("a 2s INTERRUPT");
            assertThat(log).contains("changed the limit of a from 1s (property, INTERRUPT) to 2s");

            values.put("timer-wheel.web.routes.a.limit", "soon");
            refresh.run();
            assertThat(limit(context, "GET", "/a")).isEqualTo("a 2s INTERRUPT");
            assertThat(log).contains("A refresh left the routes unchanged", "'soon' is not a duration");

            values.clear();
            refresh.run();
            assertThat(limit(context, "GET", "/a")).isEqualTo("no route");
            CallStats listed = WheelInternals.of(context.getBean(TimerWheel.class))
                    .guard()
                    .calls()
                    .find("a");
            assertThat(listed.policy().limit()).isNull();
        });
    }

    private static ApplicationContextInitializer<ConfigurableApplicationContext> overriding(String paths) {
        return context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource("profile", Map.of("timer-wheel.web.routes." + paths, "/new")));
    }

    private WebApplicationContextRunner routes(String... lines) {
        return runner.withPropertyValues(Stream.of(lines)
                .flatMap(line -> Stream.of(line.split("; ")))
                .map(property -> "timer-wheel.web.routes" + (property.startsWith("[") ? "" : ".") + property)
                .toArray(String[]::new));
    }

    private static String limit(ApplicationContext context, String method, String path) {
        RequestCall.Stage limit = context.getBean(Routes.class).find(method, () -> PathContainer.parsePath(path));
        return limit == null
                ? "no route"
                : limit.site().name() + " " + LimitText.format(limit.policy().limit()) + " "
                        + limit.policy().mode();
    }
}
