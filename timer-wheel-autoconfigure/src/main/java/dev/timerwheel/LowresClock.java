package dev.timerwheel;

import dev.timerwheel.internal.loop.Engine;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Wall time from the lowres cache of the reading thread's context. */
final class LowresClock extends Clock {

    private final Engine engine;
    private final ZoneId zone;

    LowresClock(Engine engine, ZoneId zone) {
        this.engine = engine;
        this.zone = zone;
    }

    @Override
    public ZoneId getZone() {
        return zone;
    }

    @Override
    public Clock withZone(ZoneId zone) {
        return new LowresClock(engine, Objects.requireNonNull(zone, "zone"));
    }

    @Override
    public Instant instant() {
        return engine.lowresInstant();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LowresClock clock && clock.engine == engine && clock.zone.equals(zone);
    }

    @Override
    public int hashCode() {
        return Objects.hash(engine, zone);
    }
}
