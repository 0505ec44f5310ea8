package dev.timerwheel.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** One Chromium for a test class, addressed by CSS selectors. Register it as a static extension. */
public final class Browser implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {

    private ChromeDriver driver;

    @Override
    public void beforeAll(ExtensionContext context) {
        driver = HeadlessChromium.start();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        driver.get("about:blank");
        driver.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
        driver.executeCdpCommand("Emulation.setEmulatedMedia", Map.of());
        driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (driver != null) {
            driver.quit();
        }
    }

    public ChromeDriver driver() {
        return driver;
    }

    public void open(String url) {
        driver.get(url);
    }

    public WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    public List<WebElement> all(String selector) {
        return driver.findElements(By.cssSelector(selector));
    }

    /** What a reader sees of the first match. */
    public String text(String selector) {
        return find(selector).getText();
    }

    public void click(String selector) {
        eventually(() -> find(selector).click());
    }

    /** Replaces a field's text as a reader does. Selenium's own clearing is no input, so a page may fill the field again. */
    public void type(String selector, CharSequence... keys) {
        find(selector).sendKeys(Keys.chord(Keys.CONTROL, "a"), Keys.BACK_SPACE);
        find(selector).sendKeys(keys);
    }

    public void awaitText(String selector, String expected) {
        eventually(() -> assertThat(text(selector)).isEqualTo(expected));
    }

    public void awaitTextWith(String selector, String... parts) {
        eventually(() -> assertThat(text(selector)).contains(parts));
    }

    public List<String> strings(String script) {
        return ((List<?>) driver.executeScript(script))
                .stream().map(String::valueOf).toList();
    }

    public double number(String script) {
        return ((Number) driver.executeScript(script)).doubleValue();
    }

    public void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    public void prefer(String colourScheme) {
        driver.executeCdpCommand(
                "Emulation.setEmulatedMedia",
                Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", colourScheme))));
    }

    /** Leaves a picture in {@code target}. */
    public void screenshot(String name) throws IOException {
        Files.write(Path.of("target", name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    /** An element may be missing or replaced until the page has caught up. */
    public static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .atMost(Duration.ofSeconds(45))
                .untilAsserted(() -> {
                    try {
                        assertion.run();
                    } catch (WebDriverException e) {
                        throw new AssertionError(e.getRawMessage(), e);
                    }
                });
    }
}
