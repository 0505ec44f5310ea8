package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.internal.client.jdbc.WatchedConnection;
import java.sql.Connection;
import java.util.Map;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

class TimerWheelJdbcAutoConfigurationTest {

    private static final String URL = "jdbc:h2:mem:";

    private final ApplicationContextRunner on =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    @Test
    void dataSourcesAreLeftAloneOnRequest() {
        for (ApplicationContextRunner runner : new ApplicationContextRunner[] {
            on.withPropertyValues("timer-wheel.clients.exclude=jdbc"),
            on.withPropertyValues("timer-wheel.enabled=false")
        }) {
            runner.withBean(HikariDataSource.class)
                    .run(context ->
                            assertThat(context.getBean(DataSource.class)).isExactlyInstanceOf(HikariDataSource.class));
        }
    }

    @ParameterizedTest
    @CsvSource({"soon, 'must be a duration such as 10s, or none'", "0, must be positive"})
    void badCommitGraceStopsStartUpAndIsNamed(String value, String advice) {
        on.withPropertyValues("timer-wheel.jdbc.commit-grace=" + value)
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("timer-wheel.jdbc.commit-grace", advice));
    }

    @Test
    void finalClassCanBeInjectedAndIsReachedThroughAWrapper() {
        JdbcDataSource h2 = new JdbcDataSource();
        h2.setURL(URL);
        on.withBean("final", DataSource.class, () -> h2)
                .withBean("wrapper", DataSource.class, () -> new DelegatingDataSource(h2))
                .withBean(
                        "hidden",
                        EmbeddedDatabase.class,
                        () -> new EmbeddedDatabaseBuilder()
                                .setType(EmbeddedDatabaseType.H2)
                                .generateUniqueName(true)
                                .build())
                .run(context -> {
                    assertThat(context.getBean(JdbcDataSource.class)).isSameAs(h2);
                    for (String name : new String[] {"wrapper", "hidden"}) {
                        try (Connection connection =
                                context.getBean(name, DataSource.class).getConnection()) {
                            assertThat(connection).isInstanceOf(WatchedConnection.class);
                        }
                    }
                    context.getBean(EmbeddedDatabase.class).shutdown();
                });
    }

    @Test
    void packagePrivateRouterKeepsItsClass() {
        on.withBean(Tenants.class).run(context -> {
            assertThat(context.getBean(Tenants.class).determineCurrentLookupKey())
                    .isEqualTo("tenant");
            try (Connection connection = context.getBean(Tenants.class).getConnection()) {
                assertThat(connection).isInstanceOf(WatchedConnection.class);
            }
        });
    }

    static class Tenants extends AbstractRoutingDataSource {

        private String tenant = "none";

        @Override
        public void afterPropertiesSet() {
            tenant = "tenant";
            setTargetDataSources(Map.of(tenant, new DriverManagerDataSource(URL)));
            super.afterPropertiesSet();
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return tenant;
        }
    }

    @Test
    void dataSourceRecognisesItsOwnConnection() {
        on.withBean(SingleConnectionDataSource.class, () -> new SingleConnectionDataSource(URL, false))
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                    jdbc.execute("create table kept (id int)");
                    assertThat(jdbc.update("insert into kept values (1)")).isOne();
                });
    }
}
