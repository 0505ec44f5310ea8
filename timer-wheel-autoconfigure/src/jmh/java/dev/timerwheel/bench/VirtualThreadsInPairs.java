package dev.timerwheel.bench;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.Map;

/**
 * Runs {@link VirtualThreadsBenchmark} for us and for one peer in turn, in one JVM. That workload costs twice as much in
 * one second as in the next, for every subject, which hides any difference between JVMs of their own.
 */
final class VirtualThreadsInPairs {

    private static final int WARM_UP_ROUNDS = 8;
    private static final int ROUNDS = 40;

    /** Lets a subject's own thread finish what it was left, at that subject's expense. */
    private static final int SETTLE_MILLIS = 10;

    private static final OperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    private VirtualThreadsInPairs() {}

    /** Compares sums and not medians, which would leave out the collections. */
    static Map<Metric, Double> measure(Subject peer, int threads) throws Exception {
        VirtualThreadsBenchmark[] pair = {open(Subject.WHEEL, threads), open(peer, threads)};
        double[] nanos = new double[2];
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            for (int turn = 0; turn < 2; turn++) {
                int who = (round + turn) & 1;
                long startNanos = SYSTEM.getProcessCpuTime();
                pair[who].virtualThreads();
                Thread.sleep(SETTLE_MILLIS);
                nanos[who] += round < 0 ? 0 : (double) (SYSTEM.getProcessCpuTime() - startNanos);
            }
        }
        return Map.of(Metric.OURS_OVER_ITS, nanos[0] / nanos[1]);
    }

    private static VirtualThreadsBenchmark open(Subject subject, int threads) {
        VirtualThreadsBenchmark benchmark = new VirtualThreadsBenchmark();
        benchmark.subject = subject;
        benchmark.pending = threads;
        benchmark.open();
        return benchmark;
    }
}
