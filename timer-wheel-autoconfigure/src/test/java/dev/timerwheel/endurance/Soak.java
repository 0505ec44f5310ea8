package dev.timerwheel.endurance;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.CountersSnapshot;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadFactory;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Mixed operations from platform and virtual threads, with restarts. Needs Java 21 or later; {@code .ci/soak} runs it. */
class Soak {

    private static final int PLATFORM_THREADS = 4;
    private static final int WORKERS = PLATFORM_THREADS + 200;
    private static final int ROUNDS = 20;
    private static final long HEAP_NOISE_BYTES = 1 << 20;

    private final Ledger ledger = new Ledger();
    private final SplittableRandom random = new SplittableRandom(0);
    private final ThreadFactory virtual = new VirtualThreadTaskExecutor("soak-").getVirtualThreadFactory();

    // An abandoned body keeps its thread for a moment after its caller has gone on to the next.
    private final TimerWheel wheel =
            TimerWheel.builder().loops(4).abandonThreads(20 * WORKERS).build();

    private int restarts;

    @Test
    @Timeout(value = 30, unit = DAYS)
    void everyArmingIsAccountedForNothingIsEarlyAndTheHeapIsFlat() throws InterruptedException {
        Duration duration = DurationStyle.detectAndParse(System.getProperty("timerwheel.soak.duration", "10m"));
        List<SoakWorker> workers = IntStream.range(0, WORKERS)
                .mapToObj(seed -> new SoakWorker(new TimerTemplate(wheel), ledger, seed))
                .toList();
        List<Long> heapBytes = new ArrayList<>();
        try (wheel) {
            for (int round = 1; round <= ROUNDS; round++) {
                runRound(workers, duration.dividedBy(ROUNDS));
                wheel.stop();
                String balance = audit();
                heapBytes.add(liveHeapBytes());
                System.out.printf(
                        "%2d/%d %s; %d restarts; heap %d kB%n",
                        round, ROUNDS, balance, restarts, heapBytes.get(round - 1) >> 10);
                wheel.start();
            }
            workers.forEach(SoakWorker::cancelAll);
            audit();
            assertThat(wheel.pending()).isZero();
        }
        // The first quarter warms up.
        assertThat(Collections.min(heapBytes.subList(3 * ROUNDS / 4, ROUNDS)))
                .as("live heap in the last quarter, against the second")
                .isLessThan(Collections.max(heapBytes.subList(ROUNDS / 4, ROUNDS / 2)) + HEAP_NOISE_BYTES);
    }

    private void runRound(List<SoakWorker> workers, Duration length) throws InterruptedException {
        long endNanos = System.nanoTime() + length.toNanos();
        List<Thread> threads = new ArrayList<>();
        for (SoakWorker worker : workers) {
            Runnable work = () -> worker.runUntil(endNanos);
            threads.add(threads.size() < PLATFORM_THREADS ? new Thread(work) : virtual.newThread(work));
        }
        threads.forEach(Thread::start);
        // Restarts end before the work does, so that none can rescue a loop that has missed its wake-up.
        while (endNanos - System.nanoTime() > length.toNanos() / 2) {
            Thread.sleep(random.nextInt(200));
            wheel.stop();
            Thread.sleep(random.nextInt(10));
            wheel.start();
            restarts++;
        }
        for (Thread thread : threads) {
            thread.join();
        }
    }

    /** Waits for the callbacks that are under way, and returns the balance. */
    private String audit() {
        assertNoFault();
        long resets = ledger.resets.sum();
        long armed = ledger.created.sum() + resets;
        // The wheel counts every arming but those that replace another.
        long replaced = armed - total(CountersSnapshot::scheduled);
        long cancelled = ledger.cancelled.sum();
        long pending = wheel.pending();
        assertThat(replaced).as("replaced").isBetween(ledger.surelyReplaced.sum(), resets - ledger.surelyRevived.sum());
        await().atMost(ofSeconds(60))
                .untilAsserted(() -> assertThat(ledger.fired.sum() + cancelled + replaced + pending)
                        .as("fired + cancelled + replaced + pending")
                        .isEqualTo(armed));
        assertThat(total(CountersSnapshot::failures)).as("failed callbacks").isZero();
        assertNoFault();
        return "armed %d = fired %d + cancelled %d + replaced %d + pending %d"
                .formatted(armed, ledger.fired.sum(), cancelled, replaced, pending);
    }

    private void assertNoFault() {
        Throwable fault = ledger.firstFault.get();
        if (fault != null) {
            throw new AssertionError(fault);
        }
    }

    private long total(ToLongFunction<CountersSnapshot> count) {
        WheelInternals internals = WheelInternals.of(wheel);
        return IntStream.range(0, internals.loops())
                .mapToObj(internals::counters)
                .mapToLong(count)
                .sum();
    }

    private static long liveHeapBytes() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
