package dev.timerwheel.bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** A call with a limit that returns at once. */
public class GuardBenchmark extends CostBenchmark {

    private Limiter limiter;

    @Setup
    public void open() {
        limiter = subject.limiter();
    }

    @TearDown
    public void allowExit() throws Exception {
        limiter.allowExit();
    }

    @Benchmark
    public Object guard() throws Exception {
        return limiter.call(Work.RETURN_AT_ONCE);
    }
}
