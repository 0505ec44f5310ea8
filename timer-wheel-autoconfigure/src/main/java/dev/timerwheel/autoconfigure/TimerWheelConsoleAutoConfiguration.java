package dev.timerwheel.autoconfigure;

import dev.timerwheel.internal.endpoint.ConsolePage;
import dev.timerwheel.internal.endpoint.ReactiveConsoleEndpoint;
import dev.timerwheel.internal.endpoint.ServletConsoleEndpoint;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Internal. Serves the console. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public final class TimerWheelConsoleAutoConfiguration {

    TimerWheelConsoleAutoConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class ServletConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        ServletConsoleEndpoint timerWheelConsoleEndpoint(
                ObjectProvider<PathMappedEndpoints> paths, EndpointAccessResolver access, Environment environment) {
            return new ServletConsoleEndpoint(new ConsolePage(paths::getObject, access, environment));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class ReactiveConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        ReactiveConsoleEndpoint timerWheelConsoleEndpoint(
                ObjectProvider<PathMappedEndpoints> paths, EndpointAccessResolver access, Environment environment) {
            return new ReactiveConsoleEndpoint(new ConsolePage(paths::getObject, access, environment));
        }
    }
}
