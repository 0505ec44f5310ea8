package dev.timerwheel.sample;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.support.Color;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The home page in a real browser. It leaves its screenshots in {@code target}. */
@EnabledIfSystemProperty(
        named = "timerwheel.test.browser",
        matches = "true",
        disabledReason = "Needs chromium and chromedriver on PATH, and -Dtimerwheel.test.browser=true")
class LivePictureTest {

    private static ChromeDriver browser;

    private ConfigurableApplicationContext app;

    @BeforeAll
    static void startTheBrowser() {
        browser = HeadlessChromium.start();
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    @AfterEach
    void stopTheApplication() {
        app.close();
    }

    @Test
    void theButtonsDriveTheWheelAndThePictureFollows() {
        VirtualTime time = open(VirtualTime.class).getBean(VirtualTime.class);
        TimerWheel wheel = app.getBean(TimerWheel.class);
        assertThat(all(".context")).hasSize(2);
        assertThat(all(".context .precise .slot")).hasSize(2 * 6 * 64);
        assertThat(all(".context .coarse .slot")).hasSize(2 * 8 * 64);
        assertThat(litSlots()).isEmpty();

        click("arm-one");
        eventually(() -> assertThat(litSlots()).containsExactly("L2/1"));
        assertThat(text(".next-expiry")).isEqualTo("in 4.1 s, precise L2 slot 1");
        time.advance(ofMillis(4096));
        eventually(() -> assertThat(litSlots()).containsExactly("L1/14"));
        time.advance(ofMillis(896));
        eventually(() -> assertThat(litSlots()).containsExactly("L0/8"));
        time.advance(ofMillis(8));
        eventually(() -> assertThat(litSlots()).isEmpty());

        click("slow-call");
        eventually(() -> assertThat(wheel.pending()).isOne());
        time.advance(ofMillis(250));
        eventually(() -> assertThat(all("#timeouts tr"))
                .extracting(WebElement::getText)
                .contains("QuoteService.quote 250 ms annotation interrupt 1 1 0"));
        eventually(() -> assertThat(text("#message")).startsWith("HTTP 503"));

        click("arm-many");
        eventually(() -> assertThat(text("#pending")).isEqualTo("100,000"));
        click("restart");
        eventually(() -> assertThat(text(".generation")).isEqualTo("1"));
        assertThat(text("#pending")).isEqualTo("100,000");

        wheel.stop();
        eventually(() -> assertThat(text("#state")).isEqualTo("stopped"));
        app.close();
        eventually(() -> assertThat(text("#state")).isEqualTo("unreachable"));
    }

    @Test
    void thePageIsSelfContainedShowsNamesAsTextAndIsReadableInLightAndDark() throws Exception {
        String markup = "<b id=injected>bold</b>";
        open().getBean(TimerTemplate.class).named(markup);
        click("arm-coarse");
        click("read-clock");

        eventually(() -> assertThat(text("#timeouts td")).isEqualTo(markup));
        assertThat(all("#injected")).isEmpty();
        eventually(() ->
                assertThat(all(".lowres")).anyMatch(cache -> cache.getText().endsWith(" old")));
        eventually(() -> assertThat(all(".context .coarse .lit")).isNotEmpty());
        assertThat(strings("return performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allMatch(address -> address.startsWith(browser.getCurrentUrl()));

        for (String scheme : List.of("light", "dark")) {
            browser.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", scheme))));
            Files.write(
                    Path.of("target", "live-picture-" + scheme + ".png"), browser.getScreenshotAs(OutputType.BYTES));

            double card = luminance(".card", "background-color");
            assertThat(card < 0.5).isEqualTo(scheme.equals("dark"));
            for (String text : List.of("dd", "dt", ".precise h3", ".coarse h3")) {
                assertThat(contrast(luminance(text, "color"), card)).as(text).isGreaterThan(4.5);
            }
            double unlit = luminance(".slot:not(.lit, .now)", "background-color");
            for (String lit : List.of(".legend .precise i", ".legend .coarse i", ".legend .next")) {
                assertThat(contrast(luminance(lit, "background-color"), unlit))
                        .as(lit)
                        .isGreaterThan(3);
            }
        }
    }

    private ConfigurableApplicationContext open(Class<?>... beans) {
        app = new SpringApplicationBuilder(SampleApplication.class)
                .sources(beans)
                .run("--server.port=0", "--server.shutdown=immediate", "--timer-wheel.lowres-resolution=1h");
        browser.get("http://127.0.0.1:" + app.getEnvironment().getRequiredProperty("local.server.port") + "/");
        eventually(() -> assertThat(text("#state")).isEqualTo("running"));
        return app;
    }

    private static void click(String button) {
        browser.findElement(By.id(button)).click();
    }

    private static List<WebElement> all(String selector) {
        return browser.findElements(By.cssSelector(selector));
    }

    private static String text(String selector) {
        return browser.findElement(By.cssSelector(selector)).getText();
    }

    private static List<String> litSlots() {
        return strings("""
                return [...document.querySelectorAll('.context .lit')].map(slot =>
                  slot.closest('.level').firstElementChild.textContent + '/' + [...slot.parentNode.children].indexOf(slot))
                """);
    }

    private static List<String> strings(String script) {
        return ((List<?>) browser.executeScript(script))
                .stream().map(String::valueOf).toList();
    }

    /** Relative luminance, as the Web Content Accessibility Guidelines define it. */
    private static double luminance(String selector, String property) {
        java.awt.Color color = Color.fromString(
                        browser.findElement(By.cssSelector(selector)).getCssValue(property))
                .getColor();
        return 0.2126 * linear(color.getRed()) + 0.7152 * linear(color.getGreen()) + 0.0722 * linear(color.getBlue());
    }

    private static double linear(int channel) {
        double value = channel / 255.0;
        return value <= 0.04045 ? value / 12.92 : Math.pow((value + 0.055) / 1.055, 2.4);
    }

    private static double contrast(double one, double other) {
        return (Math.max(one, other) + 0.05) / (Math.min(one, other) + 0.05);
    }

    private static void eventually(ThrowingRunnable assertion) {
        Awaitility.await().pollInSameThread().atMost(Duration.ofSeconds(30)).untilAsserted(assertion);
    }
}
