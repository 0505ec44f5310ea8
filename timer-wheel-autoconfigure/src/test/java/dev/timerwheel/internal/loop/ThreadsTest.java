package dev.timerwheel.internal.loop;

import static org.awaitility.Awaitility.await;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.springframework.core.task.VirtualThreadTaskExecutor;

class ThreadsTest {

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void callbacksThatEndedOnVirtualThreadsAreFreed() {
        assertFreed(new VirtualThreadTaskExecutor().getVirtualThreadFactory(), 20_000);
    }

    @Test
    void callbacksAreFreedThoughTheirEndedThreadsReferToThem() {
        assertFreed(
                task -> new Thread() {
                    @Override
                    public void run() {
                        task.run();
                    }
                },
                100);
    }

    private static void assertFreed(ThreadFactory factory, int count) {
        Engine engine = new Engine(
                new EngineSettings(1, count, 1, null, factory, PATIENCE, TimeSource.SYSTEM, false, Thread::start));
        try {
            Lane lane = engine.route(false, engine.callbackExecutor()).lane();
            CompletableFuture<Void> gate = new CompletableFuture<>();
            AtomicInteger begun = new AtomicInteger();
            List<WeakReference<Runnable>> callbacks = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                callbacks.add(arm(lane, () -> {
                    begun.incrementAndGet();
                    gate.join();
                }));
            }
            await().atMost(PATIENCE).until(() -> begun.get() == count);

            gate.complete(null);

            await().atMost(PATIENCE).until(() -> {
                System.gc();
                return callbacks.stream().allMatch(callback -> callback.refersTo(null));
            });
        } finally {
            engine.close();
        }
    }

    private static WeakReference<Runnable> arm(Lane lane, Runnable callback) {
        lane.arm(new Timer(lane, callback) {}, lane.nowNanos(), 0);
        return new WeakReference<>(callback);
    }
}
