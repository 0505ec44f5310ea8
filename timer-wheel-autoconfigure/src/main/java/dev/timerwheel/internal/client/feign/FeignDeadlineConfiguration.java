package dev.timerwheel.internal.client.feign;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Carries deadlines to Feign clients. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "feign.Capability")
@ConditionalOnClient(ClientKind.FEIGN)
public class FeignDeadlineConfiguration {

    @Bean
    FeignSurvey timerWheelFeignSurvey(ConfigurableListableBeanFactory beans, Environment environment) {
        return new FeignSurvey(beans, environment);
    }

    @Bean
    DeadlineCapability timerWheelFeignCapability(Environment environment) {
        return new DeadlineCapability(BudgetHeader.of(environment));
    }
}
