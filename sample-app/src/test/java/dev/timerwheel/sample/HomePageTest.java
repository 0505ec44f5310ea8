package dev.timerwheel.sample;

import static dev.timerwheel.support.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.core.env.Environment;
import org.springframework.test.annotation.DirtiesContext;

/** A visitor's walk through the home page. It leaves its screenshots in {@code target}. */
@BrowserTest
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {
            // So that a busy machine cannot time out a call that is meant to be fast.
            "timer-wheel.timeouts.limit.QuoteService.quote=2s",
            "timer-wheel.timeouts.limit.OrderService.extend=30s",
            "timer-wheel.web.routes.orders.limit=30s"
        })
@DirtiesContext
class HomePageTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    @BeforeEach
    void open(@Autowired Environment app) {
        browser.open(new Visitor(app).url("/"));
    }

    @Test
    void aHungSupplierIsStoppedAndTheConsoleSaysWhere() throws IOException {
        press("#hang", "The supplier now takes a minute");
        press("#slow-call", "Stopped by a limit, as intended");
        press("#place button", "No order was stored");
        assertThat(browser.find("#message").getDomAttribute("class")).isEqualTo("stopped");
        press("#hang", "The supplier answers again");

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
        press("#orders .confirm", "Stopped by a limit, as intended");
        inTheConsole(() -> {
            browser.type("#filter", "OrderService.confirm");
            browser.awaitTextWith(".timeout .last", "waiting on jdbc");
            browser.click(".timeout summary");
            browser.awaitTextWith(".frames", "OrderService.confirm(");
        });
        assertThat(browser.text("#orders .status")).startsWith("held for");
        browser.resize(390, 844);
        browser.screenshot("home-phone");
        assertThat(browser.number("return document.documentElement.scrollWidth"))
                .isLessThanOrEqualTo(390);

        press("#orders .lock", "is free again");
        press("#orders .confirm", "Confirmed order");
        browser.awaitText("#orders .status", "confirmed");
    }

    @Test
    void theWheelsButtonsShowInTheConsole() {
        press("#arm-one", "Armed a 5 s timer");
        press("#arm-many", "Armed 100,000 timers");
        press("#arm-coarse", "Armed 1,000 coarse timers");
        press("#read-clock", "The lowres clock says");
        press("#restart", "Restarted the loops");

        inTheConsole(() -> {
            browser.awaitText(".generation", "1");
            assertThat(browser.text("#pending")).matches("\\d{2,3},\\d{3}");
            assertThat(browser.text("#contexts")).contains("last filled");
            eventually(() -> assertThat(browser.all(".context .coarse .lit")).isNotEmpty());
        });
    }

    private static void press(String button, String answer) {
        browser.click(button);
        browser.awaitTextWith("#message", answer);
    }

    private static void inTheConsole(Runnable steps) {
        browser.driver().switchTo().frame("console");
        browser.awaitText("#state", "running");
        steps.run();
        browser.driver().switchTo().defaultContent();
    }
}
