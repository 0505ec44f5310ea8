package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import feign.Client;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.datasource.AbstractDataSource;

@ExtendWith(OutputCaptureExtension.class)
class TimerWheelClientsAutoConfigurationTest {

    private static final String LINE_TO_ADD = "timer-wheel.clients.enabled=true";

    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
            .withPropertyValues("spring.jmx.enabled=true", "management.endpoints.jmx.exposure.include=timerwheel");
    private final ApplicationContextRunner withDatabase =
            bare.withBean("orders", HikariDataSource.class, HikariDataSource::new);
    private final ApplicationContextRunner limited = withDatabase.withBean(Limited.class);

    static class Limited {

        @WheelTimeout(value = "1s", name = "work")
        public void work() {}
    }

    record Redis(List<Client> clients) implements ClientSurvey {

        @Override
        public ClientKind kind() {
            return ClientKind.REDIS;
        }
    }

    @Test
    void unsetSwitchWarnsOnceAndNamesTheBeansAndTheLine(CapturedOutput output) {
        limited.withBean(Redis.class, List.of(new ClientSurvey.Client("cache", null)))
                .run(context -> {
                    try (GenericApplicationContext child = new GenericApplicationContext(context)) {
                        child.refresh();
                    }
                });
        assertThat(output.getAll()).containsOnlyOnce(LINE_TO_ADD).contains("orders (jdbc), cache (redis)");
    }

    @Test
    void warningLeavesOutAKindThatHasBeenDecided(CapturedOutput output) {
        limited.withBean(Redis.class, List.of(new ClientSurvey.Client("cache", null)))
                .withPropertyValues("timer-wheel.jdbc.enabled=true")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll()).contains("cache (redis)").doesNotContain("orders (jdbc)");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "clients.enabled=true",
                "clients.enabled=false",
                "clients.exclude=jdbc",
                "jdbc.enabled=true",
                "jdbc.enabled=false",
                "timeouts.limit.work=none",
                "timeouts.enabled=false"
            })
    void thisSilencesTheWarning(String property, CapturedOutput output) {
        limited.withPropertyValues("timer-wheel." + property)
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll()).doesNotContain(LINE_TO_ADD);
    }

    @Test
    void thereIsNoWarningWithoutALimitOrWithoutAClient(CapturedOutput output) {
        withDatabase.run(context -> assertThat(context).hasNotFailed());
        bare.withBean(Limited.class).run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll()).doesNotContain(LINE_TO_ADD);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    ''    | ''           | ''    | timer-wheel.clients.enabled is not set
                    false | ''           | ''    | timer-wheel.clients.enabled is false
                    true  | 'redis, JDBC'| ''    | timer-wheel.clients.exclude names jdbc
                    true  | ''           | false | timer-wheel.jdbc.enabled is false
                    on    | http         | ''    |
                    false | jdbc         | true  |
                    """)
    void endpointSaysWhetherAClientIsReachedAndWhyNot(String enabled, String exclude, String jdbc, String reason) {
        withDatabase
                .withPropertyValues(
                        "timer-wheel.clients.enabled=" + enabled,
                        "timer-wheel.clients.exclude=" + exclude,
                        "timer-wheel.jdbc.enabled=" + jdbc)
                .run(context -> {
                    assertThat(clients(context))
                            .containsExactly(
                                    reason == null
                                            ? Map.of("kind", "jdbc", "bean", "orders", "reached", true)
                                            : Map.of(
                                                    "kind", "jdbc", "bean", "orders", "reached", false, "reason",
                                                    reason));
                    assertThat(context.getBean(DataSource.class).getClass() != HikariDataSource.class)
                            .isEqualTo(reason == null);
                });
    }

    /** Nobody can tell what it does on its caller's thread. */
    static class HomeMade extends AbstractDataSource {

        @Override
        public Connection getConnection() throws SQLException {
            throw new SQLException("not needed");
        }

        @Override
        public Connection getConnection(String user, String password) throws SQLException {
            return getConnection();
        }
    }

    @Test
    void reachedClientThatFallsShortSaysSo() {
        bare.withBean("wrapper", DataSource.class, HomeMade::new)
                .withPropertyValues(LINE_TO_ADD)
                .run(context -> {
                    assertThat(clients(context).get(0)).containsEntry("reached", true);
                    assertThat(clients(context).get(0).get("reason")).asString().contains("make that pool a bean");
                });
    }

    @Test
    void lazyBeanIsListedButNotMade() {
        bare.withBean("lazy", HikariDataSource.class, HikariDataSource::new, bean -> bean.setLazyInit(true))
                .withPropertyValues(LINE_TO_ADD)
                .run(context -> {
                    assertThat(clients(context))
                            .containsExactly(Map.of("kind", "jdbc", "bean", "lazy", "reached", true));
                    assertThat(context.getBeanFactory().containsSingleton("lazy"))
                            .isFalse();
                });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "clients.enabled=ture",
                "clients.exclude=jbdc",
                "jdbc.grace=0",
                "jdbc.commit-grace=-1s",
                "jdbc.grace=soon"
            })
    void badValueStopsStartUpAndIsNamed(String property) {
        bare.withPropertyValues("timer-wheel." + property)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasStackTraceContaining("timer-wheel." + property.substring(0, property.indexOf('='))));
    }

    @Test
    void switchWithoutDatasourceProxyStopsStartUpAndSaysWhatToAdd() {
        withDatabase
                .withPropertyValues(LINE_TO_ADD)
                .withClassLoader(new FilteredClassLoader("net.ttddyy"))
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("timer-wheel.clients.enabled", "net.ttddyy:datasource-proxy"));
    }

    @SuppressWarnings("unchecked")
    private static List<Map<String, Object>> clients(ApplicationContext context) {
        return (List<Map<String, Object>>)
                context.getBean(TimerWheelEndpoint.class).timerWheel().get("clients");
    }
}
