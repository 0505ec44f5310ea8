package dev.timerwheel.internal.endpoint;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Serves the console. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
public class ConsoleConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class ServletConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        ServletConsoleEndpoint timerWheelConsoleEndpoint(
                ObjectProvider<PathMappedEndpoints> paths,
                ObjectProvider<EndpointAccessResolver> access,
                Environment environment) {
            return new ServletConsoleEndpoint(
                    new ConsolePage(paths::getObject, access.getIfAvailable(() -> (id, given) -> given), environment));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class ReactiveConfiguration {

        @Bean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        ReactiveConsoleEndpoint timerWheelConsoleEndpoint(
                ObjectProvider<PathMappedEndpoints> paths,
                ObjectProvider<EndpointAccessResolver> access,
                Environment environment) {
            return new ReactiveConsoleEndpoint(
                    new ConsolePage(paths::getObject, access.getIfAvailable(() -> (id, given) -> given), environment));
        }
    }
}
