package dev.timerwheel.internal.method;

import dev.timerwheel.internal.ConditionalOnSwitch;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSwitch;
import dev.timerwheel.internal.limits.Limits;
import dev.timerwheel.internal.tx.CallerContextPostProcessor;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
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
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.type.AnnotationMetadata;

/** Applies {@link dev.timerwheel.WheelTimeout}. */
@Configuration(proxyBeanMethods = false)
public class MethodConfiguration {

    /** Outside the aspect's switch, because a template's abandoned calls need it too. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CallerContextPostProcessor timerWheelCallerContext(
            ObjectProvider<TaskDecorator> decorators, Environment environment) {
        return new CallerContextPostProcessor(
                decorators, ClientSwitch.of(environment).isOn(ClientKind.JDBC));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnSwitch(value = "timer-wheel.timeouts.enabled", byDefault = true)
    @ConditionalOnMissingBean(name = "wheelTimeoutAspect")
    @Import(AutoProxying.class)
    static final class Aspect {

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
    }

    /** Boot chooses the kind of proxy, but registers no proxy creator if that kind is JDK and AspectJ is absent. */
    static final class AutoProxying implements ImportBeanDefinitionRegistrar {

        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
