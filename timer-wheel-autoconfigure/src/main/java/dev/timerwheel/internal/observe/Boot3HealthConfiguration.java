package dev.timerwheel.internal.observe;

import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The wheel's health for Spring Boot 3. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator")
class Boot3HealthConfiguration {

    @Bean
    @ConditionalOnMissingBean(name = "timerWheelHealthIndicator")
    @ConditionalOnEnabledHealthIndicator("timerwheel")
    HealthIndicator timerWheelHealthIndicator(LoopWatch watch) {
        return () -> {
            WheelHealth health = WheelHealth.of(watch);
            return Health.status(health.status()).withDetails(health.details()).build();
        };
    }
}
