package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.util.Map;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.proxy.ProxyJdbcObject;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

class TimerWheelJdbcAutoConfigurationTest {

    private static final String URL = "jdbc:h2:mem:";

    private final ApplicationContextRunner off =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));
    private final ApplicationContextRunner on = off.withPropertyValues("timer-wheel.jdbc.enabled=true");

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

    @Test
    void missingLibraryStopsStartUpAndIsNamed() {
        on.withClassLoader(new FilteredClassLoader("net.ttddyy"))
                .run(context -> assertThat(context)
                        .getFailure()
                        .rootCause()
                        .hasMessageContainingAll("timer-wheel.jdbc.enabled", "net.ttddyy:datasource-proxy"));
    }

    @Test
    void finalAndHiddenClassesAreProxiedByTheirInterfaces() {
        on.withBean("final", DataSource.class, () -> {
                    JdbcDataSource dataSource = new JdbcDataSource();
                    dataSource.setURL(URL);
                    return dataSource;
                })
                .withBean(
                        "hidden",
                        EmbeddedDatabase.class,
                        () -> new EmbeddedDatabaseBuilder()
                                .setType(EmbeddedDatabaseType.H2)
                                .generateUniqueName(true)
                                .build())
                .run(context -> {
                    for (String name : new String[] {"final", "hidden"}) {
                        try (Connection connection =
                                context.getBean(name, DataSource.class).getConnection()) {
                            assertThat(connection).isInstanceOf(ProxyJdbcObject.class);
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
                assertThat(connection).isInstanceOf(ProxyJdbcObject.class);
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
