package dev.timerwheel.bench;

import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Map;

/** The heap that a timer holds, with its handle but without the caller's task or reference to it. */
final class Footprint {

    /** For subjects that file and remove timers on another thread. */
    private static final int SETTLE_MILLIS = 300;

    private Footprint() {}

    static Map<Metric, Double> measure(Subject subject, int count) throws InterruptedException {
        Timers timers = subject.timers(count);
        Object[] handles = new Object[count];
        // What a subject or the reading itself allocates on first use belongs to no timer.
        timers.cancel(timers.arm(Delay.ONE_HOUR, Task.NOTHING));
        Heap.liveBytes();
        long emptyBytes = Heap.liveBytes();

        Arrays.setAll(handles, i -> timers.arm(Delay.ONE_HOUR, Task.NOTHING));
        long pendingBytes = settledBytes();

        for (int i = 0; i < count; i++) {
            timers.cancel(handles[i]);
            handles[i] = null;
        }
        long droppedBytes;
        try {
            droppedBytes = settledBytes();
        } finally {
            // Both were part of the first reading.
            Reference.reachabilityFence(handles);
            Reference.reachabilityFence(timers);
        }
        return Map.of(
                Metric.PENDING_BYTES, (double) (pendingBytes - emptyBytes) / count,
                Metric.DROPPED_BYTES, (double) Math.max(0, droppedBytes - emptyBytes) / count);
    }

    private static long settledBytes() throws InterruptedException {
        Thread.sleep(SETTLE_MILLIS);
        return Heap.liveBytes();
    }
}
