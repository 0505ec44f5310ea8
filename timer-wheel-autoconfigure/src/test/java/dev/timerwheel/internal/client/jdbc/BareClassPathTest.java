package dev.timerwheel.internal.client.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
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
import org.springframework.core.Ordered;

/** The adapter names Hikari, spring-jdbc and three drivers, and must need none of them. */
class BareClassPathTest {

    @Test
    void statementIsCancelledWithoutAnyOptionalLibrary() throws Exception {
        URL[] jars = Stream.of(
                        getClass(),
                        TimerWheel.class,
                        JdbcDataSource.class,
                        SpringProxy.class,
                        BeanUtils.class,
                        Ordered.class,
                        ContextSnapshot.class,
                        Log.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .toArray(URL[]::new);
        ClassLoader own = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader bare = new URLClassLoader(jars, ClassLoader.getPlatformClassLoader())) {
            Thread.currentThread().setContextClassLoader(bare);
            Object query = bare.loadClass(EndlessQuery.class.getName())
                    .getConstructor()
                    .newInstance();
            assertThat(((Callable<?>) query).call()).isIn("57014", "HYT00");
        } finally {
            Thread.currentThread().setContextClassLoader(own);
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
