package dev.timerwheel.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ElasticPoolTest {

    private final Set<Thread> started = ConcurrentHashMap.newKeySet();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();
    private final AtomicInteger ran = new AtomicInteger();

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
        pool(Integer.MAX_VALUE).executeAll(Collections.<Runnable>nCopies(200_000, ran::incrementAndGet));

        await().until(() -> ran.get() == 200_000);
        assertThat(started).hasSizeLessThan(200);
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

    private ElasticPool pool(int maxThreads) {
        Threads threads = new Threads(thread -> {
            started.add(thread);
            thread.start();
        });
        return new ElasticPool(threads, Threads.named("pool-"), maxThreads, 20_000_000);
    }
}
