package dev.timerwheel.internal.cleanup;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Lets locks be released and cache entries be evicted after a deadline. */
@Configuration(proxyBeanMethods = false)
public class CleanUpConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockPostProcessor timerWheelLockPostProcessor() {
        return new LockPostProcessor();
    }

    @Bean
    EvictionRetry timerWheelEvictionRetry(ListableBeanFactory beans) {
        return new EvictionRetry(beans);
    }
}
