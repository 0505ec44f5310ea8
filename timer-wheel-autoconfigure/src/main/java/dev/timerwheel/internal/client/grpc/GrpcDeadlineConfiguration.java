package dev.timerwheel.internal.client.grpc;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.grpc.client.GlobalClientInterceptor;
import org.springframework.grpc.client.GrpcChannelFactory;

/** Carries deadlines to gRPC channels. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClient(ClientKind.GRPC)
@ConditionalOnClass(name = {"io.grpc.Channel", "org.springframework.grpc.client.GrpcChannelFactory"})
public class GrpcDeadlineConfiguration {

    /** Last, since an interceptor that sets a default deadline leaves a call alone that has one. */
    @Bean
    @Order(Ordered.LOWEST_PRECEDENCE)
    @GlobalClientInterceptor
    DeadlineClientInterceptor timerWheelGrpcClientInterceptor(Environment environment) {
        return new DeadlineClientInterceptor(BudgetHeader.of(environment).enabled());
    }

    /** Only lists the factories, whose channels get the interceptor from Spring. */
    @Bean
    static ClientAdapter<GrpcChannelFactory> timerWheelGrpcAdapter() {
        return new ClientAdapter<>(ClientKind.GRPC, GrpcChannelFactory.class) {
            @Override
            protected Object adapt(GrpcChannelFactory factory) {
                return factory;
            }
        };
    }
}
