package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.actuate.Boot3HealthIndicator;
import dev.timerwheel.actuate.Boot4HealthIndicator;
import dev.timerwheel.actuate.EndpointSection;
import dev.timerwheel.actuate.LoopWatch;
import dev.timerwheel.actuate.ObservedTimeouts;
import dev.timerwheel.actuate.TimerWheelEndpoint;
import dev.timerwheel.actuate.TimerWheelMeters;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Internal. Provides the endpoint, health, meters and marks on observations, each if its library is present. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@EnableConfigurationProperties(HealthProperties.class)
public final class TimerWheelActuatorAutoConfiguration {

    private static final String HEALTH_INDICATOR = "timerWheelHealthIndicator";

    TimerWheelActuatorAutoConfiguration() {}

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean
    LoopWatch timerWheelLoopWatch(TimerWheel wheel, HealthProperties properties) {
        return LoopWatch.of(wheel, properties.maxLag());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class EndpointConfiguration {

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        TimerWheelEndpoint timerWheelEndpoint(LoopWatch watch, ObjectProvider<EndpointSection> sections) {
            return new TimerWheelEndpoint(watch, sections.orderedStream().toList());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator")
    static class Boot3HealthConfiguration {

        @Bean(HEALTH_INDICATOR)
        @ConditionalOnMissingBean(name = HEALTH_INDICATOR)
        @org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator("timerwheel")
        Boot3HealthIndicator timerWheelHealthIndicator(LoopWatch watch) {
            return new Boot3HealthIndicator(watch);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
    static class Boot4HealthConfiguration {

        @Bean(HEALTH_INDICATOR)
        @ConditionalOnMissingBean(name = HEALTH_INDICATOR)
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator("timerwheel")
        Boot4HealthIndicator timerWheelHealthIndicator(LoopWatch watch) {
            return new Boot4HealthIndicator(watch);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class MetersConfiguration {

        @Bean
        @ConditionalOnMissingBean
        TimerWheelMeters timerWheelMeters(LoopWatch watch) {
            return new TimerWheelMeters(watch);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObservationRegistry.class)
    static class ObservationConfiguration {

        @Bean
        @Lazy(false)
        @ConditionalOnMissingBean
        ObservedTimeouts timerWheelObservedTimeouts(TimerWheel wheel, ObjectProvider<ObservationRegistry> registry) {
            return ObservedTimeouts.of(wheel, registry.getIfUnique(() -> ObservationRegistry.NOOP));
        }
    }
}
