package dev.timerwheel.internal.durable;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.support.Relay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Durable timers behind a network that fails, on each server and driver. */
@Tag("slow")
@ExtendWith(OutputCaptureExtension.class)
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class OutagesTest {

    private final String table = Instance.newName();

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mariadb", "mysql"})
    void afterASilentFailOverTimersFireAgainAndARunThatWaitedIsRetried(String driver, CapturedOutput log)
            throws Exception {
        // The fail-over may catch a login, which PostgreSQL's driver would wait for without end.
        String loginTimeout = driver.equals("postgresql") ? "&loginTimeout=10" : "";
        try (Relay relay = Relay.to(url(driver));
                Instance app = start(relay.inPlaceOf(url(driver)) + loginTimeout)) {
            Scripted methods = app.bean(Scripted.class);
            CountDownLatch failedOver = new CountDownLatch(1);
            methods.on("caught", attempt -> {
                if (attempt == 1) {
                    relay.failOver();
                    failedOver.countDown();
                }
                app.jdbc().execute("select 1");
            });
            app.timers().schedule("atomic", "caught", Duration.ZERO);
            failedOver.await();
            JdbcTemplate direct = new JdbcTemplate(new DriverManagerDataSource(url(driver)));
            direct.update("insert into " + table + " (task_name, task_instance, execution_time, picked, version)"
                    + " values ('plain', 'later', 0, false, 1)");

            eventually(() -> direct.queryForObject("select count(*) from " + table, int.class) == 0);
            assertThat(methods.calls("later")).isNotEmpty();
            assertThat(methods.calls("caught")).hasSizeGreaterThan(1);
            assertThat(log).contains("cannot use their database", "can use their database again");
        }
    }

    @Test
    void anApplicationStartsWhileItsDatabaseIsAwayAndChecksTheTableLater(CapturedOutput log) throws Exception {
        try (Relay relay = Relay.to(url("postgresql"))) {
            relay.fallSilent();
            try (Instance app = start(relay.inPlaceOf(url("postgresql")) + "&loginTimeout=1")) {
                DurableRuntime runtime = app.bean(DurableRuntime.class);
                assertThat(log).contains("will check their table once the database answers");
                assertThat(runtime.countProblem()).contains("cannot be read");
                assertThatThrownBy(() -> app.timers().schedule("plain", "a", Duration.ZERO))
                        .isInstanceOf(DataAccessException.class);

                relay.comeBack();
                eventually(() -> runtime.countProblem() == null);
                app.timers().schedule("plain", "b", Duration.ZERO);
                eventually(() -> app.bean(Scripted.class).calls("b").size() == 1);
            }
        }
    }

    private Instance start(String url) {
        return Instance.start(
                url,
                List.of(Scripted.class),
                "timer-wheel.durable.table=" + table,
                "timer-wheel.durable.poll-interval=200ms",
                "timer-wheel.durable.recover-after=3s",
                "spring.datasource.hikari.validation-timeout=250");
    }

    private static String url(String driver) {
        return driver.equals("postgresql")
                ? System.getenv("TIMERWHEEL_TEST_POSTGRES_URL")
                : System.getenv("TIMERWHEEL_TEST_MARIADB_URL").replace("jdbc:mariadb:", "jdbc:" + driver + ":");
    }

    private static void eventually(Callable<Boolean> condition) {
        await().atMost(ofSeconds(60)).until(condition);
    }
}
