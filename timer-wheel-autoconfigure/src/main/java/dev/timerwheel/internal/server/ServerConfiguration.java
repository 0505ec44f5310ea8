package dev.timerwheel.internal.server;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.method.LimitText;
import dev.timerwheel.internal.method.NamedProperties;
import dev.timerwheel.internal.method.WheelTimeoutPostProcessor;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** What both kinds of web application share. It is there without any route, since a refresh may add one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@EnableConfigurationProperties(WebDeadlineProperties.class)
public class ServerConfiguration {

    @Bean
    @Lazy(false)
    Routes timerWheelRoutes(
            ObjectProvider<TimerWheel> wheel,
            ObjectProvider<WheelTimeoutPostProcessor> annotations,
            ObjectProvider<ActuatorPaths> actuator,
            Environment environment) {
        NamedProperties properties = new NamedProperties(environment, annotations.getIfAvailable());
        RouteReader reader = new RouteReader(environment, properties::under, properties::find, LimitText::parse);
        return new Routes(wheel::getObject, reader, actuator.getIfAvailable());
    }

    @Bean
    RequestLimits timerWheelRequestLimits(TimerWheel wheel, Routes routes, WebDeadlineProperties web) {
        return new RequestLimits(WheelInternals.of(wheel), routes, web.acceptHeader() ? web.header() : List.of());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType")
    static class Actuator {

        @Bean
        ActuatorPaths timerWheelActuatorPaths(ObjectProvider<PathMappedEndpoints> endpoints, Environment environment) {
            return new ActuatorPaths(endpoints::getIfUnique, environment);
        }
    }
}
