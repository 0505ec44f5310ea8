package dev.timerwheel.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/**
 * Starts a virtual thread for each pending timer. Its first guarded call waits until all of them are inside theirs,
 * and its other calls return at once. The operation is one call, with its share of the thread's own cost.
 */
// Code that 100,000 parked threads are in is slow to be replaced by its compiled form.
@Warmup(iterations = 6, time = 500, timeUnit = TimeUnit.MILLISECONDS)
public class VirtualThreadsBenchmark extends CostBenchmark {

    static final int CALLS_A_THREAD = 10;

    private Limiter limiter;
    private VirtualThreadTaskExecutor threads;

    @Setup
    public void open() {
        limiter = subject.limiter();
        threads = new VirtualThreadTaskExecutor();
    }

    @TearDown
    public void allowExit() throws Exception {
        limiter.allowExit();
    }

    @Benchmark
    public void virtualThreads() throws Exception {
        CountDownLatch outside = new CountDownLatch(pending);
        Work awaitOthers = () -> {
            outside.countDown();
            outside.await();
            return outside;
        };
        List<Future<?>> results = new ArrayList<>(pending);
        for (int i = 0; i < pending; i++) {
            results.add(threads.submit(() -> makeCalls(awaitOthers)));
        }
        for (Future<?> result : results) {
            result.get();
        }
    }

    private Object makeCalls(Work first) throws Exception {
        Object result = limiter.call(first);
        for (int i = 1; i < CALLS_A_THREAD; i++) {
            result = limiter.call(Work.RETURN_AT_ONCE);
        }
        limiter.threadEnds();
        return result;
    }
}
