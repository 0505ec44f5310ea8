package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.cleanup.LateEvictions;
import dev.timerwheel.internal.cleanup.LockPostProcessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;

/** Internal. Lets locks be released and cache entries be evicted after a deadline. */
@AutoConfiguration(after = TimerWheelAutoConfiguration.class)
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
public final class TimerWheelLocksAutoConfiguration {

    TimerWheelLocksAutoConfiguration() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockPostProcessor timerWheelLockPostProcessor() {
        return new LockPostProcessor();
    }

    @Bean
    LateEvictions timerWheelLateEvictions(ListableBeanFactory beans, TimerWheel wheel) {
        return new LateEvictions(beans, new TimerTemplate(wheel));
    }
}
