package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.jdbc.DeadlineDataSourcePostProcessor;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

/** Internal. Makes deadlines cancel SQL statements. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@EnableConfigurationProperties(JdbcDeadlineProperties.class)
public final class TimerWheelJdbcAutoConfiguration {

    TimerWheelJdbcAutoConfiguration() {}

    @Bean
    @ConditionalOnSwitch("timer-wheel.jdbc.enabled")
    @ConditionalOnMissingBean
    static DeadlineDataSourcePostProcessor timerWheelDataSourcePostProcessor(
            ObjectProvider<TimerWheel> wheel, ApplicationContext context) {
        return new DeadlineDataSourcePostProcessor(wheel::getObject, Objects.requireNonNull(context.getClassLoader()));
    }
}
