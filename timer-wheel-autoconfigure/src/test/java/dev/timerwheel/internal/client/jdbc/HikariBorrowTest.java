package dev.timerwheel.internal.client.jdbc;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.ClockSource;
import com.zaxxer.hikari.util.ConcurrentBag;
import com.zaxxer.hikari.util.ConcurrentBag.IConcurrentBagEntry;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import net.ttddyy.dsproxy.support.ProxyDataSourceBuilder;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.test.util.ReflectionTestUtils;

/** A timed borrow goes past Hikari's {@code getConnection}, and must lose nothing by that. */
class HikariBorrowTest {

    private static final Duration LIMIT = ofMinutes(1);

    private final TimerWheel wheel = TimerWheel.builder().build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final DataSourceAdapter adapter = new DataSourceAdapter(() -> wheel, LIMIT, null);
    private final Contested pool = new Contested();
    private final DataSource watched = (DataSource) adapter.postProcessAfterInitialization(pool, "pool");
    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();
    private final List<Thread> validators = new CopyOnWriteArrayList<>();

    @BeforeEach
    void configurePool() {
        pool.setDataSource(ProxyDataSourceBuilder.create(
                        new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID()))
                .beforeMethod(call -> {
                    if (call.getMethod().getName().equals("isValid")) {
                        validators.add(Thread.currentThread());
                    }
                })
                .build());
        pool.setMaximumPoolSize(1);
        pool.setMetricRegistry(meters);
    }

    @AfterEach
    void close() {
        pool.close();
        wheel.close();
    }

    @Test
    void callerNeverValidatesThoughAnotherTakesTheFreshConnectionAtTheLastInstant() throws SQLException {
        pool.setMaximumPoolSize(2);
        try (Connection first = pool.getConnection();
                Connection second = pool.getConnection()) {
            assertThat(first).isNotSameAs(second);
        }
        Connection fresh = pool.getConnection();
        entries().forEach(HikariBorrowTest::age);
        fresh.close();
        validators.clear();
        pool.overtakes.set(true);
        timers.call(LIMIT, watched::getConnection).close();
        pool.taken.close();
        assertThat(validators).isNotEmpty().doesNotContain(Thread.currentThread());
    }

    static class Contested extends HikariDataSource {

        final AtomicBoolean overtakes = new AtomicBoolean();
        Connection taken;

        /** The last thing that a borrow asks before it goes to the pool. */
        @Override
        public boolean isClosed() {
            if (overtakes.getAndSet(false)) {
                try {
                    taken = getConnection();
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            }
            return super.isClosed();
        }
    }

    @Test
    void borrowIsMeteredAndHikarisOwnTimeoutStillEndsAWait() throws SQLException {
        pool.getConnection().close();
        try (Connection only = timers.call(LIMIT, watched::getConnection)) {
            assertThat(meters.get("hikaricp.connections.acquire").timer().count())
                    .isEqualTo(2);
            pool.setConnectionTimeout(ofMillis(250).toMillis());
            assertThatExceptionOfType(SQLTransientConnectionException.class)
                    .isThrownBy(() -> timers.call(LIMIT, watched::getConnection))
                    .withMessageContaining("Connection is not available");
            assertThat(meters.get("hikaricp.connections.timeout").counter().count())
                    .isOne();
            assertThat(only.isValid(1)).isTrue();
        }
        assertThat(meters.get("hikaricp.connections.usage").timer().count()).isEqualTo(2);
    }

    @Test
    void leakIsTracedToTheCallerAlsoAfterAValidation() throws SQLException {
        pool.setLeakDetectionThreshold(LIMIT.toMillis());
        pool.getConnection().close();
        validators.clear();
        age(entries().get(0));
        try (Connection connection = timers.call(LIMIT, watched::getConnection)) {
            Object leak = ReflectionTestUtils.getField(JdbcWrapper.targetOf(connection), "leakTask");
            assertThat((Exception) ReflectionTestUtils.getField(leak, "exception"))
                    .hasStackTraceContaining("leakIsTracedToTheCaller");
        }
        assertThat(validators).isNotEmpty().doesNotContain(Thread.currentThread());
    }

    @Test
    void closedPoolRefusesAtOnce() throws SQLException {
        pool.getConnection().close();
        pool.close();
        assertThatExceptionOfType(SQLException.class)
                .isThrownBy(() -> timers.call(LIMIT, watched::getConnection))
                .withMessageContaining("has been closed");
    }

    @SuppressWarnings("unchecked")
    private List<IConcurrentBagEntry> entries() {
        return ((ConcurrentBag<IConcurrentBagEntry>)
                        ReflectionTestUtils.getField(pool.getHikariPoolMXBean(), "connectionBag"))
                .values();
    }

    private static void age(IConcurrentBagEntry entry) {
        long longAgo = ClockSource.plusMillis(ClockSource.currentTime(), -5000);
        ReflectionTestUtils.setField(entry, "lastAccessed", longAgo);
    }
}
