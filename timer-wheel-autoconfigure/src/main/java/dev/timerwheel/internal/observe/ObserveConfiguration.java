package dev.timerwheel.internal.observe;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import java.util.List;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.StringUtils;

/** Provides the log of timeouts and, each if its library is present, health, meters and marks on observations. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(HealthProperties.class)
@Import({Boot3HealthConfiguration.class, Boot4HealthConfiguration.class})
public class ObserveConfiguration {

    @Bean
    @Lazy(false)
    LoopWatch timerWheelLoopWatch(TimerWheel wheel, HealthProperties properties) {
        return LoopWatch.of(wheel, properties.maxLag());
    }

    @Bean
    @Lazy(false)
    CallHistory timerWheelCallHistory(
            TimerWheel wheel, BeanFactory beans, ObjectProvider<CallHistory.TraceIds> traces) {
        return new CallHistory(
                WheelInternals.of(wheel),
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of(),
                traces.getIfAvailable(() -> () -> null));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(Tracer.class)
    static class Tracing {

        @Bean
        CallHistory.TraceIds timerWheelTraceIds(ObjectProvider<Tracer> tracers) {
            Tracer tracer = tracers.getIfUnique(() -> Tracer.NOOP);
            return () -> {
                Span span = tracer.currentSpan();
                String id = span == null ? null : span.context().traceId();
                return StringUtils.hasText(id) ? id : null;
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {

        @Bean
        TimerWheelMeters timerWheelMeters(LoopWatch watch, CallHistory history) {
            return new TimerWheelMeters(watch, history);
        }

        /** Micrometer counts an event with the tags of that moment, so a request's timeout under the status 200. */
        @Bean
        static MeterFilter timerWheelEventCounterFilter() {
            return MeterFilter.deny(meter -> meter.getName().endsWith("." + ObservedTimeouts.TIMEOUT));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObservationRegistry.class)
    static class Observations {

        @Bean
        @Lazy(false)
        ObservedTimeouts timerWheelObservedTimeouts(CallHistory history, ObjectProvider<ObservationRegistry> registry) {
            ObservedTimeouts observed = new ObservedTimeouts(registry.getIfUnique(() -> ObservationRegistry.NOOP));
            history.onTimeout(observed::mark);
            return observed;
        }
    }
}
