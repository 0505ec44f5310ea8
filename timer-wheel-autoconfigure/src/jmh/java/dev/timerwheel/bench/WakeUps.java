package dev.timerwheel.bench;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** How often a subject's threads wake: the JVM counts each time that a thread parks, sleeps or waits again. */
final class WakeUps {

    private static final int SETTLE_MILLIS = 300;
    private static final int WINDOW_MILLIS = 2000;

    private final Set<Long> otherThreads = waitsByThread().keySet();

    private WakeUps() {}

    static Map<Metric, Double> whileIdle(Subject subject, int count) throws InterruptedException {
        WakeUps wakeUps = new WakeUps();
        Timers timers = subject.timers(count);
        for (int i = 0; i < count; i++) {
            timers.arm(Delay.ONE_HOUR, Task.NOTHING);
        }
        return wakeUps.countAfter(SETTLE_MILLIS);
    }

    /** The timers fall due evenly, from one to three seconds after they are armed. */
    static Map<Metric, Double> whileFiring(Subject subject, int count) throws InterruptedException {
        WakeUps wakeUps = new WakeUps();
        Timers timers = subject.timers(count);
        long firstMillis = 1000;
        for (long i = 0; i < count; i++) {
            timers.arm(Delay.ofMillis(firstMillis + i * WINDOW_MILLIS / count), Task.NOTHING);
        }
        return wakeUps.countAfter(firstMillis);
    }

    private Map<Metric, Double> countAfter(long millis) throws InterruptedException {
        Thread.sleep(millis);
        Map<Long, Long> before = waitsByThread();
        long startNanos = System.nanoTime();
        Thread.sleep(WINDOW_MILLIS);
        Map<Long, Long> after = waitsByThread();
        double seconds = (System.nanoTime() - startNanos) / 1e9;
        if (!after.keySet().containsAll(before.keySet())) {
            throw new IllegalStateException("A thread ended, and took its count of wake-ups with it");
        }
        long waits = after.keySet().stream()
                .filter(id -> !otherThreads.contains(id))
                .mapToLong(id -> after.get(id) - before.getOrDefault(id, 0L))
                .sum();
        return Map.of(Metric.WAKE_UPS, waits / seconds);
    }

    private static Map<Long, Long> waitsByThread() {
        return Arrays.stream(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false, 0))
                .collect(Collectors.toMap(ThreadInfo::getThreadId, ThreadInfo::getWaitedCount));
    }
}
