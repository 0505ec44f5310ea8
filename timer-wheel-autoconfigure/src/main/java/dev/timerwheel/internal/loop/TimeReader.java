package dev.timerwheel.internal.loop;

/**
 * Reads an engine's time. Reading the clock waits for every load before it, so whatever reads it often extends this
 * class and has the few fields at hand.
 */
abstract class TimeReader {

    final TimeSource time;
    final long originNanos;

    private final boolean real;

    /** Counts from now. */
    TimeReader(TimeSource time) {
        this(time, time.nanoTime());
    }

    TimeReader(TimeReader model) {
        this(model.time, model.originNanos);
    }

    private TimeReader(TimeSource time, long originNanos) {
        this.time = time;
        this.originNanos = originNanos;
        this.real = time == TimeSource.SYSTEM;
    }

    /** Returns the time since the engine was built. */
    public final long nowNanos() {
        return (real ? System.nanoTime() : time.nanoTime()) - originNanos;
    }
}
