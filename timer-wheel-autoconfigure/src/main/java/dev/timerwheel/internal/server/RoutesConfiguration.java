package dev.timerwheel.internal.server;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.limits.Limits;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Puts limits on incoming requests. The filters are there without any route, since a refresh may add one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
public class RoutesConfiguration {

    @Bean
    @Lazy(false)
    Routes timerWheelRoutes(
            ObjectProvider<TimerWheel> wheel,
            Limits limits,
            ObjectProvider<ActuatorPaths> actuator,
            Environment environment) {
        Routes routes = new Routes(wheel::getObject, new RouteReader(environment, limits), actuator.getIfAvailable());
        limits.onRefresh("the routes", routes::refresh);
        return routes;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType")
    static class Actuator {

        @Bean
        ActuatorPaths timerWheelActuatorPaths(ObjectProvider<PathMappedEndpoints> endpoints, Environment environment) {
            return new ActuatorPaths(endpoints::getIfUnique, environment);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Servlets {

        @Bean
        RouteFilter timerWheelRouteFilter(Routes routes) {
            return new RouteFilter(routes);
        }

        @Bean
        RouteGate timerWheelRouteGate() {
            return new RouteGate();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class WebFlux {

        @Bean
        ReactiveRouteFilter timerWheelReactiveRouteFilter(Routes routes, ApplicationContext context) {
            return new ReactiveRouteFilter(routes, context);
        }
    }
}
