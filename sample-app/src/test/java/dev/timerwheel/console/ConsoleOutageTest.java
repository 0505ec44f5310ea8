package dev.timerwheel.console;

import static dev.timerwheel.support.Browser.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;
import org.springframework.context.ConfigurableApplicationContext;

/** The console says when its figures are old, and recovers by itself. */
@BrowserTest
class ConsoleOutageTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    private static volatile Filter fault;
    private static ConfigurableApplicationContext app;

    static class Faults implements Filter {

        @Override
        public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            Filter now = fault;
            if (now == null) {
                chain.doFilter(request, response);
            } else {
                now.doFilter(request, response, chain);
            }
        }
    }

    @BeforeAll
    static void start() {
        app = ConsoleApplication.with(Faults.class).run();
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    @BeforeEach
    void open() {
        browser.open(ConsoleApplication.consoleOf(app));
        browser.awaitText("#state", "running");
    }

    @AfterEach
    void mend() {
        fault = null;
    }

    @Test
    void anAnswerThatIsCutOffIsNotAStoppedWheel() {
        fault = (request, response, chain) -> {
            response.setContentLength(1000);
            response.getOutputStream().write("{\"running\":tr".getBytes(UTF_8));
            response.flushBuffer();
            throw new IOException("so that the server closes the connection");
        };
        browser.awaitTextWith("#problem", "The answer was cut off.", "The figures below are from");
        assertThat(browser.text("#state")).isEqualTo("unreachable");

        fault = (request, response, chain) -> response.getWriter().write("{\"running\":tr");
        browser.awaitTextWith("#problem", "The answer was incomplete");
        assertThat(browser.text("#state")).isEqualTo("error");

        recovers();
    }

    @Test
    void aHungServerShowsWhileItsRequestIsStillOpen() {
        CompletableFuture<Void> lifted = new CompletableFuture<>();
        fault = (request, response, chain) -> lifted.join();
        try {
            browser.awaitTextWith("#problem", "The server is not answering.");
            assertThat(browser.text("#state")).isEqualTo("no answer");

            recovers();
        } finally {
            lifted.complete(null);
        }
    }

    @Test
    void aServerThatComesBackLeavesNoErrorBehindAndBringsItsOwnAccessLevel() {
        timeOut();
        browser.click(".timeout summary");
        assertThat(browser.find(".timeout form").isDisplayed()).isFalse();

        restart(ConsoleApplication.WRITABLE);
        eventually(() -> browser.type("[name=limit]", "2 s", Keys.ENTER));
        browser.awaitText(".limit", "2 s");
        assertThat(browser.find("#read-only").isDisplayed()).isFalse();

        restart("--management.endpoint.timerwheel.access=read-only");
        browser.awaitTextWith("#read-only", "Limits are read-only");
        assertThat(browser.find(".timeout form").isDisplayed()).isFalse();
    }

    @Test
    void underAnApplicationsStrictPolicyItSaysWhatToAllowAndThatIsEnough() {
        openUnder("default-src 'self'");
        String allow = Pattern.compile("(script|style)-src '[^']+'")
                .matcher(browser.text("#blocked"))
                .results()
                .map(match -> "; " + match.group())
                .reduce("", String::concat);

        openUnder("default-src 'self'" + allow);

        browser.awaitText("#state", "running");
        assertThat(browser.find("header").getCssValue("position")).isEqualTo("sticky");
    }

    private static void restart(String access) {
        String port = ConsoleApplication.port(app);
        app.close();
        browser.awaitTextWith("#problem", "The server cannot be reached.");
        app = ConsoleApplication.with(Faults.class).run("--server.port=" + port, access);
        timeOut();
        recovers();
        browser.awaitText(".name", "quote");
        browser.driver().executeScript("document.querySelector('.timeout').open = true");
    }

    private static void timeOut() {
        TimerTemplate quote = app.getBean(TimerTemplate.class).named("quote");
        for (int i = 0; i < 28; i++) {
            assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> quote.run(Duration.ZERO, () -> {}));
        }
    }

    private static void openUnder(String policy) {
        fault = (request, response, chain) -> {
            ((HttpServletResponse) response).setHeader("Content-Security-Policy", policy);
            chain.doFilter(request, response);
        };
        browser.open(ConsoleApplication.consoleOf(app));
    }

    private static void recovers() {
        fault = null;
        browser.awaitText("#state", "running");
        assertThat(browser.find("#problem").isDisplayed()).isFalse();
    }
}
