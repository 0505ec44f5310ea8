package dev.timerwheel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.WheelInternals;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;

/** A fresh wheel with one real loop for each test, and a gate at which callbacks can block until the test ends. */
abstract class OnRealThreads {

    static final Runnable NOTHING = () -> {};

    private static final long PATIENCE_SECONDS = 30;

    final TimerWheel wheel = builder().build();
    final TimerTemplate timers = new TimerTemplate(wheel);
    final TimerTemplate inline = timers.withExecutor(Runnable::run);
    final WheelInternals internals = WheelInternals.of(wheel);
    final CompletableFuture<Void> gate = new CompletableFuture<>();

    TimerWheel.Builder builder() {
        return TimerWheel.builder().loops(1);
    }

    @AfterEach
    void closeWheel() {
        gate.complete(null);
        wheel.close();
    }

    /** Blocks the loop at the gate, and returns its thread. */
    Thread blockLoop() {
        CompletableFuture<Thread> loop = new CompletableFuture<>();
        inline.schedule(Duration.ZERO, () -> {
            loop.complete(Thread.currentThread());
            gate.join();
        });
        return resultOf(loop);
    }

    static <T> T fromCallback(TimerTemplate template, Duration delay, Supplier<T> callback) {
        CompletableFuture<T> result = new CompletableFuture<>();
        template.schedule(delay, () -> result.complete(callback.get()));
        return resultOf(result);
    }

    static <T> T resultOf(CompletableFuture<T> future) {
        return future.orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
    }

    static void awaitOpen(CountDownLatch latch) throws InterruptedException {
        assertThat(latch.await(PATIENCE_SECONDS, TimeUnit.SECONDS)).isTrue();
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(Duration.ofSeconds(PATIENCE_SECONDS)).pollInterval(Duration.ofMillis(2));
    }
}
