package dev.timerwheel.endurance;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Past the pending limit, arming is refused, due timers still fire, and service resumes when there is room. */
class OverloadTest {

    private static final Duration PATIENCE = ofSeconds(60);

    @Test
    @Timeout(300)
    void overloadIsSurvivedInA128MegabyteHeap(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(OverloadTest.class, logs, "-Xmx128m", "-XX:+ExitOnOutOfMemoryError");
    }

    public static void main(String[] args) throws InterruptedException {
        assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(128L << 20);
        try (TimerWheel wheel = TimerWheel.builder().loops(1).build()) {
            tooManyTimers(wheel, 2_000_000);
        }
        try (TimerWheel wheel = TimerWheel.builder()
                .loops(1)
                .maxPendingPerLoop(500_000)
                .callbackThreads(1)
                .build()) {
            tooManyCallbacks(wheel, 500_000);
        }
    }

    private static void tooManyTimers(TimerWheel wheel, int limit) throws InterruptedException {
        TimerTemplate timers = new TimerTemplate(wheel);
        CountDownLatch fired = new CountDownLatch(100);
        List<TimerHandle> soonDue = Stream.generate(() -> timers.schedule(ofHours(1), fired::countDown))
                .limit(fired.getCount())
                .toList();
        TimerHandle spare = timers.schedule(ofHours(1), () -> {});
        for (long armed = wheel.pending(); armed < limit; armed++) {
            timers.schedule(ofHours(1), () -> {});
        }

        String reason = limit + " pending timers";
        assertRefused(reason, () -> timers.schedule(ZERO, () -> {}));
        assertRefused(reason, () -> timers.after(ZERO).join());
        assertRefused(
                reason,
                () -> timers.timeout(ofHours(1), new CompletableFuture<>()).join());
        assertRefused(reason, () -> timers.run(ofHours(1), () -> fail("A refused call ran")));

        // Two threads take every place that comes free, and are refused all the rest of the time.
        AtomicBoolean flooding = new AtomicBoolean(true);
        List<Thread> flood = Stream.generate(() -> new Thread(() -> {
                    while (flooding.get()) {
                        tryToArm(timers);
                    }
                }))
                .limit(2)
                .toList();
        flood.forEach(Thread::start);
        try {
            await().atMost(PATIENCE)
                    .until(() -> WheelInternals.of(wheel).counters(0).rejected() > 100_000);
            assertThat(soonDue).allMatch(timer -> timer.reset(ofMillis(10)));
            assertThat(fired.await(PATIENCE.toSeconds(), SECONDS)).isTrue();
            await().atMost(PATIENCE).until(() -> wheel.pending() == limit);
        } finally {
            flooding.set(false);
        }
        for (Thread thread : flood) {
            thread.join();
        }
        assertThat(wheel.pending()).isEqualTo(limit);

        spare.cancel();
        assertThat(timers.after(ofMillis(1))).succeedsWithin(PATIENCE);
    }

    private static void tooManyCallbacks(TimerWheel wheel, int limit) {
        TimerTemplate timers = new TimerTemplate(wheel);
        CompletableFuture<Void> unblocked = new CompletableFuture<>();
        AtomicLong ran = new AtomicLong();
        Runnable task = () -> {
            unblocked.join();
            ran.incrementAndGet();
        };
        timers.schedule(ZERO, task);
        await().atMost(PATIENCE).until(() -> unblocked.getNumberOfDependents() == 1);
        for (int i = 0; i < limit; i++) {
            timers.schedule(ZERO, task);
        }
        await().atMost(PATIENCE).until(() -> wheel.pending() == 0);

        assertRefused(limit + " callbacks waiting to run", () -> timers.schedule(ZERO, () -> {}));

        unblocked.complete(null);
        await().atMost(PATIENCE).until(() -> ran.get() == limit + 1);
        assertThat(timers.after(ofMillis(1))).succeedsWithin(PATIENCE);
    }

    private static void tryToArm(TimerTemplate timers) {
        try {
            timers.schedule(ofHours(1), () -> {});
        } catch (RejectedExecutionException expected) {
            // The wheel counts these.
        }
    }

    private static void assertRefused(String reason, ThrowingCallable arming) {
        assertThatThrownBy(arming)
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContainingAll("timer-wheel-0", reason, "timer-wheel.max-pending-per-loop");
    }
}
