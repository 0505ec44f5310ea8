package dev.timerwheel.sample;

import static dev.timerwheel.support.Browser.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.support.ui.Select;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.env.Environment;
import org.springframework.test.annotation.DirtiesContext;
import tools.jackson.databind.JsonNode;

/** The console while the supplier hangs, and eight callers make the limit of a quote fire about 28 times a second. */
@BrowserTest
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {
            "timer-wheel.overload.exclude=QuoteService.quote",
            "timer-wheel.web.routes.orders.limit=30s",
            "timer-wheel.web.accept-header=true"
        })
@DirtiesContext
class ConsoleInAnIncidentTest {

    private static final String QUOTE = "QuoteService.quote";
    private static final String EDITED = "OrderService.extend";

    @RegisterExtension
    static final Browser browser = new Browser();

    private static Visitor visitor;
    private static Callers callers;
    private static long order;

    @Autowired
    TimerTemplate timers;

    @BeforeAll
    static void hangTheSupplier(@Autowired Environment app) throws Exception {
        visitor = new Visitor(app);
        change(QUOTE, "{\"limit\": \"30s\"}");
        order = visitor.placeOrder();
        undo(QUOTE);
        visitor.send("PUT", "/demo/trouble/supplier?hanging=true");
        startCallers();
        eventually(() -> assertThat(entry(QUOTE).get("timeouts").intValue()).isGreaterThan(50));
    }

    @AfterEach
    void undoTheEdit() throws Exception {
        undo(EDITED);
    }

    @AfterAll
    static void stop() throws InterruptedException {
        callers.stop();
    }

    @Test
    void everyLookTellsWhichLimitFiresSinceWhenOnWhatAndWhereAndSoDoesOneAfterwards() throws Exception {
        open(QUOTE);
        assertThat(browser.text(".firing")).matches("timing out since \\d\\d:\\d\\d:\\d\\d, now \\d+%");
        browser.awaitTextWith(".last", "waiting on http", "Market.bestPrice");
        assertThat(browser.text("#clients")).contains("http: PriceSupplier (supplier)");

        await().pollInSameThread()
                .during(ofSeconds(4))
                .atMost(ofSeconds(45))
                .failFast(() -> assertThat(browser.text(".frames")).contains("Market.bestPrice("))
                .until(() -> true);
        browser.screenshot("console-incident");

        callers.stop();
        try {
            open(QUOTE);
            browser.awaitTextWith(".frames", "Market.bestPrice(");
        } finally {
            startCallers();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1280, 390})
    void applyStaysPutWhileTroubleComesAndGoesInItsRowAndAboveIt(int width) throws Exception {
        timers.named("aim-" + width + "-one").run(ofSeconds(60), () -> {});
        timers.named("aim-" + width + "-other").run(ofSeconds(60), () -> {});
        browser.resize(width, 1400);
        browser.open(visitor.url("/actuator/timerwheelui"));
        browser.awaitText("#state", "running");
        browser.type("#filter", "aim-" + width);
        browser.click(".timeout:nth-child(2) summary");
        String upper = browser.text(".timeout:nth-child(1) .name");
        String lower = browser.text(".timeout:nth-child(2) .name");
        browser.driver().executeScript("""
                window.places = new Set();
                (function look() {
                  const { x, y } = document.querySelector('[open] [name=apply]').getBoundingClientRect();
                  places.add(`${x},${y}`);
                  requestAnimationFrame(look);
                })()""");

        CompletableFuture<Void> freed = new CompletableFuture<>();
        Callers stuck = new Callers(4, () -> overrun(lower, freed));
        Callers stuckAbove = new Callers(1, () -> overrun(upper, freed));
        try {
            browser.awaitTextWith("[open] .overruns", "Still running");
            change(lower, "{\"limit\": \"1ms\", \"ttl\": \"1h\"}");
            browser.awaitTextWith("[open] [name=undo]", "Undo");
        } finally {
            freed.complete(null);
            stuck.stop();
            stuckAbove.stop();
        }
        browser.awaitTextWith("[open] .frames", "overrun");
        browser.awaitText("[open] .overruns", "");
        browser.screenshot("console-incident-" + width);

        assertThat(browser.strings("return [...places]")).hasSize(1);
    }

    @Test
    void anEmptyFieldIsRefusedAndTheLooseningStays() throws Exception {
        change(EDITED, "{\"limit\": \"5s\"}");
        open(EDITED);

        browser.type("[name=limit]", Keys.ENTER);

        browser.awaitTextWith("output", "Not changed.", "Type a limit");
        assertThat(entry(EDITED).get("limitMillis").intValue()).isEqualTo(5000);
    }

    @Test
    void theFormTellsThePresentStateAndWhatUndoRestores() throws Exception {
        open(EDITED);
        apply("5 s");
        assertThat(browser.text("[name=undo]")).isEqualTo("Undo: back to 1 s");
        browser.awaitTextWith(".setting", "Changed to 5 s, until ", "Configured by its annotation: 1 s.");

        undo(EDITED);
        browser.awaitText("output", "");
        assertThat(browser.text(".setting")).isEqualTo("Set by its annotation, in the mode INTERRUPT.");

        apply("6 s");
        change(EDITED, "{\"limit\": \"6s\", \"ttl\": \"1ms\"}");
        browser.awaitText(".limit", "1 s");
        assertThat(browser.text("output")).isEmpty();
        assertThat(browser.find("[name=limit]").getDomProperty("value")).isEqualTo("1 s");
        assertThat(browser.find("[name=undo]").isDisplayed()).isFalse();

        apply("7 s");
        browser.click("[name=undo]");
        browser.awaitText("output", "Undone. Back to 1 s.");
    }

    @Test
    void anEditKeepsTheDurationOfTheChangeUnlessAnotherIsChosen() throws Exception {
        change(EDITED, "{\"limit\": \"5s\"}");
        open(EDITED);
        apply("6 s");
        assertThat(browser.text("output")).endsWith("until undone.");
        assertThat(entry(EDITED).has("overrideEndsAt")).isFalse();

        change(EDITED, "{\"limit\": \"7s\", \"ttl\": \"3h\"}");
        Instant end = endOfTheChange();
        browser.awaitText(".limit", "7 s");
        apply("8 s");
        assertThat(endOfTheChange()).isCloseTo(end, within(30, ChronoUnit.SECONDS));

        new Select(browser.find("[name=ttl]")).selectByVisibleText("5 minutes");
        apply("9 s");
        assertThat(endOfTheChange()).isCloseTo(Instant.now().plusSeconds(300), within(60, ChronoUnit.SECONDS));
    }

    @Test
    void aLimitIsAcceptedAsThePagePrintsItAndRepeatedBackUnlessItIsAmbiguous() throws Exception {
        open(EDITED);
        apply("2 min");
        apply("3,446 ms");
        assertThat(entry(EDITED).get("limitMillis").intValue()).isEqualTo(3446);
        apply("1.1 s", "1,100 ms");
        apply("1m30s", "90 s");
        apply("none", "no limit");
        apply(" 1.5 H ", "90 min");

        for (String ambiguous : new String[] {"1,5 s", "1.000 ms", "0,500 s", "0 s"}) {
            browser.type("[name=limit]", ambiguous, Keys.ENTER);
            browser.awaitTextWith("output", "Not changed.", "'" + ambiguous + "'");
        }
        assertThat(entry(EDITED).get("limitMillis").intValue()).isEqualTo(90 * 60_000);
    }

    @Test
    void aCallOverAReportOnlyLimitIsMarkedAndExplainedLikeATimeout() throws Exception {
        String confirm = "OrderService.confirm";
        change(confirm, "{\"limit\": \"1s\", \"reportOnly\": true}");
        visitor.send("POST", "/orders/" + order + "/extend");
        visitor.send("PUT", "/demo/trouble/lock/" + order);
        FutureTask<?> confirming = new FutureTask<>(() -> visitor.send("POST", "/orders/" + order + "/confirm"));
        new Thread(confirming).start();
        eventually(() -> assertThat(entry(confirm).get("exceeded").intValue()).isOne());
        visitor.send("DELETE", "/demo/trouble/lock");
        confirming.get();

        open(confirm);

        browser.awaitTextWith(".recent li", "not stopped (report-only)", "waiting on jdbc", "OrderService.confirm(");
        assertThat(browser.text(".recent .spent")).contains("jdbc");
        assertThat(browser.text(".firing")).startsWith("over its limit since");
        assertThat(browser.text(".counts")).startsWith("0 calls timed out. 1 went over");
    }

    @Test
    void aRequestThatEndsByItsCallersHeaderHasARow() throws Exception {
        change("QuoteService.quoteOrLastClose", "{\"limit\": \"30s\"}");
        visitor.getWithBudget("/quotes/acme/or-last-close", 1500);

        open("X-Request-Timeout-Ms");

        assertThat(browser.text(".limit")).isEqualTo("per call");
        browser.awaitTextWith(".last", "waiting on http");
    }

    @Test
    void anOverloadedNameSaysSinceWhenHowMuchItRefusesAndWhereItsCallsQueued() throws Exception {
        Callers tooMany = Callers.overloading(timers);
        try {
            eventually(
                    () -> assertThat(entry("reports").path("refused").asInt(0)).isGreaterThan(20));
            open("reports");

            eventually(() -> assertThat(browser.text(".overloaded"))
                    .matches("overloaded since \\d\\d:\\d\\d:\\d\\d, \\d+% refused"));
            assertThat(browser.text(".counts")).containsPattern("[\\d,]+ refused for overload");
            assertThat(browser.find(".history .refusals").getSize().width).isPositive();
            browser.awaitTextWith(".last", "on pool");
        } finally {
            tooMany.stop();
        }
    }

    private Object overrun(String name, CompletableFuture<Void> until) {
        return timers.named(name).withMode(TimeoutMode.COOPERATIVE).call(ofMillis(200), until::join);
    }

    private static void startCallers() {
        callers = new Callers(8, () -> visitor.send("GET", "/quotes/acme"));
    }

    /** Opens the worst row that has this text in its name. */
    private static void open(String name) {
        browser.open(visitor.url("/actuator/timerwheelui"));
        browser.awaitText("#state", "running");
        browser.type("#filter", name);
        browser.click(".timeout summary");
        assertThat(browser.text(".timeout .name")).isEqualTo(name);
        eventually(() -> assertThat(browser.text(".inside")).containsPattern("after|took|No call"));
    }

    private static void apply(String limit) {
        apply(limit, limit);
    }

    private static void apply(String typed, String repeated) {
        browser.type("[name=limit]", typed, Keys.ENTER);
        browser.awaitTextWith("output", "Applied on this instance: " + repeated + ", until ");
    }

    private static Instant endOfTheChange() throws Exception {
        return Instant.parse(entry(EDITED).get("overrideEndsAt").stringValue());
    }

    private static JsonNode entry(String name) throws Exception {
        return visitor.json("GET", "/actuator/timerwheel/" + name);
    }

    private static void change(String name, String json) throws Exception {
        assertThat(visitor.send("POST", "/actuator/timerwheel/" + name, json).statusCode())
                .isEqualTo(200);
    }

    private static void undo(String name) throws Exception {
        visitor.send("DELETE", "/actuator/timerwheel/" + name);
    }
}
