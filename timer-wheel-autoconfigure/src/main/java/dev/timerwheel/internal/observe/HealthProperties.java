package dev.timerwheel.internal.observe;

import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/**
 * The properties of the wheel's health.
 *
 * @param maxLag How far a loop may be behind before health is down and the loop's stack is logged.
 */
@ConfigurationProperties("timer-wheel.health")
record HealthProperties(@DefaultValue("5s") Duration maxLag) {

    HealthProperties {
        if (maxLag.compareTo(Duration.ofMillis(1)) < 0) {
            throw new InvalidConfigurationPropertyValueException(
                    "timer-wheel.health.max-lag", maxLag, "It must be at least 1ms");
        }
    }
}
