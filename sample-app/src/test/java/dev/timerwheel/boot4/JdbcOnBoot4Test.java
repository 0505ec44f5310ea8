package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLTimeoutException;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.metrics.DataSourcePoolMetricsAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The adapter reads fields of Hikari, of which Boot 4 has a later version. */
class JdbcOnBoot4Test {

    private static final Duration LONG = Duration.ofMinutes(1);

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    TimerWheelAutoConfiguration.class,
                    DataSourceAutoConfiguration.class,
                    DataSourcePoolMetricsAutoConfiguration.class))
            .withBean(SimpleMeterRegistry.class)
            .withPropertyValues(
                    "timer-wheel.clients.enabled=true",
                    "spring.datasource.url=jdbc:h2:mem:boot4",
                    "spring.datasource.hikari.maximum-pool-size=1");

    @ParameterizedTest
    @ValueSource(strings = {"eager", "lazy"})
    void poolMetersStayAndTheWaitForAConnectionEnds(String fetch) {
        application
                .withPropertyValues("spring.datasource.connection-fetch=" + fetch)
                .run(context -> {
                    DataSource source = context.getBean(DataSource.class);
                    TimerTemplate timers = context.getBean(TimerTemplate.class).withMode(TimeoutMode.COOPERATIVE);
                    try (Connection only = timers.call(LONG, source::getConnection)) {
                        only.createStatement().execute("select 1");
                        MeterRegistry meters = context.getBean(MeterRegistry.class);
                        context.getBeansOfType(MeterBinder.class).values().forEach(binder -> binder.bindTo(meters));
                        assertThat(meters.get("jdbc.connections.active").gauge().value())
                                .isOne();
                        assertThat(meters.get("jdbc.connections.idle").gauge().value())
                                .isZero();

                        assertThatExceptionOfType(WheelTimeoutException.class)
                                .isThrownBy(() -> timers.run(
                                        Duration.ofMillis(100),
                                        () -> source.getConnection().createStatement()))
                                .withCauseInstanceOf(SQLTimeoutException.class)
                                .satisfies(timeout ->
                                        assertThat(timeout.getElapsed()).isLessThan(Duration.ofSeconds(15)));
                    }
                });
    }
}
