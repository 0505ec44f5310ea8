package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.DruidPooledConnection;
import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.support.Relay;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;

/** Each pool that Boot can make, and a pool behind the application's own datasource-proxy, on PostgreSQL. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class OtherPoolsTest {

    private static final Duration LIMIT = ofMillis(300);
    private static final Duration GRACE = ofMillis(500);

    private final String url = System.getenv("TIMERWHEEL_TEST_POSTGRES_URL");
    private final Relay relay = Relay.to(url);
    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(DataSourceAutoConfiguration.class, TimerWheelAutoConfiguration.class))
            .withPropertyValues(
                    "timer-wheel.jdbc.grace=" + GRACE,
                    "spring.datasource.url=" + relay.inPlaceOf(url),
                    "spring.datasource.hikari.maximum-pool-size=1",
                    "spring.datasource.dbcp2.max-total=1",
                    "spring.datasource.tomcat.initial-size=1",
                    "spring.datasource.tomcat.max-active=1",
                    "spring.datasource.tomcat.validation-interval=60000");

    @AfterEach
    void closeRelay() {
        relay.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "org.apache.tomcat.jdbc.pool.DataSource",
                "org.apache.commons.dbcp2.BasicDataSource",
                "com.alibaba.druid.pool.DruidDataSource"
            })
    void nextUserOfThePoolIsUnharmedByEachFault(Class<? extends DataSource> type) {
        runner.withPropertyValues("spring.datasource.type=" + type.getName()).run(context -> {
            DataSource pool = context.getBean(type);
            if (pool instanceof DruidDataSource druid) {
                druid.setMaxActive(1);
                try (DruidPooledConnection own = druid.getConnection()) {
                    assertThat(own.getConnectionHolder()).isNotNull();
                }
            }
            JdbcTemplate jdbc = new JdbcTemplate(pool);
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            for (Caller caller : DatabaseContract.bothWays()) {
                assertAnswers(context);
                caller.timesOut(timers, LIMIT, () -> jdbc.execute("select pg_sleep(60)"));
                assertAnswers(context);

                try (Connection only = pool.getConnection()) {
                    caller.timesOut(timers, LIMIT, () -> jdbc.execute("select 1"));
                    assertThat(only.isClosed()).isFalse();
                }
                assertAnswers(context);

                relay.fallSilentOn("unanswered");
                caller.timesOut(timers, LIMIT, () -> jdbc.execute("select 'unanswered'"));
                relay.comeBack();
                assertAnswers(context);
            }
        });
    }

    @Test
    void poolBehindTheApplicationsOwnProxyIsReachedAndItsListenersStillHear() {
        List<String> heard = new CopyOnWriteArrayList<>();
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(relay.inPlaceOf(url));
        pool.setMaximumPoolSize(1);
        pool.setConnectionTimeout(60_000);
        pool.setValidationTimeout(59_000);
        runner.withBean(
                        "logged",
                        ProxyDataSource.class,
                        () -> ProxyDataSourceBuilder.create(pool)
                                .afterQuery((execution, queries) ->
                                        heard.add(queries.get(0).getQuery()))
                                .build())
                .run(context -> {
                    JdbcTemplate jdbc = new JdbcTemplate(context.getBean(ProxyDataSource.class));
                    TimerTemplate timers = context.getBean(TimerTemplate.class);
                    Caller caller = DatabaseContract.bothWays().get(0);
                    assertAnswers(context);
                    caller.timesOut(timers, LIMIT, () -> jdbc.execute("select pg_sleep(60)"));
                    assertThat(heard).containsExactly("select 1", "select pg_sleep(60)");

                    // Hikari validates what has been idle for half a second.
                    StatementDeadlineContract.pause(ofMillis(600));
                    relay.fallSilent();
                    caller.timesOut(timers, LIMIT, () -> jdbc.execute("select 1"));
                    relay.comeBack();
                    assertAnswers(context);
                    assertThat(context.getBean(DataSourceAdapter.class).clients())
                            .singleElement()
                            .matches(client -> client.shortfall() == null);
                });
        assertThat(pool.isClosed()).isTrue();
    }

    /** Flyway and Liquibase get their data source in this way when they have a user of their own. */
    @Test
    void dataSourceCanBeDerivedFromTheBean() {
        runner.run(context -> {
            DataSource derived = DataSourceBuilder.derivedFrom(context.getBean(HikariDataSource.class))
                    .type(SimpleDriverDataSource.class)
                    .build();
            assertThat(new JdbcTemplate(derived).queryForObject("select 1", int.class))
                    .isOne();
        });
    }

    @Test
    void deadlineHoldsAfterARestartAndNoThreadOutlivesTheContext() {
        var before = Thread.getAllStackTraces().keySet();
        runner.run(context -> {
            assertAnswers(context);
            context.stop();
            context.start();
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            assertAnswers(context);
            relay.fallSilentOn("unanswered");
            DatabaseContract.bothWays()
                    .get(0)
                    .timesOut(context.getBean(TimerTemplate.class), LIMIT, () -> jdbc.execute("select 'unanswered'"));
            relay.comeBack();
            assertAnswers(context);
        });
        await().atMost(Caller.PATIENCE)
                .untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                        .noneMatch(thread ->
                                !before.contains(thread) && thread.getName().startsWith("timer-wheel-jdbc")));
    }

    private static void assertAnswers(ApplicationContext context) {
        JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
        assertThat(context.getBean(TimerTemplate.class)
                        .call(Caller.PATIENCE, () -> jdbc.queryForObject("select 1", int.class)))
                .isOne();
    }
}
