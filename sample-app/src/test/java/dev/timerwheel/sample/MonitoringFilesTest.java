package dev.timerwheel.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.TimerTemplate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.env.Environment;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Holds the dashboard and the alert rules to a real Prometheus, which scrapes the sample during an incident. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_PROMETHEUS_URL", matches = ".+")
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {"timer-wheel.overload.exclude=QuoteService.quote", "timer-wheel.web.routes.orders.limit=30s"})
@DirtiesContext
class MonitoringFilesTest {

    private static final Pattern THRESHOLD = Pattern.compile("> [\\d.]+");
    private static final Pattern LABEL_LIST = Pattern.compile("\\b(?:by|on|ignoring) \\([^)]*\\)|group_left");
    private static final Pattern SELECTOR = Pattern.compile("\\b([a-z]+_\\w++(?!\\()(?:\\{[^}]*})?)");
    private static final Pattern LEGEND_LABEL = Pattern.compile("\\{\\{(\\w+)}}");
    private static final Pattern SUMMARY_LABEL = Pattern.compile("\\$labels\\.(\\w+)");
    private static final Pattern VARIABLE = Pattern.compile("label_values\\((.*), (\\w+)\\)");

    private static RestClient prometheus;
    private static JsonNode dashboard;
    private static List<Callers> callers;

    @BeforeAll
    static void causeAnIncident(@Autowired Environment app, @Autowired TimerTemplate timers) throws Exception {
        prometheus = RestClient.create(System.getenv("TIMERWHEEL_TEST_PROMETHEUS_URL") + "/api/v1");
        dashboard = JsonMapper.shared().readTree(Path.of("../docs/monitoring/dashboard.json"));
        scrape("[{\"targets\": [\"127.0.0.1:" + app.getProperty("local.server.port") + "\"]}]");
        Visitor visitor = new Visitor(app);
        visitor.send("PUT", "/demo/trouble/supplier?hanging=true");
        callers = List.of(
                new Callers(4, () -> visitor.send("GET", "/quotes/acme")),
                new Callers(1, () -> visitor.send("GET", "/orders")),
                Callers.overloading(timers));
        eventually(() -> assertThat(query("count_over_time(timerwheel_timeouts_total{waiting_on=\"http\"}[1m]) > 2"))
                .isNotEmpty());
    }

    @AfterAll
    static void endIt() throws Exception {
        scrape("[]");
        for (Callers some : callers) {
            some.stop();
        }
    }

    @Test
    void everyQueryOfTheDashboardFindsSeriesWithTheLabelsThatItShows() {
        List<JsonNode> panels = dashboard.findParents("targets");

        assertThat(panels).hasSizeGreaterThan(10).allSatisfy(panel -> {
            for (JsonNode target : panel.get("targets")) {
                Stream<String> columns = panel.findValues("renameByName").stream()
                        .flatMap(names -> names.propertyNames().stream())
                        .filter(column -> !column.equals("Value"));
                assertCanMatch(
                        target.get("expr").stringValue(),
                        Stream.concat(
                                columns,
                                groups(LEGEND_LABEL, target.path("legendFormat").asString(""))));
            }
        });
    }

    @Test
    void everyVariableOfTheDashboardHasValues() {
        List<String> queries = dashboard
                .at("/templating/list")
                .valueStream()
                .filter(variable -> variable.get("type").stringValue().equals("query"))
                .map(variable -> variable.get("query").stringValue())
                .toList();

        assertThat(queries)
                .hasSize(3)
                .allSatisfy(query -> assertCanMatch(
                        VARIABLE.matcher(query).replaceAll("$1"),
                        Stream.of(VARIABLE.matcher(query).replaceAll("$2"))));
    }

    @Test
    void everyAlertRuleFindsSeriesWithTheLabelsThatItNames() {
        List<JsonNode> rules = get("/rules").findParents("query");

        assertThat(rules).hasSizeGreaterThan(5).allSatisfy(rule -> {
            assertThat(rule.get("health").stringValue()).isEqualTo("ok");
            assertCanMatch(
                    rule.get("query").stringValue(),
                    groups(SUMMARY_LABEL, rule.at("/annotations/summary").stringValue()));
        });
    }

    @Test
    void theDashboardAndTheAlertsNameTheLimitThatFiresAndWhatItWaitsOn() {
        assertThat(labelsIn("Which limit fires, and on what"))
                .contains(
                        "{\"limited_by\":\"QuoteService.quote\",\"name\":\"QuoteService.quote\",\"waiting_on\":\"http\"}");
        assertThat(labelsIn("Since when: timeouts by cause"))
                .contains("{\"name\":\"QuoteService.quote\",\"waiting_on\":\"http\"}")
                .noneMatch(labels -> labels.contains("OrderService"));
        eventually(() -> assertThat(get("/alerts").findValuesAsString("summary"))
                .anyMatch(summary ->
                        summary.matches("[\\d.]+% of the calls of QuoteService.quote time out on http, .*")));
    }

    @Test
    void theyNameWhatIsOverloaded() {
        eventually(() -> assertThat(labelsIn("Share of calls refused")).containsExactly("{\"name\":\"reports\"}"));
        eventually(() -> assertThat(get("/alerts").findValuesAsString("summary"))
                .anyMatch(summary -> summary.startsWith("reports is overloaded, and refuses ")));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "timerwheel_pending_total > 0",
                "timerwheel_calls_seconds_count{outcome=\"timedout\"}",
                "timerwheel_calls_seconds_max / timerwheel_calls_limit_seconds > 0.8",
                "timerwheel_pending or timerwheel_lag_seconds",
                "sum(timerwheel_calls_overrunning)",
                "sum by (name) (timerwheel_pending{name=~\"$name\"})"
            })
    void aQueryThatParsesButCanNeverShowItsNameIsCaught(String query) {
        assertThatExceptionOfType(AssertionError.class)
                .isThrownBy(() -> assertCanMatch(query, query.startsWith("sum(") ? Stream.of("name") : Stream.of()));
    }

    /** Its thresholds are lifted, so that it has to find series even where this incident gives it nothing to report. */
    private static void assertCanMatch(String query, Stream<String> labels) {
        List<JsonNode> series = query(THRESHOLD.matcher(query).replaceAll("> -Inf"));
        assertThat(series).as(query).isNotEmpty();
        labels.forEach(label -> assertThat(series).as("%s in %s", label, query).allMatch(one -> one.has(label)));
        // One side of an "or" could hide the other.
        assertThat(groups(SELECTOR, LABEL_LIST.matcher(withVariablesSet(query)).replaceAll("")))
                .isNotEmpty()
                .allSatisfy(selector -> assertThat(query(selector)).as(selector).isNotEmpty());
    }

    private static List<String> labelsIn(String title) {
        return dashboard.findParents("targets").stream()
                .filter(panel -> panel.get("title").stringValue().equals(title))
                .flatMap(panel -> query(panel.at("/targets/0/expr").stringValue()).stream())
                .map(JsonNode::toString)
                .toList();
    }

    /** Returns the labels of each series in the answer. */
    private static List<JsonNode> query(String query) {
        return get("/query?query={query}", withVariablesSet(query)).findValues("metric");
    }

    /** Grafana's "All" would also match a series that lacks the label. */
    private static String withVariablesSet(String query) {
        return query.replace("$__rate_interval", "1m").replaceAll("\\$(job|instance|name)\\b", ".+");
    }

    private static JsonNode get(String path, Object... variables) {
        return prometheus.get().uri(path, variables).retrieve().body(JsonNode.class);
    }

    private static Stream<String> groups(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1));
    }

    private static void scrape(String targets) throws IOException {
        Files.writeString(Path.of(System.getenv("TIMERWHEEL_TEST_PROMETHEUS_TARGETS")), targets);
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(assertion);
    }
}
