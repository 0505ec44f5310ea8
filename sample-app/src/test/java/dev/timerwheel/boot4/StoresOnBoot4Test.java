package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.r2dbc.autoconfigure.R2dbcAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.r2dbc.core.DatabaseClient;

/** Boot 4 brings other major versions of the drivers and of Spring Data than the library's own tests have. */
class StoresOnBoot4Test {

    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withPropertyValues("test.with=r2dbc")
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    @EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
    void r2dbcStatementIsCancelled() {
        String url = System.getenv("TIMERWHEEL_TEST_POSTGRES_URL")
                .replaceFirst("jdbc:(\\w+)://(.*)\\?user=(.*)&password=(.*)", "r2dbc:$1://$3:$4@$2");
        runner.withConfiguration(AutoConfigurations.of(R2dbcAutoConfiguration.class))
                .withPropertyValues("spring.r2dbc.url=" + url)
                .run(context -> {
                    DatabaseClient database = context.getBean(DatabaseClient.class);
                    assertStopped(
                            context,
                            () -> database.sql("SELECT pg_sleep(61)").then().block(),
                            () -> database.sql(
                                            "SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(61)' AND state = 'active'")
                                    .fetch()
                                    .first()
                                    .hasElement()
                                    .block());
                });
    }

    private static void assertStopped(ApplicationContext context, Runnable hang, BooleanSupplier running) {
        TimerTemplate timers = context.getBean(TimerTemplate.class).withMode(TimeoutMode.COOPERATIVE);
        assertThat(timers.call(PATIENCE, running::getAsBoolean)).isFalse();
        assertThatThrownBy(() -> timers.run(Duration.ofMillis(500), hang::run))
                .isInstanceOfSatisfying(
                        WheelTimeoutException.class,
                        timeout -> assertThat(timeout.getElapsed()).isLessThan(PATIENCE));
        await().atMost(PATIENCE).until(() -> !running.getAsBoolean());
    }
}
