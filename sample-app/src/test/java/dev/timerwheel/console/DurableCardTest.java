package dev.timerwheel.console;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.io.IOException;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Alert;
import org.openqa.selenium.Keys;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;

/** What support staff see of durable timers, and can do about them. */
@BrowserTest
@ExtendWith(OutputCaptureExtension.class)
class DurableCardTest {

    private static final String MARKUP = "<img src=x> 7&A";
    private static final String EXPIRY = ".durable:nth-child(1) ";
    private static final String STRANDED = ".durable:nth-child(2) ";

    @RegisterExtension
    static final Browser browser = new Browser();

    static class Orders {

        @Bean
        DataSource dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }

        @DurableTimer("order/expiry")
        void expire(String key) throws IOException {
            throw new IOException("<b>no stock</b>");
        }
    }

    @Test
    void aFailingTimerIsShownAsTextAndCanBeRunAndCancelled(CapturedOutput log) throws IOException {
        try (ConfigurableApplicationContext app = start(
                "--management.endpoint.durabletimers.access=unrestricted",
                "--test.with=security",
                "--spring.security.user.password={noop}secret")) {
            browser.type("#username", "user");
            browser.type("#password", "secret", Keys.ENTER);
            browser.awaitText(EXPIRY + ".pill", "1 failing");
            browser.awaitTextWith(STRANDED + "summary", "not handled", "running for 5 min", "formerly");

            browser.click(EXPIRY + "summary");
            browser.awaitTextWith(".stored li", MARKUP, "1 failure", "Next try at", "IOException: <b>no stock</b>");
            assertThat(browser.all("#durable img, #durable b")).isEmpty();
            browser.click(".stored [name=run]");
            browser.awaitText("#durable output", MARKUP + " will run now.");
            app.getBean(VirtualTime.class).advance(Duration.ZERO);
            browser.awaitTextWith(".stored li", "2 failures");
            browser.screenshot("console-durable");

            browser.click(".stored [name=cancel]");
            Alert question = browser.driver().switchTo().alert();
            assertThat(question.getText()).contains(MARKUP);
            question.accept();
            browser.awaitText(EXPIRY + ".pill", "on time");
            assertThat(log).contains("user over HTTP has made the timer", "user over HTTP has cancelled the timer");
            assertThat(app.getBean(DurableTimers.class).dueAt("order/expiry", MARKUP))
                    .isEmpty();

            browser.type(EXPIRY + "[name=key]", "nobody", Keys.ENTER);
            browser.awaitText(EXPIRY + ".listing", "No timer has this key.");
        }
    }

    @Test
    void theCardSaysHowToTurnTheEndpointOnAndWhenTheTableCannotBeRead() {
        try (ConfigurableApplicationContext app = start()) {
            browser.click(EXPIRY + "summary");
            browser.awaitTextWith(EXPIRY, "management.endpoint.durabletimers.access=unrestricted");
            assertThat(browser.text("#durable")).doesNotContain("7&A", "Run all");

            JdbcTemplate jdbc = new JdbcTemplate(app.getBean(DataSource.class));
            jdbc.execute("alter table timer_wheel_timers rename to away");
            app.getBean(VirtualTime.class).advance(ofSeconds(10));
            browser.awaitTextWith("#durable-card", "cannot be read");
            assertThat(browser.text("#state")).isEqualTo("timers unreadable");

            jdbc.execute("alter table away rename to timer_wheel_timers");
            app.getBean(VirtualTime.class).advance(ofSeconds(10));
            browser.awaitText("#state", "running");
            browser.awaitTextWith("#durable", "order/expiry");
        }
    }

    private static ConfigurableApplicationContext start(String... arguments) {
        ConfigurableApplicationContext app = ConsoleApplication.with(Orders.class, VirtualTime.class)
                .properties("management.endpoints.web.exposure.include=*")
                .run(arguments);
        VirtualTime time = app.getBean(VirtualTime.class);
        app.getBean(DurableTimers.class).schedule("order/expiry", MARKUP, Duration.ZERO);
        time.advance(Duration.ZERO);
        new JdbcTemplate(app.getBean(DataSource.class))
                .update(
                        "insert into timer_wheel_timers (task_name, task_instance, execution_time, picked, version) values ('reminder', 'a', ?, true, 1)",
                        time.clock().instant().minus(ofMinutes(5)).toEpochMilli() * 1000);
        browser.open(ConsoleApplication.consoleOf(app));
        return app;
    }
}
