package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.AbstractDataSource;

class TimerWheelClientsAutoConfigurationTest {

    private final ApplicationContextRunner bare = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
            .withPropertyValues("spring.jmx.enabled=true", "management.endpoints.jmx.exposure.include=timerwheel");
    private final ApplicationContextRunner withDatabase =
            bare.withBean("orders", HikariDataSource.class, HikariDataSource::new);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    ''    | ''           |
                    on    | http         |
                    false | ''           | timer-wheel.clients.enabled is false
                    true  | 'redis, JDBC'| timer-wheel.clients.exclude names jdbc
                    """)
    void endpointSaysWhetherAClientIsReachedAndWhyNot(String enabled, String exclude, String reason) {
        withDatabase
                .withPropertyValues("timer-wheel.clients.enabled=" + enabled, "timer-wheel.clients.exclude=" + exclude)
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
        bare.withBean("wrapper", DataSource.class, HomeMade::new).run(context -> {
            assertThat(clients(context).get(0)).containsEntry("reached", true);
            assertThat(clients(context).get(0).get("reason")).asString().contains("make that pool a bean");
        });
    }

    @Test
    void lazyBeanIsListedButNotMade() {
        bare.withBean("lazy", HikariDataSource.class, HikariDataSource::new, bean -> bean.setLazyInit(true))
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

    @SuppressWarnings("unchecked")
    private static List<Map<String, Object>> clients(ApplicationContext context) {
        return (List<Map<String, Object>>)
                context.getBean(TimerWheelEndpoint.class).timerWheel().get("clients");
    }
}
