package dev.timerwheel.autoconfigure;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.FeignSurvey;
import dev.timerwheel.internal.client.feign.CancellingApacheClients;
import dev.timerwheel.internal.client.feign.DeadlineCapability;
import dev.timerwheel.internal.client.feign.FeignHints;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.env.Environment;

/** Internal. Carries deadlines to Feign clients. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@ConditionalOnClass(name = "feign.Capability")
@ImportRuntimeHints(FeignHints.class)
public final class TimerWheelFeignAutoConfiguration {

    TimerWheelFeignAutoConfiguration() {}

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
