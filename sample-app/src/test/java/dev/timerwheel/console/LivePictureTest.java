package dev.timerwheel.console;

import static dev.timerwheel.support.Browser.eventually;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Precision;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.support.Color;
import org.springframework.context.ConfigurableApplicationContext;

/** How the console draws an application. It leaves its screenshots in {@code target}. */
@BrowserTest
class LivePictureTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    private ConfigurableApplicationContext app;
    private VirtualTime time;
    private TimerTemplate timers;

    @AfterEach
    void stopTheApplication() {
        app.close();
    }

    @Test
    void followsATimerDownTheLevelsAndTellsACascadeFromAFiring() {
        open();
        assertThat(browser.all(".context .precise .slot")).hasSize(2 * 6 * 64);
        assertThat(browser.all(".context .coarse .slot")).hasSize(2 * 8 * 64);
        assertThat(litSlots()).isEmpty();

        timers.schedule(ofSeconds(5), () -> {});
        eventually(() -> assertThat(litSlots()).containsExactly("L2/1"));
        assertThat(browser.text(".next-expiry")).isEqualTo("in 4.1 s to 8.2 s");
        assertThat(browser.text(".next-step")).isEqualTo("precise L2 slot 1 cascades in 4.1 s");
        time.advance(ofMillis(4096));
        eventually(() -> assertThat(litSlots()).containsExactly("L1/14"));
        time.advance(ofMillis(896));
        eventually(() -> assertThat(litSlots()).containsExactly("L0/8"));
        assertThat(browser.text(".next-expiry")).isEqualTo("in 8 ms");
        assertThat(browser.text(".next-step")).isEqualTo("precise L0 slot 8 fires");
        time.advance(ofMillis(8));
        eventually(() -> assertThat(litSlots()).isEmpty());

        app.getBean(TimerWheel.class).stop();
        browser.awaitText("#state", "stopped");
        assertThat(browser.text(".generation")).isEqualTo("1");
    }

    @Test
    void isSelfContainedFitsAPhoneAndIsReadableInLightAndDark() throws IOException {
        open();
        timers.named("com.example.billing.MonthlyStatementGenerator.renderAndArchiveStatement")
                .run(ofMillis(1250), () -> time.advance(ofMillis(700)));
        timers.withPrecision(Precision.COARSE).schedule(ofSeconds(9), () -> {});
        browser.awaitText(".timeout .limit", "1,250 ms");
        browser.click(".timeout summary");

        assertThat(browser.text("#read-only")).contains("management.endpoint.timerwheel.access=unrestricted");
        assertThat(browser.find(".timeout form").isDisplayed()).isFalse();
        assertThat(browser.strings("return performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allMatch(url ->
                        url.startsWith("http://127.0.0.1:" + ConsoleApplication.port(app) + "/actuator/timerwheel"));

        for (String scheme : List.of("light", "dark")) {
            browser.prefer(scheme);
            browser.screenshot("console-" + scheme);
            double card = luminance(".card", "background-color");
            assertThat(card < 0.5).isEqualTo(scheme.equals("dark"));
            for (String text : List.of(".name", "small", "#state", ".warn", ".bad", ".precise h3", ".coarse h3")) {
                assertThat(contrast(luminance(text, "color"), card)).as(text).isGreaterThan(4.5);
            }
            double unlit = luminance(".slot:not(.lit, .now)", "background-color");
            for (String lit : List.of(".legend .precise i", ".legend .coarse i", ".legend .next", ".p50")) {
                assertThat(contrast(luminance(lit, "background-color"), unlit))
                        .as(lit)
                        .isGreaterThan(3);
            }
        }

        browser.resize(390, 1800);
        browser.screenshot("console-phone");
        assertThat(browser.strings("""
                return [...document.querySelectorAll('body *')]
                  .filter(element => element.getBoundingClientRect().right > 390).map(element => element.outerHTML)""")).as("what sticks out").isEmpty();
        assertThat(browser.text(".timeout summary"))
                .containsIgnoringWhitespaces("Limit 1,250 ms Suggested – Calls 1 Over limit 0");
        assertThat(browser.strings("""
                const lines = new Map();
                for (const word of [...document.querySelector('.timeout .name').childNodes].filter(node => node.data)) {
                  for (let i = 0; i < word.length; i++) {
                    const letter = new Range();
                    letter.setStart(word, i);
                    letter.setEnd(word, i + 1);
                    const { top } = letter.getBoundingClientRect();
                    lines.set(top, (lines.get(top) ?? '') + word.data[i]);
                  }
                }
                return [...lines.values()]"""))
                .as("the lines of the long name")
                .hasSizeGreaterThan(1)
                .allMatch(line -> line.matches("(com|example|billing|render|[A-Z]).*"));
        assertThat(browser.find(".context .slot").getSize().width).isGreaterThanOrEqualTo(8);
    }

    @Test
    void sixteenContextsAndAThousandNamesStayAShortPage() {
        app = ConsoleApplication.with().run("--timer-wheel.loops=16");
        timers = app.getBean(TimerTemplate.class);
        for (int i = 0; i < 1000; i++) {
            timers.named("name-" + i).run(ofSeconds(60), () -> {});
        }
        browser.open(ConsoleApplication.consoleOf(app));

        browser.awaitText("#shown", "The worst 25 of 1,000.");
        assertThat(browser.all(".timeout")).hasSize(25);
        browser.click("#more");
        assertThat(browser.all(".timeout")).hasSize(50);
        browser.type("#filter", "NAME-999");
        assertThat(browser.all(".timeout .name"))
                .singleElement()
                .matches(name -> name.getText().equals("name-999"));

        assertThat(browser.all(".context")).hasSize(16);
        assertThat(browser.all(".context .slot")).hasSize(2 * 14 * 64);
        browser.click(".context:last-child summary");
        eventually(() -> assertThat(browser.all(".context:last-child .slot")).hasSize(14 * 64));
    }

    @Test
    void theLowresCacheShowsItsLastFillingLongAfterTheReadingIsDropped() {
        app = ConsoleApplication.with().run("--timer-wheel.loops=1");
        browser.open(ConsoleApplication.consoleOf(app));
        browser.awaitText(".filled", "never filled");

        app.getBean(TimerTemplate.class).lowresNanoTime();

        eventually(() -> assertThat(browser.text(".facts")).containsPattern("empty\\s+last filled [\\d.]+ s ago"));
    }

    private void open() {
        app = ConsoleApplication.with(VirtualTime.class).run();
        time = app.getBean(VirtualTime.class);
        timers = app.getBean(TimerTemplate.class);
        browser.open(ConsoleApplication.consoleOf(app));
        browser.awaitText("#state", "running");
    }

    private static List<String> litSlots() {
        return browser.strings("""
                return [...document.querySelectorAll('.context .lit')].map(slot =>
                  slot.closest('.level').firstElementChild.textContent + '/' + [...slot.parentNode.children].indexOf(slot))
                """);
    }

    /** Relative luminance, as the Web Content Accessibility Guidelines define it. */
    private static double luminance(String selector, String property) {
        java.awt.Color color =
                Color.fromString(browser.find(selector).getCssValue(property)).getColor();
        return 0.2126 * linear(color.getRed()) + 0.7152 * linear(color.getGreen()) + 0.0722 * linear(color.getBlue());
    }

    private static double linear(int channel) {
        double value = channel / 255.0;
        return value <= 0.04045 ? value / 12.92 : Math.pow((value + 0.055) / 1.055, 2.4);
    }

    private static double contrast(double one, double other) {
        return (Math.max(one, other) + 0.05) / (Math.min(one, other) + 0.05);
    }
}
