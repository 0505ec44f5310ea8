package dev.timerwheel.internal.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ElasticPoolTest {

    private final Set<Thread> started = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();
    private final AtomicInteger ran = new AtomicInteger();
    private final List<ElasticPool> pools = new ArrayList<>();

    @AfterEach
    void close() {
        gate.complete(null);
        pools.forEach(ElasticPool::close);
    }

    @Test
    void growsWhileTasksBlockThenIdlesDownToNoneAndComesBack() {
        ElasticPool pool = pool(10);
        pool.executeAll(Collections.<Runnable>nCopies(10, () -> {
            ran.incrementAndGet();
            gate.join();
        }));
        await().until(() -> ran.get() == 10);

        gate.complete(null);
        await().until(() -> started.stream().noneMatch(Thread::isAlive));

        pool.execute(ran::incrementAndGet);
        await().until(() -> ran.get() == 11);
    }

    @Test
    void burstOfQuickTasksDoesNotGetAThreadEach() {
        // On a clock that stands still, it makes no difference how long the threads wait for a processor.
        ElasticPool pool = pool(Integer.MAX_VALUE, () -> 0);
        runAndAwaitEnd(pool, 1);

        runAndAwaitEnd(pool, 200_000);

        assertThat(started).hasSizeLessThanOrEqualTo(9);
    }

    @Test
    void threadsThatHaveJustEndedManyTasksGetSomeTimeBeforeTheyCountAsBlocked() {
        AtomicLong nowNanos = new AtomicLong();
        AtomicInteger looks = new AtomicInteger();
        ElasticPool pool = pool(Integer.MAX_VALUE, () -> {
            looks.incrementAndGet();
            return nowNanos.get();
        });
        runAndAwaitEnd(pool, 1);
        runAndAwaitEnd(pool, 10_000);

        pool.executeAll(Collections.<Runnable>nCopies(100, () -> {
            ran.incrementAndGet();
            gate.join();
        }));
        await().until(() -> ran.get() >= 8);
        nowNanos.set(MILLISECONDS.toNanos(19));
        looks.set(0);
        await().until(() -> looks.get() > 50);
        assertThat(ran).hasValue(8);

        nowNanos.set(MILLISECONDS.toNanos(20));
        await().until(() -> ran.get() == 100);
    }

    @Test
    void burstOfBlockingTasksGetsItsThreadsWithoutAnyTimePassing() {
        pool(Integer.MAX_VALUE, () -> 0).executeAll(Collections.<Runnable>nCopies(100, () -> {
            ran.incrementAndGet();
            gate.join();
        }));

        await().until(() -> ran.get() == 100);
    }

    @Test
    void taskSeesNeitherTheInterruptNorTheExceptionOfTheOneBefore() {
        List<Boolean> flags = new CopyOnWriteArrayList<>();
        pool(1).executeAll(List.<Runnable>of(
                () -> {
                    Thread.currentThread().interrupt();
                    throw new AssertionError("on purpose");
                },
                () -> flags.add(Thread.currentThread().isInterrupted())));

        await().until(() -> !flags.isEmpty());
        assertThat(flags).containsExactly(false);
    }

    @Test
    void closedPoolFinishesItsQueueAndTakesNoMore() {
        ElasticPool pool = pool(1);
        pool.executeAll(List.<Runnable>of(gate::join, ran::incrementAndGet));

        pool.close();
        gate.complete(null);

        assertThatThrownBy(() -> pool.execute(ran::incrementAndGet)).isInstanceOf(RejectedExecutionException.class);
        await().until(() -> started.stream().noneMatch(Thread::isAlive));
        assertThat(ran).hasValue(1);
    }

    /** Also waits until the threads have gone to rest, by when the pool has counted every task as ended. */
    private void runAndAwaitEnd(ElasticPool pool, int tasks) {
        pool.executeAll(Collections.<Runnable>nCopies(tasks, ran::incrementAndGet));
        await().until(() -> ran.get() == tasks);
        await().until(() -> started.stream().allMatch(thread -> thread.getState() == Thread.State.TIMED_WAITING));
        ran.set(0);
    }

    private static ConditionFactory await() {
        return Awaitility.await().atMost(Duration.ofSeconds(60)).pollInterval(Duration.ofMillis(2));
    }

    private ElasticPool pool(int maxThreads) {
        return pool(maxThreads, System::nanoTime);
    }

    private ElasticPool pool(int maxThreads, LongSupplier nanoTime) {
        Threads threads = new Threads(thread -> {
            started.add(thread);
            thread.start();
        });
        ElasticPool pool = new ElasticPool(threads, Threads.named("pool-"), maxThreads, 20_000_000, nanoTime);
        pools.add(pool);
        return pool;
    }
}
