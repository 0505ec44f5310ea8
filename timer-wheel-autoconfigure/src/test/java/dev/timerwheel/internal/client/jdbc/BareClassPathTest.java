package dev.timerwheel.internal.client.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.tx.CallerContextPostProcessor;
import io.micrometer.context.ContextSnapshot;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.apache.commons.logging.Log;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.springframework.aop.SpringProxy;
import org.springframework.beans.BeanUtils;
import org.springframework.beans.factory.support.StaticListableBeanFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.core.Ordered;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The library names Hikari, spring-jdbc, Hibernate and three drivers, and must need none of them. */
class BareClassPathTest {

    @Test
    void statementIsCancelledWithoutAnyOptionalLibrary() throws Exception {
        assertThat(callWithOnly(EndlessQuery.class)).isIn("57014", "HYT00");
    }

    @Test
    void callersTransactionOutlivesATimeoutWithoutHibernate() throws Exception {
        assertThat(callWithOnly(
                        JoinedCall.class, JdbcTemplate.class, TransactionTemplate.class, ApplicationContext.class))
                .isEqualTo("committed");
    }

    private static Object callWithOnly(Class<? extends Callable<?>> program, Class<?>... libraries) throws Exception {
        Stream<Class<?>> required = Stream.of(
                program,
                TimerWheel.class,
                JdbcDataSource.class,
                SpringProxy.class,
                BeanUtils.class,
                Ordered.class,
                ContextSnapshot.class,
                Log.class);
        URL[] jars = Stream.concat(required, Stream.of(libraries))
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader bare = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader())) {
            Thread.currentThread().setContextClassLoader(bare);
            return ((Callable<?>)
                            bare.loadClass(program.getName()).getConstructor().newInstance())
                    .call();
        } finally {
            Thread.currentThread().setContextClassLoader(own);
        }
    }

    public static class JoinedCall implements Callable<String> {

        @Override
        public String call() {
            JdbcDataSource h2 = new JdbcDataSource();
            h2.setURL("jdbc:h2:mem:;DB_CLOSE_ON_EXIT=FALSE");
            VirtualTime time = new VirtualTime();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
                var manager = new JdbcTransactionManager(new DataSourceAdapter(() -> wheel, Duration.ofMinutes(1), null)
                        .adapt(new DelegatingDataSource(h2)));
                new CallerContextPostProcessor(
                                new StaticListableBeanFactory().getBeanProvider(TaskDecorator.class), true)
                        .postProcessBeforeInitialization(manager, "transactionManager");
                return new TransactionTemplate(manager).execute(status -> {
                    try {
                        new TimerTemplate(wheel).run(Duration.ofSeconds(1), () -> time.advance(Duration.ofSeconds(1)));
                        return "never stopped";
                    } catch (WheelTimeoutException e) {
                        return "committed";
                    }
                });
            }
        }
    }

    /** Returns the SQL state that it was stopped with. */
    public static class EndlessQuery implements Callable<String> {

        @Override
        public String call() throws SQLException {
            JdbcDataSource h2 = new JdbcDataSource();
            h2.setURL("jdbc:h2:mem:;DB_CLOSE_ON_EXIT=FALSE");
            try (TimerWheel wheel = TimerWheel.builder().build()) {
                wheel.start();
                var adapter = new DataSourceAdapter(() -> wheel, Duration.ofMinutes(1), null);
                DataSource source = adapter.adapt((DataSource) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {DataSource.class},
                        (self, method, arguments) -> method.invoke(h2, arguments)));
                TimerTemplate timers = new TimerTemplate(wheel);
                try (Connection connection = timers.call(Duration.ofMinutes(1), source::getConnection);
                        Statement statement = connection.createStatement()) {
                    timers.run(
                            Duration.ofMillis(200),
                            () -> statement.execute("select max(x + rand()) from system_range(1, 100000000)"));
                    return "never stopped";
                } catch (WheelTimeoutException e) {
                    return ((SQLException) e.getCause()).getSQLState();
                }
            }
        }
    }
}
