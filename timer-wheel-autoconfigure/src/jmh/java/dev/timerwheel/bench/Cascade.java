package dev.timerwheel.bench;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.Map;

/**
 * What moving a crowded level-2 slot down does to other timers, and to a thread that keeps arming. That thread also
 * arms the crowd, so all of it happens in one wheel. The same readings from before the move show the machine's noise.
 */
final class Cascade {

    static final Delay FULL = Delay.THIRTY_SECONDS;

    /** Four slots sooner, and at the same place in its slot. */
    static final Delay SHORTENED = Delay.ofMillis(13_616);

    private static final int SLOT_MILLIS = 4096;
    private static final int MARGIN_MILLIS = 100;
    private static final int WARM_UP_MILLIS = 1000;
    private static final Delay PROBE_DELAY = Delay.ofMillis(5);

    /** Often enough to meet every pause, and seldom enough that the garbage causes no collection. */
    private static final long ARMING_PERIOD_NANOS = 1000;

    private final Timers timers;
    private final long originNanos;

    private Cascade(Timers timers) {
        this.timers = timers;
        this.originNanos = System.nanoTime();
    }

    static Map<Metric, Double> measure(Subject subject, int count, Delay delay) throws InterruptedException {
        // On timers of its own: slots are counted from when a wheel is built, and the crowd must be armed just then.
        Firing.warmUp(subject.timers(count), count);
        return new Cascade(subject.timers(count)).measure(count, delay);
    }

    private Map<Metric, Double> measure(int count, Delay delay) throws InterruptedException {
        long slotMillis = delay.millis() / SLOT_MILLIS * SLOT_MILLIS;
        for (int i = 0; i < count; i++) {
            timers.arm(delay, Task.NOTHING);
        }
        if (elapsedMillis() + delay.millis() + MARGIN_MILLIS > slotMillis + SLOT_MILLIS) {
            throw new IllegalStateException("Arming took so long that the timers are not in one slot");
        }
        Heap.collect();
        // The wheel may move a slot at any time from one slot's width ahead of it until its timers are due.
        long moveMillis = slotMillis - SLOT_MILLIS - MARGIN_MILLIS;
        long beforeMillis = moveMillis - SLOT_MILLIS;
        MILLISECONDS.sleep(beforeMillis - WARM_UP_MILLIS - elapsedMillis());
        keepArmingUntil(beforeMillis);
        long collections = Heap.collections();
        Window before = keepArmingUntil(moveMillis);
        Window during = keepArmingUntil(delay.millis() - MARGIN_MILLIS);
        Samples late = Probe.await(during.probes());
        return Map.of(
                Metric.P99_LATE, late.quantile(0.99),
                Metric.MOST_LATE, late.quantile(1),
                Metric.LONGEST_STALL, during.longestStallMillis(),
                Metric.MOST_LATE_BEFORE, Probe.await(before.probes()).quantile(1),
                Metric.LONGEST_STALL_BEFORE, before.longestStallMillis(),
                Metric.COLLECTIONS, (double) (Heap.collections() - collections));
    }

    /** Arms and cancels a timer each microsecond, and arms a probe each millisecond. */
    private Window keepArmingUntil(long endMillis) {
        List<Probe> probes = Probe.many((int) Math.max(0, endMillis - elapsedMillis()) + 1);
        int armed = 0;
        long longestNanos = 0;
        long endNanos = originNanos + MILLISECONDS.toNanos(endMillis);
        long nowNanos = System.nanoTime();
        long nextProbeNanos = nowNanos;
        while (nowNanos - endNanos < 0) {
            long startNanos = nowNanos;
            if (startNanos - nextProbeNanos >= 0) {
                probes.get(armed++).arm(timers, startNanos, PROBE_DELAY);
                nextProbeNanos = startNanos + MILLISECONDS.toNanos(1);
            } else {
                timers.cancel(timers.arm(Delay.THIRTY_SECONDS, Task.NOTHING));
            }
            nowNanos = System.nanoTime();
            longestNanos = Math.max(longestNanos, nowNanos - startNanos);
            while (nowNanos - startNanos < ARMING_PERIOD_NANOS) {
                nowNanos = System.nanoTime();
            }
        }
        return new Window(probes.subList(0, armed), longestNanos / Probe.NANOS_A_MILLI);
    }

    private long elapsedMillis() {
        return NANOSECONDS.toMillis(System.nanoTime() - originNanos);
    }

    private record Window(List<Probe> probes, double longestStallMillis) {}
}
