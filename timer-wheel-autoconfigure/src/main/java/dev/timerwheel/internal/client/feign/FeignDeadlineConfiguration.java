package dev.timerwheel.internal.client.feign;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.FeignSurvey;
import dev.timerwheel.internal.client.SentHeader;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Carries deadlines to Feign clients. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "feign.Capability")
public class FeignDeadlineConfiguration {

    @Bean
    FeignSurvey timerWheelFeignSurvey(ConfigurableListableBeanFactory beans, Environment environment) {
        return new FeignSurvey(beans, environment);
    }

    @Bean
    @ConditionalOnClient(ClientKind.FEIGN)
    DeadlineCapability timerWheelFeignCapability(Environment environment) {
        return new DeadlineCapability(SentHeader.of(environment));
    }

    @Bean
    @ConditionalOnClient(ClientKind.FEIGN)
    @ConditionalOnClass(name = "feign.hc5.ApacheHttp5Client")
    static CancellingApacheClients timerWheelFeignApacheClients() {
        return new CancellingApacheClients();
    }
}
