package dev.timerwheel.internal.method;

import dev.timerwheel.internal.ConditionalOnSwitch;
import dev.timerwheel.internal.limits.Limits;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Applies {@link dev.timerwheel.WheelTimeout}. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnSwitch(value = "timer-wheel.timeouts.enabled", byDefault = true)
@ConditionalOnMissingBean(name = "wheelTimeoutAspect")
@Import(MethodConfiguration.AutoProxying.class)
public class MethodConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static WheelTimeoutAdvisor wheelTimeoutAdvisor() {
        return new WheelTimeoutAdvisor();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static WheelTimeoutPostProcessor wheelTimeoutAspect(
            WheelTimeoutAdvisor advisor,
            ConfigurableListableBeanFactory beans,
            Limits limits,
            Environment environment) {
        return new WheelTimeoutPostProcessor(advisor, beans, limits, environment);
    }

    /** Boot chooses the kind of proxy, but registers no proxy creator if that kind is JDK and AspectJ is absent. */
    static final class AutoProxying implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
