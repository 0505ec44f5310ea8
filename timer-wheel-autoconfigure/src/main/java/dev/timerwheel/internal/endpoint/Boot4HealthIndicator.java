package dev.timerwheel.internal.endpoint;

import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/** Internal. A wheel's health for Spring Boot 4. */
public final class Boot4HealthIndicator implements HealthIndicator {

    private final LoopWatch watch;

    public Boot4HealthIndicator(LoopWatch watch) {
        this.watch = watch;
    }

    @Override
    public Health health() {
        WheelHealth health = WheelHealth.of(watch);
        return Health.status(health.status()).withDetails(health.details()).build();
    }
}
