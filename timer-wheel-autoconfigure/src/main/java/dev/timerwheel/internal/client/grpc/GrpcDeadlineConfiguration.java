package dev.timerwheel.internal.client.grpc;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.ConditionalOnSwitch;
import dev.timerwheel.internal.client.BeanSurvey;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.SentHeader;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.grpc.client.GlobalClientInterceptor;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.grpc.server.GlobalServerInterceptor;

/** Carries deadlines over gRPC. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"io.grpc.Channel", "org.springframework.grpc.client.GrpcChannelFactory"})
public class GrpcDeadlineConfiguration {

    /** Last, since an interceptor that sets a default deadline leaves a call alone that has one. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    @GlobalClientInterceptor
    @ConditionalOnClient(ClientKind.GRPC)
    DeadlineClientInterceptor timerWheelGrpcClientInterceptor(Environment environment) {
        return new DeadlineClientInterceptor(SentHeader.of(environment) != null);
    }

    /** Last, so that no caller can cut short what Spring Security does. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    @GlobalServerInterceptor
    @ConditionalOnSwitch("timer-wheel.web.accept-header")
    DeadlineServerInterceptor timerWheelGrpcServerInterceptor(TimerWheel wheel) {
        return new DeadlineServerInterceptor(new TimerTemplate(wheel));
    }

    @Bean
    ClientSurvey timerWheelGrpcSurvey(ConfigurableListableBeanFactory beans) {
        return new BeanSurvey<>(ClientKind.GRPC, beans, GrpcChannelFactory.class, factory -> null);
    }
}
