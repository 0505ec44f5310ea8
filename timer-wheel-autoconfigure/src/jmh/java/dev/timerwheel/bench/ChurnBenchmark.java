package dev.timerwheel.bench;

import java.util.Arrays;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.BenchmarkParams;

/** Request timeouts that almost never fire: each thread cancels its oldest timer and arms one, beside idle timers. */
public class ChurnBenchmark extends CostBenchmark {

    private static final int IN_FLIGHT = 1024;

    private Timers timers;

    @Setup
    public void open() {
        timers = subject.timers(pending);
    }

    @TearDown
    public void allowExit() throws Exception {
        timers.allowExit();
    }

    @Benchmark
    public void churn(InFlight inFlight) {
        int oldest = inFlight.count++ & (IN_FLIGHT - 1);
        timers.cancel(inFlight.handles[oldest]);
        inFlight.handles[oldest] = timers.arm(Delay.THIRTY_SECONDS, Task.NOTHING);
    }

    /** One thread's timers. */
    @State(Scope.Thread)
    public static class InFlight {

        private final Object[] handles = new Object[IN_FLIGHT];
        private int count;

        /** Each thread arms its share of the idle timers, so that they lie in the wheel that it works on. */
        @Setup
        public void arm(ChurnBenchmark benchmark, BenchmarkParams params) {
            Timers timers = benchmark.timers;
            for (int i = 0; i < benchmark.pending / params.getThreads(); i++) {
                timers.arm(Delay.ONE_HOUR, Task.NOTHING);
            }
            Arrays.setAll(handles, i -> timers.arm(Delay.THIRTY_SECONDS, Task.NOTHING));
            Heap.collect();
        }
    }
}
