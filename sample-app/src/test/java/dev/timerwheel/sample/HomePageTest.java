package dev.timerwheel.sample;

import static dev.timerwheel.support.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.durable.DurableTimers;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.test.annotation.DirtiesContext;
import tools.jackson.databind.JsonNode;

/** A visitor's walk through the home page. It leaves its screenshots in {@code target}. */
@BrowserTest
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {
            // So that a busy machine cannot time out a call that is meant to be fast.
            "timer-wheel.timeouts.limit.QuoteService.quote=2s",
            "timer-wheel.timeouts.limit.OrderService.extend=30s",
            "timer-wheel.web.routes.order-list.limit=30s",
            "sample.hold=10m",
            "timer-wheel.web.routes.orders.limit=30s"
        })
@DirtiesContext
class HomePageTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    private Visitor visitor;

    @BeforeEach
    void openWithNoTroubleAndNoHeldOrder(@Autowired Environment app) throws Exception {
        visitor = new Visitor(app);
        visitor.send("PUT", "/demo/trouble/supplier?hanging=false");
        visitor.send("DELETE", "/demo/trouble/lock");
        for (JsonNode order : visitor.json("GET", "/orders")) {
            visitor.send("POST", "/orders/" + order.get("id") + "/confirm");
        }
        browser.open(visitor.url("/"));
    }

    @Test
    void aPhonesFirstScreenSaysWhatThisIsAndOffersAFirstStep() throws IOException {
        browser.resize(360, 640);

        assertThat(browser.text("header")).contains("Timer Wheel", "Timeouts for Spring Boot that stop the work");
        assertThat(browser.number("return document.querySelector('#slow-call').getBoundingClientRect().bottom"))
                .isLessThan(640);
        assertThat(browser.number("return document.documentElement.scrollWidth"))
                .isLessThanOrEqualTo(360);
        press("#fallback", "the fallback answered");
        browser.screenshot("home-phone-first");
    }

    @Test
    void aHungSupplierIsStoppedAndTheConsoleSaysWhere() throws IOException {
        press("#slow-call", "the limit of QuoteService.quote is 2,000 ms. The supplier was too slow");
        press("#hang", "The supplier now takes a minute");
        press("#place button", "The supplier was too slow, so the calls to it were cancelled. Nothing was written.");
        assertThat(browser.find("#expiry .message").getDomAttribute("class")).isEqualTo("message stopped");

        inTheConsole(() -> {
            browser.awaitTextWith("#clients", "jdbc", "http");
            assertThat(browser.text("#clients")).doesNotContain("not reached");
            assertThat(browser.text("#timeouts")).containsIgnoringWhitespaces("OrderService.latest report-only");
            browser.type("#filter", "QuoteService.quote");
            browser.awaitTextWith(".timeout .last", "waiting on http", "Market.");
        });
        browser.screenshot("home");
    }

    @Test
    void anOrderWhoseRowIsLockedIsConfirmedOnlyOnceItIsFree() throws IOException {
        press("#place button", "Placed order");
        browser.awaitTextWith("#orders li", "10 ACME at 443.58", "held for");
        press("#orders .extend", "Extended order");
        inTheConsole(() -> browser.awaitTextWith("#durable", "order-expiry", "1 pending"));

        press("#orders .lock", "Another transaction holds the row");
        press("#orders .confirm", "the limit of OrderService.confirm is 1,000 ms. It was waiting for the locked row.");
        inTheConsole(() -> {
            browser.type("#filter", "OrderService.confirm");
            browser.awaitTextWith(".timeout .last", "waiting on jdbc");
            browser.click(".timeout summary");
            browser.awaitTextWith(".frames", "OrderService.confirm(");
        });
        assertThat(browser.text("#orders .status")).startsWith("held for").endsWith("row locked");
        browser.resize(390, 844);
        browser.driver().executeScript("document.getElementById('expiry').scrollIntoView()");
        browser.screenshot("home-phone");
        assertThat(browser.number("return document.documentElement.scrollWidth"))
                .isLessThanOrEqualTo(390);

        press("#orders .lock", "is free again");
        press("#orders .confirm", "Confirmed order");
        browser.awaitText("#orders .status", "confirmed");
    }

    @Test
    void anOrderThatCannotExpireWhileItsRowIsLockedSaysSo(
            @Autowired JdbcClient database, @Autowired DurableTimers timers) throws Exception {
        long order = visitor.placeOrder();
        String row = "#order-" + order;
        database.sql("update orders set held_until = current_timestamp where id = ?")
                .param(order)
                .update();
        visitor.send("PUT", "/demo/trouble/lock/" + order);
        timers.schedule(OrderService.EXPIRY, Long.toString(order), Duration.ZERO);

        browser.awaitTextWith(row + " .status", "cannot expire it while its row is locked");
        assertThat(browser.text(row + " .row")).isEqualTo("Unlock its row");

        press(row + " .lock", "is free again");
        browser.awaitText(row + " .status", "expired");
    }

    @Test
    void aDoubleClickMakesOneOrderOfWhatWasTyped() throws Exception {
        long before = visitor.placeOrder();
        browser.type("[name=symbol]", "ACME ");
        browser.type("[name=quantity]", "1,000");

        // One click comes before the answer, and one after it. The page times them, since the driver may be slow.
        browser.driver().executeAsyncScript("""
                const place = document.querySelector('#place button');
                place.click();
                place.click();
                setTimeout(() => arguments[0](place.click()), 400);""");

        awaitRest();
        browser.awaitTextWith("#orders li", "#" + (before + 1) + ": 1,000 ACME");
        assertThat(visitor.placeOrder()).isEqualTo(before + 2);
    }

    @Test
    void everyOrderCanBeReachedBehindTenLaterOnes() throws Exception {
        long oldest = visitor.placeOrder();
        for (int later = 0; later < 10; later++) {
            visitor.placeOrder();
        }
        browser.awaitTextWith("#orders li", "#" + (oldest + 10));

        press("#order-" + oldest + " .confirm", "Confirmed order " + oldest);
        browser.click("#older");

        eventually(
                () -> assertThat(browser.find("#order-" + oldest + " .status").getDomProperty("textContent"))
                        .isEqualTo("confirmed"));
    }

    @Test
    @EnabledIfEnvironmentVariable(named = Postgres.URL, matches = ".+")
    @ExtendWith(OutputCaptureExtension.class)
    void whenPostgresIsGoneThePageSaysSoAndTheLogHasNoPassword(CapturedOutput log) throws Exception {
        String url = Postgres.emptySchema("outage");
        Relay network = Relay.to(url);
        try (network;
                ConfigurableApplicationContext app = new SpringApplicationBuilder(SampleApplication.class)
                        .properties(
                                "server.port=0",
                                "server.shutdown=immediate",
                                "timer-wheel.timeouts.limit.QuoteService.quote=2s")
                        .run(Postgres.arguments(network.inPlaceOf(url)))) {
            browser.open(new Visitor(app.getEnvironment()).url("/"));
            press("#place button", "Placed order");
            browser.awaitTextWith("#orders li", "held for");

            network.close();

            String cause = "The database is not answering: Connection to 127.0.0.1:" + network.port() + " refused";
            browser.awaitTextWith("#offline", cause);
            press("#orders .confirm", "the limit of OrderService.confirm is 1,000 ms");
            assertThat(browser.text("#expiry .message")).startsWith(cause).containsPattern("Stopped after [\\d,]+ ms");
            press("#place button", "the limit of orders is 3,000 ms");
            assertThat(browser.text("#expiry .message")).startsWith(cause).endsWith("Nothing was written.");
            assertThat(browser.find("#expiry .message").getDomAttribute("class"))
                    .isEqualTo("message bad");
            browser.screenshot("home-outage");
            browser.open("about:blank");
        }
        assertThat(log).contains("Tomcat started").doesNotContain(Postgres.password());
    }

    @Test
    void aFloodedBrokerageRefusesTheExcessAndKeepsAnswering() throws Exception {
        press("#flood", "Flooding for");
        eventually(() -> assertThat(browser.text("figcaption .refused")).matches("[1-9].* refused at once"));
        press("#place button", "Placed order");
        browser.awaitTextWith("#overload .message", "The flood is over");
        browser.driver().executeScript("document.getElementById('overload').scrollIntoView()");
        browser.screenshot("home-flood");

        JsonNode flood = visitor.json("GET", "/demo/trouble").get("flood");
        List<JsonNode> lateInTheFlood = flood.get("seconds")
                .valueStream()
                .filter(second -> second.get("offered").intValue() > ValuationController.ROOM_PER_SECOND)
                .skip(5)
                .toList();
        // In a plain queue, more time out than are answered. The bounds leave room for a busy machine.
        assertThat(total("answered", lateInTheFlood))
                .as("%s", flood)
                .isGreaterThan(2 * total("failed", lateInTheFlood))
                .isGreaterThan(lateInTheFlood.size() * ValuationController.ROOM_PER_SECOND / 3);
        assertThat(browser.all(".bars div")).hasSameSizeAs(flood.get("seconds"));
    }

    @Test
    void theWheelsButtonsShowInTheConsole() {
        press("#arm-one", "Armed a 5 s timer");
        press("#arm-many", "Armed 100,000 timers");
        press("#arm-coarse", "Armed 1,000 coarse timers");
        press("#read-clock", "The cached clock says");
        press("#restart", "Restarted the loops");

        inTheConsole(() -> {
            browser.awaitText(".generation", "1");
            assertThat(browser.text("#pending")).matches("\\d{2,3},\\d{3}");
            assertThat(browser.text("#contexts")).contains("last filled");
            eventually(() -> assertThat(browser.all(".context .coarse .lit")).isNotEmpty());
        });
    }

    private static int total(String outcome, List<JsonNode> seconds) {
        return seconds.stream()
                .mapToInt(second -> second.get(outcome).intValue())
                .sum();
    }

    private static void press(String button, String answer) {
        String section = browser.find("section:has(" + button + ")").getDomAttribute("id");
        browser.click(button);
        browser.awaitTextWith("#" + section + " .message", answer);
        awaitRest();
    }

    /** Until then a button ignores clicks, and the page may scroll. */
    private static void awaitRest() {
        eventually(() ->
                assertThat(browser.all("button[aria-disabled]:not(#flood)")).isEmpty());
    }

    private static void inTheConsole(Runnable steps) {
        browser.driver().switchTo().frame("console");
        browser.awaitText("#state", "running");
        steps.run();
        browser.driver().switchTo().defaultContent();
    }
}
