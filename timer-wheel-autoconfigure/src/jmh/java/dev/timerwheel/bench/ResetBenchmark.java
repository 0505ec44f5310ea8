package dev.timerwheel.bench;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Idle timeouts of busy connections: pushes out a random one of the pending timers. For one thread only. */
public class ResetBenchmark extends CostBenchmark {

    private Timers timers;
    private Object[] handles;

    @Setup
    public void arm() {
        timers = subject.timers(pending);
        handles = new Object[pending];
        Arrays.setAll(handles, i -> timers.arm(Delay.THIRTY_SECONDS, Task.NOTHING));
        Heap.collect();
    }

    @TearDown
    public void allowExit() throws Exception {
        timers.allowExit();
    }

    @Benchmark
    public void reset() {
        timers.reset(handles, ThreadLocalRandom.current().nextInt(handles.length), Delay.THIRTY_SECONDS, Task.NOTHING);
    }
}
