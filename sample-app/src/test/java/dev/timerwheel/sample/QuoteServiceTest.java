package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.Precision;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.net.InetAddress;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.tomcat.TomcatWebServer;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.core.env.Environment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The application on Boot 4, over real HTTP. Its own mapper renames fields, which the endpoint's must not follow. */
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {
            "timer-wheel.health.max-lag=1s",
            // So that a busy machine cannot time out a call that is meant to be fast.
            "timer-wheel.timeouts.limit.QuoteService.quoteOrLastClose=2s",
            // While it runs, a poll is missing from the pending timers that a test counts.
            "timer-wheel.durable.poll-interval=1h",
            "spring.jmx.enabled=true",
            "management.endpoints.jmx.exposure.include=timerwheel",
            "spring.jackson.property-naming-strategy=SNAKE_CASE"
        })
class QuoteServiceTest {

    private static final JsonMapper JSON = JsonMapper.shared();

    @Autowired
    private Environment app;

    @Test
    void aFastSupplierGivesAFreshQuoteAndASlowOneTheLastClose() throws Exception {
        assertThat(json("/quotes/acme/or-last-close").get("stale").booleanValue())
                .isFalse();

        JsonNode quote = json("/quotes/acme/or-last-close?delayMillis=60000");

        assertThat(quote.get("symbol").stringValue()).isEqualTo("ACME");
        assertThat(quote.get("stale").booleanValue()).isTrue();
        assertThat(timeout("QuoteService.quoteOrLastClose")).isEqualTo(JSON.readTree("""
                {"name": "QuoteService.quoteOrLastClose", "limitMillis": 2000, "origin": "property",
                 "mode": "INTERRUPT", "calls": 2, "timeouts": 1, "reportOnly": false, "exceeded": 0,
                 "refused": 0, "inFlight": 0, "overloaded": false, "overrunning": 0, "oldestOverrunning": []}"""));
    }

    @Test
    void aSlowCallIsStoppedAndShowsInTheEndpointAndInAScrape() throws Exception {
        // The supplier would take twice as long as the client waits.
        HttpResponse<String> response = send("GET", "/quotes/SECRET?delayMillis=60000");

        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(timeout("QuoteService.quote")).isEqualTo(JSON.readTree("""
                {"name": "QuoteService.quote", "limitMillis": 250, "origin": "annotation", "mode": "INTERRUPT",
                 "calls": 1, "timeouts": 1, "reportOnly": false, "exceeded": 0,
                 "refused": 0, "inFlight": 0, "overloaded": false, "overrunning": 0, "oldestOverrunning": []}"""));
        String scrape = send("GET", "/actuator/prometheus").body();
        assertThat(scrape.lines())
                .contains(
                        "timerwheel_calls_seconds_count{name=\"QuoteService.quote\",outcome=\"timeout\"} 1",
                        "timerwheel_calls_seconds_count{name=\"QuoteService.quote\",outcome=\"success\"} 0",
                        "timerwheel_calls_limit_seconds{name=\"QuoteService.quote\"} 0.25",
                        "timerwheel_calls_overrunning{name=\"QuoteService.quote\"} 0.0")
                .noneMatch(line -> line.startsWith("http_server_requests_timerwheel_timeout_total"));
        assertThat(scrape + send("GET", "/actuator/timerwheel").body()).doesNotContain("SECRET");
    }

    @Test
    void theEndpointShowsArmedTimersAndARestartKeepsThem() throws Exception {
        JsonNode before = json("/actuator/timerwheel");

        assertThat(send("POST", "/demo/timers?count=2&delayMillis=600000").statusCode())
                .isEqualTo(200);
        assertThat(send("POST", "/demo/restart").statusCode()).isEqualTo(204);

        JsonNode after = json("/actuator/timerwheel");
        assertThat(after.get("running").booleanValue()).isTrue();
        assertThat(after.get("pending").intValue())
                .isEqualTo(before.get("pending").intValue() + 2);
        assertThat(after.at("/contexts/0/generation").intValue())
                .isEqualTo(before.at("/contexts/0/generation").intValue() + 1);
        assertThat(after.at("/contexts/1/wheels/0/levels")).hasSize(6);
        assertThat(after.at("/contexts/1/wheels/1/levels")).hasSize(8);
        assertThat(after.findValues("nextExpiry"))
                .isNotEmpty()
                .allSatisfy(next -> assertThat(next.propertyNames())
                        .containsExactly("inMillis", "precision", "level", "slot", "cascade", "dueWithinMillis"));
    }

    @Test
    void jmxGivesTheSameAnswerAsHttp(@Autowired MBeanServer jmx) throws Exception {
        ObjectName endpoint = new ObjectName("org.springframework.boot:type=Endpoint,name=Timerwheel");

        JsonNode answer = JSON.readTree(
                JSON.writeValueAsString(jmx.invoke(endpoint, "timerWheel", new Object[0], new String[0])));

        assertThat(answer.get("timeouts"))
                .isNotEmpty()
                .isEqualTo(json("/actuator/timerwheel").get("timeouts"));
        assertThat(answer.at("/contexts/0/lowres/resolutionMillis").intValue()).isEqualTo(150);
    }

    @Test
    void aFullWheelRefusesTheDemosTimersAndSaysHowManyItTook() {
        try (TimerWheel small = TimerWheel.builder().maxPendingPerLoop(2).build()) {
            DemoController demo = new DemoController(small, new TimerTemplate(small));

            assertThatThrownBy(() -> demo.arm(3, 600_000, Precision.PRECISE))
                    .hasMessageContainingAll("429", "Armed 2 of 3");
        }
    }

    @Test
    void whileALoopIsBlockedHealthIsDownAndTheEndpointAnswers(@Autowired TimerTemplate timers) throws Exception {
        Semaphore lifted = new Semaphore(0);
        timers.withExecutor(Runnable::run).schedule(Duration.ZERO, lifted::acquireUninterruptibly);
        try {
            await().atMost(Visitor.PATIENCE)
                    .until(() -> send("GET", "/actuator/health").statusCode() == 503);

            JsonNode health = json("/actuator/health").at("/components/timerWheel");
            assertThat(health.get("status").stringValue()).isEqualTo("DOWN");
            assertThat(health.at("/details/problems/0").stringValue())
                    .matches("Context (\\d) \\(timer-wheel-\\1\\) is \\d+ ms behind");
            assertThat(json("/actuator/timerwheel").findValues("lagMillis")).anyMatch(lag -> lag.longValue() > 1000);
        } finally {
            lifted.release();
        }
        await().atMost(Visitor.PATIENCE)
                .until(() -> send("GET", "/actuator/health").statusCode() == 200);
    }

    @ParameterizedTest
    @CsvSource({
        "POST, /demo/timers?count=100001, count",
        "POST, /demo/timers?count=0, count",
        "POST, /demo/timers?count=many, count",
        "POST, /demo/timers?delayMillis=600001, delayMillis",
        "POST, /demo/timers?precision=exact, precision",
        "GET, /quotes/ACME?delayMillis=60001, delayMillis",
        "GET, /quotes/ACME?delayMillis=-1, delayMillis"
    })
    void aParameterOutOfBoundsIsRefusedByName(String method, String path, String parameter) throws Exception {
        HttpResponse<String> response = send(method, path);

        assertThat(response.statusCode()).isEqualTo(400);
        assertThat(JSON.readTree(response.body()).get("detail").stringValue()).contains(parameter);
    }

    @Test
    void listensOnLoopbackOnly(@Autowired WebServerApplicationContext context) {
        Object address = ((TomcatWebServer) context.getWebServer())
                .getTomcat()
                .getConnector()
                .getProperty("address");

        assertThat(address)
                .isInstanceOfSatisfying(
                        InetAddress.class,
                        bound -> assertThat(bound.isLoopbackAddress()).isTrue());
    }

    /** Without its latency and its history, which differ from run to run. */
    private JsonNode timeout(String name) throws Exception {
        ObjectNode entry = (ObjectNode) json("/actuator/timerwheel")
                .get("timeouts")
                .valueStream()
                .filter(timeout -> timeout.get("name").stringValue().equals(name))
                .findAny()
                .orElseThrow();
        assertThat(entry.remove("latency").get("samples")).isEqualTo(entry.get("calls"));
        assertThat(entry.remove("history").propertyNames()).contains("stepMillis", "calls", "overLimit");
        return entry;
    }

    private JsonNode json(String path) throws Exception {
        return new Visitor(app).json("GET", path);
    }

    private HttpResponse<String> send(String method, String path) throws Exception {
        return new Visitor(app).send(method, path);
    }
}
