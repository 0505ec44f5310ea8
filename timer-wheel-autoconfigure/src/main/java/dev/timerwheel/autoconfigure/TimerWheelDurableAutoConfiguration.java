package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.durable.DurableTimers;
import dev.timerwheel.internal.ConditionalOnSwitch;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.durable.DurableMeters;
import dev.timerwheel.internal.durable.DurableProperties;
import dev.timerwheel.internal.durable.DurableRuntime;
import dev.timerwheel.internal.durable.DurableTimersEndpoint;
import dev.timerwheel.internal.durable.KeyedTimers;
import dev.timerwheel.internal.endpoint.UnknownFields;
import java.time.Duration;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Internal. Provides durable timers. They are wired even without db-scheduler, so that start-up can say it is missing. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@EnableConfigurationProperties(DurableProperties.class)
public final class TimerWheelDurableAutoConfiguration {

    TimerWheelDurableAutoConfiguration() {}

    @Bean
    @Lazy(false)
    DurableRuntime timerWheelDurableRuntime(
            ConfigurableListableBeanFactory beans,
            TimerWheel wheel,
            DurableProperties properties,
            Environment environment) {
        Duration shutdownWait = Binder.get(environment)
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElseGet(() -> Duration.ofSeconds(30));
        return new DurableRuntime(beans, wheel, properties, shutdownWait);
    }

    @Bean
    @ConditionalOnMissingBean
    @DependsOnDatabaseInitialization
    DurableTimers timerWheelDurableTimers(DurableRuntime runtime) {
        return new KeyedTimers(runtime);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "com.github.kagkarlsson.scheduler.Scheduler")
    static class SectionConfiguration {

        @Bean
        EndpointSection timerWheelDurableSection(DurableRuntime runtime) {
            return new EndpointSection("durable", runtime::counts);
        }

        @Bean
        EndpointSection timerWheelDurableErrorSection(DurableRuntime runtime) {
            return new EndpointSection("durableError", runtime::countProblem);
        }
    }

    /** Keys may be personal data, so it takes this very property. Boot would also accept a broad default. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            value = ConditionalOnAvailableEndpoint.class,
            name = "com.github.kagkarlsson.scheduler.Scheduler")
    @ConditionalOnProperty("management.endpoint.durabletimers.access")
    static class OperatorConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        DurableTimersEndpoint timerWheelDurableTimersEndpoint(DurableRuntime runtime) {
            return new DurableTimersEndpoint(runtime);
        }

        @Bean
        UnknownFields timerWheelDurableUnknownFields() {
            return new UnknownFields(DurableTimersEndpoint.ID, "Write 'key' or 'failing'.");
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = {"com.github.kagkarlsson.scheduler.Scheduler", "io.micrometer.core.instrument.binder.MeterBinder"})
    static class MetersConfiguration {

        @Bean
        DurableMeters timerWheelDurableMeters(DurableRuntime runtime) {
            return new DurableMeters(runtime);
        }
    }
}
