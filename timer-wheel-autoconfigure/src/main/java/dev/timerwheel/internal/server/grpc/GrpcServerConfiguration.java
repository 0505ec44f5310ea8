package dev.timerwheel.internal.server.grpc;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.ConditionalOnSwitch;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.grpc.server.GlobalServerInterceptor;

/** Accepts the deadlines of gRPC callers. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"io.grpc.Server", "org.springframework.grpc.server.GlobalServerInterceptor"})
@ConditionalOnSwitch("timer-wheel.web.accept-header")
public class GrpcServerConfiguration {

    /** Last, so that no caller can cut short what Spring Security does. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    @GlobalServerInterceptor
    DeadlineServerInterceptor timerWheelGrpcServerInterceptor(TimerWheel wheel) {
        return new DeadlineServerInterceptor(new TimerTemplate(wheel));
    }
}
