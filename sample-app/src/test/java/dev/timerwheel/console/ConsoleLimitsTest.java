package dev.timerwheel.console;

import static dev.timerwheel.support.Browser.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.interactions.Actions;
import org.springframework.context.ConfigurableApplicationContext;

/** Reading and changing limits in the console. Each test has names of its own, and filters the page by them. */
@BrowserTest
class ConsoleLimitsTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    private static ConfigurableApplicationContext app;
    private static VirtualTime time;
    private static TimerTemplate timers;

    static class Search {

        @WheelTimeout("100ms")
        public void find(Runnable body) {
            body.run();
        }
    }

    @BeforeAll
    static void start() {
        app = ConsoleApplication.with(VirtualTime.class, Search.class)
                .run(ConsoleApplication.WRITABLE, "--timer-wheel.timeouts.report-only=Search.find");
        time = app.getBean(VirtualTime.class);
        timers = app.getBean(TimerTemplate.class);
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @Test
    void aReportOnlyLimitIsEnforcedAtItsSuggestionForAWhile() {
        Search search = app.getBean(Search.class);
        for (int i = 0; i < 1000; i++) {
            search.find(() -> time.advance(ofMillis(120)));
        }
        open("Search.find");
        assertThat(browser.text(".report-only")).isEqualTo("report-only");
        assertThat(browser.text(".over")).isEqualTo("1,000");
        assertThat(width(".chart .p50") / width(".chart .limit-mark")).isBetween(1.15, 1.25);
        String suggestion = browser.text(".suggested");
        assertThat(suggestion).matches("1[89]\\d ms");

        browser.click(".timeout summary");
        browser.click("[name=suggest]");
        browser.click("[name=reportOnly]");
        browser.click("[name=apply]");

        browser.awaitText(".limit", suggestion);
        assertThat(browser.text(".changed")).matches("changed until .*\\d\\d:\\d\\d:\\d\\d");
        search.find(() -> time.advance(ofMillis(120)));
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> search.find(() -> time.advance(ofMillis(200))));

        time.advance(ofMinutes(30));
        browser.awaitText(".limit", "100 ms");
        assertThat(browser.text(".timeout summary"))
                .containsIgnoringWhitespaces("Search.find report-only")
                .doesNotContain("changed");
    }

    @Test
    void aTimeoutShowsWhereItsTimeWentAndWhoseLimitItWas() {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.named("checkout")
                        .run(
                                ofMillis(740),
                                () -> timers.named("<i>payment</i>").run(ofMinutes(1), () -> {
                                    waitOn("jdbc", 300);
                                    waitOn("http", 440);
                                })));
        open("payment");

        browser.awaitTextWith(".last", "after 740 ms, by the limit of checkout, waiting on http");
        browser.click(".timeout summary");
        browser.awaitTextWith(".recent .spent", "jdbc 300 ms", "http 440 ms");
        assertThat(browser.text(".name")).isEqualTo("<i>payment</i>");
    }

    @Test
    void theWorstComeFirstButNothingMovesOrIsWipedUnderAnEdit() {
        call("rank-idle", 1);
        call("rank-close", 90);
        timeOut("rank-failing");
        call("rank-failing", 1);
        open("rank-");
        assertThat(names()).containsExactly("rank-failing", "rank-close", "rank-idle");

        browser.click(".timeout:nth-child(2) summary");
        browser.type("[open] [name=limit]", "12");
        for (int i = 0; i < 3; i++) {
            timeOut("rank-idle");
        }
        browser.awaitText(".timeout:nth-child(3) .over", "3");
        press("34ms");

        assertThat(names()).containsExactly("rank-failing", "rank-close", "rank-idle");
        assertThat(browser.find("[open] [name=limit]").getDomProperty("value")).isEqualTo("1234ms");

        browser.click(".timeout[open] summary");
        eventually(() -> assertThat(names()).containsExactly("rank-idle", "rank-failing", "rank-close"));
        assertThat(browser.driver().switchTo().activeElement().getText()).startsWith("rank-close");
    }

    @Test
    void aLimitThatFailsNowOutranksThoseThatFailedMinutesAgoAndItsHistoryShowsSinceWhen() {
        timeOut("now-once");
        for (int i = 0; i < 20; i++) {
            timeOut("now-earlier");
        }
        for (int i = 0; i < 5000; i++) {
            call("now-failing", 60);
        }
        long beganMillis = time.clock().millis() + 100;
        for (int i = 0; i < 600; i++) {
            timeOut("now-failing");
        }
        timeOut("now-stray");
        open("now-");

        assertThat(names()).containsExactly("now-failing", "now-stray", "now-earlier", "now-once");
        String began = browser.strings("return [new Date(" + beganMillis + ").toLocaleTimeString('en-GB')]")
                .get(0);
        assertThat(browser.text(".firing")).startsWith("timing out since ").endsWith(began + ", now 100%");
        assertThat(browser.find(".history title").getDomProperty("textContent"))
                .isEqualTo("In the last 10 min: 5,600 calls, 600 over the limit, 0 refused");
        // Six minutes of calls, of which the last is red.
        assertThat(width(".history .all-calls") / width(".history")).isBetween(0.58, 0.64);
        assertThat(width(".history .late") / width(".history")).isBetween(0.08, 0.14);

        time.advance(ofMinutes(1));
        eventually(() -> assertThat(browser.text("#timeouts")).doesNotContain("timing out"));
    }

    @Test
    void aLimitThatEachCallBringsIsNotPinnedByAChangeThatOnlyReports() {
        call("own-limit", 1);
        open("own-limit");
        browser.click(".timeout summary");
        browser.click("[name=apply]");
        browser.awaitTextWith("output", "Not changed.", "Type a limit");

        browser.click("[name=reportOnly]");
        browser.click("[name=apply]");

        browser.awaitTextWith("output", "Applied on this instance: each call's own limit, report-only, until ");
        assertThat(browser.find("[name=limit]").getDomProperty("value")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET /a/{id};v=1?x=%2F&y=a+b,c#é", "<img src=x id=injected>", "..", "report.json"})
    void anyNameStaysTextAndIsChangedAndUndoneByKeyboard(String name) {
        call(name, 1);
        open(name);
        assertThat(names()).containsExactly(name);
        assertThat(browser.all("#injected")).isEmpty();

        press(Keys.TAB, Keys.ENTER, Keys.TAB, "2s", Keys.ENTER);
        browser.awaitText(".limit", "2 s");
        assertThat(limitOf(name)).isEqualTo(ofSeconds(2));
        assertThat(browser.text(".no-recent")).isEqualTo("No call has gone over this limit.");

        press(Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER);
        browser.awaitText(".limit", "100 ms");
        assertThat(limitOf(name)).isEqualTo(ofMillis(100));
    }

    @Test
    void aBadLimitIsRefusedInTheServersWordsAndStaysToBeCorrected() {
        call("typo", 1);
        open("typo");
        browser.click(".timeout summary");

        browser.type("[name=limit]", "soon", Keys.ENTER);

        browser.awaitTextWith("output", "Not changed.", "soon");
        assertThat(limitOf("typo")).isEqualTo(ofMillis(100));
        browser.awaitText(".calls", "2");
        assertThat(browser.find("[name=limit]").getDomProperty("value")).isEqualTo("soon");
    }

    private static void open(String filter) {
        browser.open(ConsoleApplication.consoleOf(app));
        browser.awaitText("#state", "running");
        browser.type("#filter", filter);
    }

    private static void press(CharSequence... keys) {
        new Actions(browser.driver()).sendKeys(keys).perform();
    }

    private static List<String> names() {
        return browser.strings("return [...document.querySelectorAll('.timeout .name')].map(name => name.innerText)");
    }

    private static double width(String selector) {
        return browser.find(selector).getSize().width;
    }

    private static void call(String name, int millis) {
        timers.named(name).run(ofMillis(100), () -> time.advance(ofMillis(millis)));
    }

    private static void timeOut(String name) {
        assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> call(name, 100));
    }

    private static Duration limitOf(String name) {
        return timers.named(name)
                .call(ofMillis(100), () -> Deadline.current().orElseThrow().remaining());
    }

    private static void waitOn(String client, int millis) {
        Deadline.Registration waiting = Deadline.blockedOn(client);
        time.advance(ofMillis(millis));
        waiting.close();
    }
}
