package dev.timerwheel.internal.endpoint;

import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;

/** Internal. A wheel's health for Spring Boot 3. */
public final class Boot3HealthIndicator implements HealthIndicator {

    private final LoopWatch watch;

    public Boot3HealthIndicator(LoopWatch watch) {
        this.watch = watch;
    }

    @Override
    public Health health() {
        WheelHealth health = WheelHealth.of(watch);
        return Health.status(health.status()).withDetails(health.details()).build();
    }
}
