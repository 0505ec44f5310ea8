package dev.timerwheel.internal.loop;

import java.time.Clock;
import java.time.Duration;

/** An engine with no threads, whose clock the test moves and whose turns it takes, each when it likes. */
final class HandClock implements TimeSource {

    long nowNanos;
    int readings;

    final Engine engine = new Engine(
            new EngineSettings(1, 100_000, 1, null, null, Duration.ofMillis(150), this, true, Thread::start));

    /** Has the lane count as busy, so that it asks for a lease on this delay. Leaves no timer. */
    static void earnLease(Route route, long delayNanos) {
        route.lane().readings = Lane.READINGS_A_LEASE;
        route.lane().nowNanos(delayNanos);
    }

    @Override
    public long nanoTime() {
        readings++;
        return nowNanos;
    }

    @Override
    public Clock clock() {
        return Clock.systemUTC();
    }
}
