package dev.timerwheel.internal.endpoint;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.limits.LimitOverrides;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LoopWatch;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Provides the endpoint and the console, each if it is exposed. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
        name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
public class EndpointConfiguration {

    @Bean
    @ConditionalOnAvailableEndpoint
    TimerWheelEndpoint timerWheelEndpoint(
            TimerWheel wheel,
            LoopWatch watch,
            CallHistory history,
            Limits limits,
            ObjectProvider<EndpointSection> sections,
            Environment environment) {
        // Boot also takes a broad default, or the old 'enabled=true', as permission to write. Here neither is.
        Access access = Binder.get(environment)
                .bind(TimerWheelEndpoint.ACCESS, Access.class)
                .orElse(Access.READ_ONLY);
        return new TimerWheelEndpoint(
                watch,
                history,
                new LimitOverrides(wheel, limits),
                access == Access.UNRESTRICTED,
                sections.orderedStream().toList());
    }

    @Bean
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

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    ServletConsoleEndpoint timerWheelConsoleEndpoint(ApplicationContext context) {
        return new ServletConsoleEndpoint(consolePage(context));
    }

    @Bean
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
    ReactiveConsoleEndpoint timerWheelReactiveConsoleEndpoint(ApplicationContext context) {
        return new ReactiveConsoleEndpoint(consolePage(context));
    }

    private static ConsolePage consolePage(ApplicationContext context) {
        // A test slice has the properties that expose the console, but not Actuator's beans.
        EndpointAccessResolver access =
                context.getBeanProvider(EndpointAccessResolver.class).getIfAvailable(() -> (id, fallback) -> fallback);
        return new ConsolePage(() -> context.getBean(PathMappedEndpoints.class), access, context.getEnvironment());
    }
}
