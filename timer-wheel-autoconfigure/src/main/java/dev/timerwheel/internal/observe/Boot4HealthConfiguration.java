package dev.timerwheel.internal.observe;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The wheel's health for Spring Boot 4. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
        name = "org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator")
class Boot4HealthConfiguration {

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
