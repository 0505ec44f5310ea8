package dev.timerwheel.autoconfigure;

import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Bean;

/**
 * Internal. Only Boot's test slices import this. They leave out Boot's choice of class proxies, without which a timed
 * controller that implements an interface would lose its mappings.
 */
@AutoConfiguration(after = WheelTimeoutAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@ConditionalOnBooleanProperty(
        name = {"spring.aop.auto", "spring.aop.proxy-target-class"},
        matchIfMissing = true)
public final class TimerWheelSliceAutoConfiguration {

    TimerWheelSliceAutoConfiguration() {}

    @Bean
    static BeanFactoryPostProcessor timerWheelClassProxies() {
        return beans -> AopConfigUtils.forceAutoProxyCreatorToUseClassProxying((BeanDefinitionRegistry) beans);
    }
}
