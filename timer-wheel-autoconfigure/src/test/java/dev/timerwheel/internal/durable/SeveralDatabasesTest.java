package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.VirtualTime;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.transaction.support.TransactionTemplate;

/** Applications whose threads may be connected to another database than the one that timers fire from. */
class SeveralDatabasesTest {

    // Inheritable, as in many applications, so that a thread of ours could take a tenant with it.
    private static final ThreadLocal<String> TENANT = new InheritableThreadLocal<>();

    @AfterEach
    void leaveTheTenant() {
        TENANT.remove();
    }

    static class Tenants extends AbstractRoutingDataSource {

        Tenants(Environment environment) {
            String url = environment.getRequiredProperty("spring.datasource.url");
            setDefaultTargetDataSource(new DriverManagerDataSource(url));
            setTargetDataSources(Map.of(
                    "apart", new DriverManagerDataSource(environment.getRequiredProperty("tenant.url")),
                    "sharing", new DriverManagerDataSource(url)));
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return TENANT.get();
        }
    }

    @Test
    void aTenantWithADatabaseOfItsOwnIsRefused() {
        assertOnlyATenantApartIsRefused(
                Instance.newH2() + ";DB_CLOSE_DELAY=-1", Instance.newH2() + ";DB_CLOSE_DELAY=-1");
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
    void aTenantWithASchemaOfItsOwnIsRefused() {
        String url = System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
        String schema = Instance.newName();
        new JdbcTemplate(new DriverManagerDataSource(url)).execute("create schema " + schema);
        assertOnlyATenantApartIsRefused(url, url + "&currentSchema=" + schema);
    }

    @Test
    @EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
    void aTenantWithAnotherDatabaseOfTheSameServerIsRefused() {
        String url = System.getenv("TIMERWHEEL_TEST_MARIADB_URL");
        assertOnlyATenantApartIsRefused(url, url.replaceFirst("/\\w+\\?", "/information_schema?"));
    }

    private void assertOnlyATenantApartIsRefused(String url, String tenantUrl) {
        TENANT.set("apart");
        try (Instance app = Instance.start(
                url,
                List.of(Tenants.class, Scripted.class),
                "tenant.url=" + tenantUrl,
                "timer-wheel.durable.table=" + Instance.newName())) {
            Runnable schedule = () -> app.timers().schedule("atomic", "refused", Duration.ZERO);
            assertThatIllegalStateException().isThrownBy(schedule::run).withMessageContaining("routes this thread");
            app.inTransaction(status -> {
                assertThatIllegalStateException().isThrownBy(schedule::run);
                assertThatIllegalStateException().isThrownBy(() -> app.timers().cancel("atomic", "refused"));
                app.jdbc().execute("select 1");
            });

            TENANT.set("sharing");
            app.inTransaction(status -> app.timers().schedule("atomic", "shared", Duration.ZERO));
            await().atMost(ofSeconds(60))
                    .until(() -> app.bean(Scripted.class).calls("shared").size() == 1);
            assertThat(app.bean(Scripted.class).calls("refused")).isEmpty();
        }
    }

    @Test
    void aTimerIsKeptThatIsScheduledUnderAnotherDatabasesTransaction() {
        try (Instance app = Instance.start(
                Instance.newH2(),
                List.of(VirtualTime.class, Scripted.class),
                "spring.datasource.hikari.auto-commit=false")) {
            new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource(Instance.newH2())))
                    .executeWithoutResult(status -> {
                        app.jdbc().execute("select 1"); // binds a connection that nobody will commit
                        app.timers().schedule("plain", "a", ofHours(1));
                    });
            assertThat(app.timers().dueAt("plain", "a")).isPresent();
        }
    }
}
