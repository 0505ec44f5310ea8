package dev.timerwheel.internal.endpoint;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.limits.LimitOverrides;
import dev.timerwheel.internal.limits.Limits;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/**
 * Provides what an operator works with: report-only and refreshed limits, the log of timeouts and, each if its
 * library is present, the endpoint, health, meters and marks on observations.
 */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(HealthProperties.class)
public class EndpointConfiguration {

    private static final String HEALTH_INDICATOR = "timerWheelHealthIndicator";

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean
    LoopWatch timerWheelLoopWatch(TimerWheel wheel, HealthProperties properties) {
        return LoopWatch.of(wheel, properties.maxLag());
    }

    @Bean
    @Lazy(false)
    CallHistory timerWheelCallHistory(TimerWheel wheel, BeanFactory beans, ObjectProvider<TraceIds> traces) {
        return CallHistory.of(
                WheelInternals.of(wheel),
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of(),
                traces.getIfAvailable(() -> () -> null));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(Tracer.class)
    static class TracingConfiguration {

        @Bean
        TraceIds timerWheelTraceIds(ObjectProvider<Tracer> tracers) {
            return new MicrometerTraceIds(tracers);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Endpoint {

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint
        TimerWheelEndpoint timerWheelEndpoint(
                LoopWatch watch,
                TimerWheel wheel,
                CallHistory history,
                Limits limits,
                ObjectProvider<EndpointSection> sections,
                Environment environment) {
            // Boot also takes a broad default, or the old 'enabled=true', for leave to write. Neither means limits.
            boolean writable = Binder.get(environment)
                            .bind(TimerWheelEndpoint.ACCESS, Access.class)
                            .orElse(Access.READ_ONLY)
                    == Access.UNRESTRICTED;
            return new TimerWheelEndpoint(
                    watch,
                    history,
                    new LimitOverrides(wheel, limits),
                    writable,
                    sections.orderedStream().toList());
        }

        @Bean
        @ConditionalOnMissingBean
        @ConditionalOnBean(TimerWheelEndpoint.class)
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        TimerWheelWebExtension timerWheelWebExtension(TimerWheelEndpoint endpoint) {
            return new TimerWheelWebExtension(endpoint);
        }

        @Bean
        @ConditionalOnBean(TimerWheelWebExtension.class)
        UnknownFields timerWheelUnknownFields() {
            return new UnknownFields(TimerWheelEndpoint.ID, "Write 'limit', 'reportOnly' or 'ttl'.");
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
