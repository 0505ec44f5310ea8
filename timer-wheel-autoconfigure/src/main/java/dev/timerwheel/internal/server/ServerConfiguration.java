package dev.timerwheel.internal.server;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.limits.Limits;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.actuate.endpoint.web.PathMappedEndpoints;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** What both kinds of web application share. It is there without any route, since a refresh may add one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@EnableConfigurationProperties(WebDeadlineProperties.class)
public class ServerConfiguration {

    @Bean
    @Lazy(false)
    Routes timerWheelRoutes(Limits limits, ObjectProvider<ActuatorPaths> actuatorPaths, Environment environment) {
        ActuatorPaths actuator = actuatorPaths.getIfAvailable();
        return new Routes(
                new RouteReader(environment, limits), limits, path -> actuator != null && actuator.contains(path));
    }

    @Bean
    RequestLimits timerWheelRequestLimits(
            TimerWheel wheel, Routes routes, ServerQueue queue, WebDeadlineProperties web) {
        return new RequestLimits(
                WheelInternals.of(wheel), routes, queue, web.acceptHeader() ? web.header() : List.of());
    }

    @Bean
    ServerQueue timerWheelServerQueue(TimerWheel wheel) {
        return new ServerQueue(WheelInternals.of(wheel));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnClass(name = "org.springframework.boot.web.server.WebServerFactory")
    static ServerThreads timerWheelServerThreads(ObjectProvider<ServerQueue> queue) {
        return new ServerThreads(queue);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
    static class Meters {

        @Bean
        MeterBinder timerWheelServerMeters(ServerQueue queue) {
            return registry -> {
                Timer waits = Timer.builder("timerwheel.server.queue")
                        .description("Time for which requests waited for a server thread")
                        .register(registry);
                queue.listen(registry, nanos -> waits.record(nanos, TimeUnit.NANOSECONDS));
            };
        }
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
