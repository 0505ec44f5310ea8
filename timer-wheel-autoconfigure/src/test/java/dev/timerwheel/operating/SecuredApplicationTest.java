package dev.timerwheel.operating;

import static dev.timerwheel.operating.Operator.JSON;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import com.fasterxml.jackson.databind.JsonNode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.operating.Operator.Answer;
import dev.timerwheel.operating.Shop.Orders;
import io.micrometer.core.instrument.MeterRegistry;
import java.security.PrivilegedExceptionAction;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import javax.management.remote.JMXPrincipal;
import javax.security.auth.Subject;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpMethod;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

/** An application with Spring Security, tracing, JMX and a management port, as its operator sees it. */
@ExtendWith(OutputCaptureExtension.class)
@Tag("slow")
class SecuredApplicationTest {

    private static final VirtualTime TIME = new VirtualTime();
    private static final List<MutableSpan> SPANS = new CopyOnWriteArrayList<>();

    private static ConfigurableApplicationContext app;
    private static Orders orders;
    private static Operator ada;

    @BeforeAll
    static void start() {
        app = new SpringApplicationBuilder(Application.class)
                .web(WebApplicationType.SERVLET)
                .properties(
                        "test.with=security,tracing",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.jackson.property-naming-strategy=SNAKE_CASE",
                        "spring.jmx.enabled=true",
                        "management.server.address=127.0.0.1",
                        "management.server.port=0",
                        "management.tracing.sampling.probability=1",
                        "management.endpoints.web.exposure.include=timerwheel",
                        "management.endpoints.jmx.exposure.include=timerwheel",
                        "management.endpoint.timerwheel.access=unrestricted")
                .run();
        orders = app.getBean(Orders.class);
        ada = Operator.atEndpoint(app, "ada");
    }

    @AfterEach
    void undo() throws Exception {
        assertThat(ada.delete("/Orders.place").status()).isEqualTo(200);
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @Test
    void overrideHoldsForItsTtlAndEachChangeIsLogged(CapturedOutput log) throws Exception {
        Instant end = app.getBean(VirtualTime.class).clock().instant().plus(ofMinutes(30));

        JsonNode entry = ada.post("/Orders.place", """
                {"limit": "2s", "ttl": "30m"}""").json();

        assertThat(entry.get("limitMillis").intValue()).isEqualTo(2000);
        assertThat(entry.get("origin").textValue()).isEqualTo("endpoint");
        assertThat(Instant.parse(entry.get("overrideEndsAt").textValue()))
                .isEqualTo(end.truncatedTo(ChronoUnit.MILLIS));
        assertThat(log)
                .contains("The limit of Orders.place changed from 750ms (annotation, INTERRUPT) to "
                        + "2s (endpoint, INTERRUPT): ada over HTTP set an override until ");
        TIME.advance(ofMinutes(29));
        assertThat(orders.place(1999)).isEqualTo("placed under a deadline");
        TIME.advance(ofMinutes(1));
        assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> orders.place(750));
        assertThat(ada.get("/Orders.place").json().has("overrideEndsAt")).isFalse();
        assertThat(log).contains("to 750ms (annotation, INTERRUPT): the override's ttl is over");
    }

    @Test
    void deleteBringsBackTheConfiguredLimit(CapturedOutput log) throws Exception {
        ada.post("/Orders.place", """
                {"limit": 100, "reportOnly": true}""");
        assertThat(orders.place(200)).isEqualTo("placed");

        JsonNode entry = ada.delete("/Orders.place").json();

        assertThat(entry.get("limitMillis").intValue()).isEqualTo(750);
        assertThat(entry.get("reportOnly").booleanValue()).isFalse();
        assertThat(log)
                .contains("from 100ms (endpoint, INTERRUPT, report-only) to 750ms (annotation, INTERRUPT): "
                        + "ada over HTTP dropped the override");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {}                                        | Give 'limit', 'reportOnly' or both
            {"ttl": "30m"}                            | Give 'limit', 'reportOnly' or both
            {"limit": "soon"}                         | The limit 'soon' is not a duration
            {"limit": 1.5}                            | The limit '1.5' is not a duration
            {"limit": "0s"}                           | The limit '0s' is not positive
            {"limit": "99999999999999999d"}           | The limit '99999999999999999d' is not a duration
            {"limit": "2s", "ttl": "-1m"}             | The ttl '-1m' is not positive
            {"limit": "2s", "ttl": "9999999999999d"}  | The ttl '9999999999999d' is over a year
            {"limit": "2s", "reportOnly": "perhaps"}  | 'reportOnly' is 'perhaps'
            {"limit": "2s", "tll": "30m"}             | There is no field 'tll'
            {"limit": "2s", "report-only": true}      | There is no field 'report-only'
            """)
    void badInputNamesItsCauseAndChangesNothing(String body, String cause) throws Exception {
        Answer answer = ada.post("/Orders.place", body);

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.json().get("message").textValue()).startsWith(cause);
        assertThat(ada.get("/Orders.place").json().get("origin").textValue()).isEqualTo("annotation");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"limit\": \"2s\"", "{limit: 2s}", "limit=2s", "[]", "{\"limit\": {\"s\": 2}}", ""})
    void bodyThatIsNoFlatJsonObjectIsRefusedAndChangesNothing(String body) throws Exception {
        assertThat(ada.post("/Orders.place", body).status()).isEqualTo(400);
        assertThat(ada.get("/Orders.place").json().get("origin").textValue()).isEqualTo("annotation");
    }

    @Test
    void csrfTokenInTheQueryIsNoUnknownField() throws Exception {
        assertThat(ada.post("/Orders.place?_csrf=token", "{\"limit\": \"2s\"}").status())
                .isEqualTo(200);
    }

    @Test
    void unknownNameIsNotFoundAndIsNotCreated() throws Exception {
        for (Answer answer :
                List.of(ada.post("/nobody", "{\"limit\": 1}"), ada.delete("/nobody"), ada.get("/nobody"))) {
            assertThat(answer.status()).isEqualTo(404);
            assertThat(answer.json().get("message").textValue()).contains("'nobody'");
        }
    }

    @Test
    void nameThatNoPathCanCarryIsGivenApartAndStaysOnOneLineOfTheLog(CapturedOutput log) throws Exception {
        app.getBean(TimerTemplate.class).named("GET /a;b\n%").run(ofSeconds(1), () -> {});
        String query = "/-?named=GET+%2Fa%3Bb%0A%25";

        ada.post("/-", """
                {"named": "GET /a;b\\n%", "limit": "3s"}""");

        assertThat(ada.get(query).json().get("limitMillis").intValue()).isEqualTo(3000);
        assertThat(ada.delete(query).json().get("limitMillis").intValue()).isEqualTo(1000);
        assertThat(log).contains("The limit of GET /a;b?% changed");
    }

    @Test
    void securityDecidesWhoMayWrite() throws Exception {
        Operator reader = Operator.atEndpoint(app, "reader");

        assertThat(Operator.atEndpoint(app, null)
                        .post("/Orders.place", "{\"limit\": 1}")
                        .status())
                .isEqualTo(401);
        assertThat(reader.post("/Orders.place", "{\"limit\": 1}").status()).isEqualTo(403);
        assertThat(reader.get("/Orders.place").json().get("limitMillis").intValue())
                .isEqualTo(750);
    }

    @Test
    @SuppressWarnings("removal") // how a JMX connector runs an operation for its user on Java 17
    void jmxReadsAndWritesToo(CapturedOutput log) throws Exception {
        Subject grace = new Subject(true, Set.of(new JMXPrincipal("grace")), Set.of(), Set.of());

        Subject.doAs(grace, (PrivilegedExceptionAction<Object>) () -> jmx("override", "Orders.place", "2s", "", "1m"));

        assertThat(jmx("timeout", "Orders.place").get("limitMillis")).hasToString("2000");
        assertThat(log).contains("grace over JMX set an override");
        assertThat(jmx("dropOverride", "Orders.place").get("limitMillis")).hasToString("750");
        assertThatExceptionOfType(Exception.class)
                .isThrownBy(() -> jmx("override", "Orders.place", "soon", null, null))
                .withMessageContaining("The limit 'soon' is not a duration");
        assertThat(jmx("timerWheel").get("running")).isEqualTo(true);
    }

    @Test
    void timeoutThatAFallbackAnsweredIsExplainedInTheEndpointTheLogAndTheRequestsSpan(CapturedOutput log)
            throws Exception {
        Operator customer =
                new Operator("http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port"), "ada");

        assertThat(customer.get("/checkout").body()).isEqualTo("pay later");

        MutableSpan request = await().atMost(ofSeconds(30))
                .until(
                        () -> SPANS.stream()
                                .filter(span -> "/checkout".equals(span.tag("uri")))
                                .toList(),
                        spans -> !spans.isEmpty())
                .get(0);
        assertThat(request.tags())
                .containsEntry("timerwheel.timeout", "Orders.checkOut")
                .containsEntry("timerwheel.limitMillis", "750")
                .containsEntry("timerwheel.limitedBy", "Orders.checkOut")
                .containsEntry("timerwheel.waitingOn", "http")
                .containsEntry("timerwheel.mayHaveTakenEffect", "false");
        assertThat(request.annotations()).extracting(Map.Entry::getValue).contains("timerwheel.timeout");
        assertThat(app.getBean(MeterRegistry.class)
                        .find("http.server.requests.timerwheel.timeout")
                        .counters())
                .isEmpty();
        JsonNode why = ada.get("/Orders.checkOut").json().at("/recentTimeouts/0");
        assertThat(why.fieldNames())
                .toIterable()
                .containsExactly(
                        "time",
                        "elapsedMillis",
                        "limitMillis",
                        "limitedBy",
                        "reportOnly",
                        "mayHaveTakenEffect",
                        "traceId",
                        "waitingOn",
                        "spentMillis",
                        "stoppedAt");
        assertThat(why.get("traceId").textValue()).isEqualTo(request.traceId());
        assertThat(why.get("spentMillis")).isEqualTo(JSON.readTree("{\"jdbc\": 300, \"http\": 440}"));
        assertThat(why.at("/stoppedAt/1").textValue())
                .matches("dev.timerwheel.operating.Shop\\$Payments.charge\\(Shop.java:\\d+\\)");
        assertThat(why.at("/stoppedAt/2").textValue()).startsWith("dev.timerwheel.operating.Shop$Orders.checkOut(");
        JsonNode inner = ada.get("/Payments.charge").json().at("/recentTimeouts/0");
        assertThat(inner.get("limitedBy").textValue()).isEqualTo("Orders.checkOut");
        assertThat(inner.get("stoppedAt")).isEqualTo(why.get("stoppedAt"));
        assertThat(log.getAll().lines().filter(line -> line.contains(" timed out: ") && line.contains("checkOut")))
                .singleElement()
                .asString()
                .contains("Orders.checkOut timed out: elapsedMillis=750, limitedBy=Orders.checkOut, traceId="
                        + request.traceId() + ", waitingOn=http, spentMillis={jdbc=300, http=440}, stoppedAt=[");
        assertThat(ada.get("").json().findValues("recentTimeouts")).isEmpty();
    }

    private static Map<?, ?> jmx(String operation, String... arguments) throws Exception {
        ObjectName name = new ObjectName("org.springframework.boot:type=Endpoint,name=Timerwheel");
        return (Map<?, ?>) app.getBean(MBeanServer.class).invoke(name, operation, arguments, new String[0]);
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @Import({Orders.class, Shop.Payments.class})
    static class Application {

        @Bean
        VirtualTime time() {
            return TIME;
        }

        @Bean
        MBeanServer mbeanServer() {
            return MBeanServerFactory.newMBeanServer();
        }

        @Bean
        SpanHandler spans() {
            return new SpanHandler() {
                @Override
                public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                    return SPANS.add(span);
                }
            };
        }

        @Bean
        RouterFunction<ServerResponse> routes(Orders orders) {
            return RouterFunctions.route()
                    .GET("/checkout", request -> ServerResponse.ok().body(orders.checkOut()))
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name)
                    .password("{noop}" + name)
                    .roles(name.equals("ada") ? "OPERATOR" : "READER")
                    .build();
        }

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.requestMatchers("/error")
                            .permitAll()
                            .requestMatchers(HttpMethod.GET)
                            .authenticated()
                            .anyRequest()
                            .hasRole("OPERATOR"))
                    .httpBasic(Customizer.withDefaults())
                    .csrf(csrf -> csrf.ignoringRequestMatchers("/actuator/timerwheel/*"))
                    .build();
        }
    }
}
