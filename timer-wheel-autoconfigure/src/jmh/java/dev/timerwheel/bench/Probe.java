package dev.timerwheel.bench;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A callback that notes how late it ran. Probes share nothing, so they make no subject's threads contend. */
final class Probe implements Task {

    static final double NANOS_A_MILLI = 1e6;

    private static final long NOT_FIRED = Long.MIN_VALUE;
    private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(1);

    private long deadlineNanos; // written before arming
    private volatile long lateNanos;

    static List<Probe> many(int count) {
        return Arrays.asList(Stream.generate(Probe::new).limit(count).toArray(Probe[]::new));
    }

    /** Waits until all have fired, and returns their lateness in milliseconds. */
    static Samples await(List<Probe> probes) throws InterruptedException {
        for (Probe probe : probes) {
            while (probe.lateNanos == NOT_FIRED) {
                if (System.nanoTime() - probe.deadlineNanos > PATIENCE_NANOS) {
                    throw new IllegalStateException("A timer has not fired a minute after its deadline");
                }
                Thread.sleep(20);
            }
        }
        return new Samples(probes.stream().mapToDouble(probe -> probe.lateNanos / NANOS_A_MILLI));
    }

    /** Takes a time that was read before this call, so a subject that is never early cannot seem to be. */
    void arm(Timers timers, long nowNanos, Delay delay) {
        deadlineNanos = nowNanos + TimeUnit.MILLISECONDS.toNanos(delay.millis());
        lateNanos = NOT_FIRED;
        timers.arm(delay, this);
    }

    @Override
    public void run() {
        lateNanos = System.nanoTime() - deadlineNanos;
    }
}
