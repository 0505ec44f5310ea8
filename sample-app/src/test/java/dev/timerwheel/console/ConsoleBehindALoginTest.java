package dev.timerwheel.console;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.support.Browser;
import dev.timerwheel.support.BrowserTest;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WindowType;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;

/** With a form login and CSRF protection, on a management port of its own, and with every path moved. */
@BrowserTest
class ConsoleBehindALoginTest {

    @RegisterExtension
    static final Browser browser = new Browser();

    static class SinglePageApplication {

        @Bean
        SecurityFilterChain tokenInACookie(HttpSecurity http) {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(withDefaults())
                    .csrf(csrf -> csrf.spa())
                    .build();
        }
    }

    /** Boot's default protection is a form login with a CSRF token. */
    static class BootsDefaults {}

    static Stream<Arguments> applications() {
        return Stream.of(
                Arguments.of(WebApplicationType.SERVLET, OperatorLogin.class),
                Arguments.of(WebApplicationType.SERVLET, SinglePageApplication.class),
                Arguments.of(WebApplicationType.REACTIVE, BootsDefaults.class));
    }

    @ParameterizedTest
    @MethodSource("applications")
    void anOperatorChangesALimitAndUndoesItAfterSigningInAgain(WebApplicationType type, Class<?> security) {
        try (ConfigurableApplicationContext app = ConsoleApplication.with(security)
                .web(type)
                .run(
                        ConsoleApplication.WRITABLE,
                        "--test.with=security",
                        "--spring.security.user.password={noop}secret",
                        "--spring.security.user.roles=OPERATOR",
                        "--management.server.port=0",
                        "--management.server.address=127.0.0.1",
                        "--management.endpoints.web.base-path=/manage",
                        "--management.endpoints.web.path-mapping.timerwheel=wheel",
                        "--management.endpoints.web.path-mapping.timerwheelui=pages/limits")) {
            app.getBean(TimerTemplate.class).named("GET /orders").run(ofMinutes(1), () -> {});
            String console = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.management.port")
                    + "/manage/pages/limits";
            signIn(console);

            browser.click(".timeout summary");
            browser.type("[name=limit]", "2s", Keys.ENTER);
            browser.awaitText(".limit", "2 s");

            browser.driver().manage().deleteAllCookies();
            browser.awaitText("#state", "signed out");
            String firstTab = browser.driver().getWindowHandle();
            browser.driver().switchTo().newWindow(WindowType.TAB);
            signIn(console);
            browser.driver().close();
            browser.driver().switchTo().window(firstTab);

            browser.click("[name=undo]");
            browser.awaitText(".limit", "1 min");
            assertThat(browser.text("output")).startsWith("Undone.");
        }
    }

    private static void signIn(String console) {
        browser.open(console);
        browser.type("#username", "user");
        browser.type("#password", "secret", Keys.ENTER);
        browser.awaitText("#state", "running");
    }
}
