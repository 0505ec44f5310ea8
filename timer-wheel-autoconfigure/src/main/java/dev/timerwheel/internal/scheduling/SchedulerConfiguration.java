package dev.timerwheel.internal.scheduling;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;

/** Provides the {@code timerWheelTaskScheduler}, and can send plain {@code @Scheduled} methods to it. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(SchedulingProperties.class)
public class SchedulerConfiguration {

    // A default candidate would make Boot drop its own scheduler, and would be injected in its place.
    @Bean(name = ScheduledRouting.SCHEDULER_BEAN, defaultCandidate = false)
    @ConditionalOnMissingBean(name = ScheduledRouting.SCHEDULER_BEAN)
    WheelTaskScheduler timerWheelTaskScheduler(TimerWheel wheel, ObjectProvider<TaskDecorator> decorators) {
        return new WheelTaskScheduler(wheel, decorators.orderedStream().toList());
    }

    @Bean
    ScheduledRouting timerWheelScheduledRouting(
            ListableBeanFactory beans, TimerWheel wheel, SchedulingProperties properties, Environment environment) {
        // A test on virtual time expects it to drive the jobs, whichever scheduler runs them in production.
        boolean implied =
                WheelInternals.of(wheel).isVirtual() && !environment.containsProperty("timer-wheel.scheduling.enabled");
        return new ScheduledRouting(beans, wheel, environment, properties.enabled() || implied);
    }
}
