package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.WheelInternals;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EventLoopTest extends OnRealThreads {

    @Test
    void loopIsADaemonThreadThatStartsWithTheFirstTimer() {
        internals.context(0);
        assertThat(internals.loop(0).thread()).isNull();

        Thread loop = fromCallback(inline, ZERO, Thread::currentThread);

        assertThat(loop.getName()).isEqualTo("timer-wheel-0");
        assertThat(loop.isDaemon()).isTrue();
    }

    @Test
    void callbacksRunOffTheLoopAndInheritNoThreadLocal() {
        ThreadLocal<String> secret = new InheritableThreadLocal<>();
        secret.set("the caller's");

        assertThat(fromCallback(timers, ZERO, () -> Thread.currentThread().getName() + " " + secret.get()))
                .isEqualTo("timer-wheel-callback-0 null");
        secret.remove();
    }

    @Test
    void nothingFiresEarlyByTheRealClock() throws InterruptedException {
        Random random = new Random(1);
        CountDownLatch fired = new CountDownLatch(4000);
        AtomicInteger early = new AtomicInteger();
        for (Precision precision : Precision.values()) {
            TimerTemplate template = inline.withPrecision(precision);
            for (int i = 0; i < 2000; i++) {
                long delayNanos = random.nextLong(100_000_000);
                long dueNanos = System.nanoTime() + delayNanos;
                template.schedule(ofNanos(delayNanos), () -> {
                    early.addAndGet(System.nanoTime() - dueNanos < 0 ? 1 : 0);
                    fired.countDown();
                });
            }
        }

        awaitOpen(fired);
        assertThat(early).hasValue(0);
    }

    @Test
    void onlyAnEarlierExpiryWakesASleepingLoop() {
        timers.schedule(ofHours(1), NOTHING);
        eventually().until(() -> internals.loop(0).thread().getState() == Thread.State.TIMED_WAITING);
        long wakeUps = internals.counters(0).wakeUps();

        for (int i = 0; i < 10_000; i++) {
            timers.schedule(ofHours(2), NOTHING).cancel();
            timers.run(ofHours(2), NOTHING::run);
        }
        assertThat(internals.counters(0).wakeUps()).isEqualTo(wakeUps);

        assertThat(fromCallback(timers, ofMillis(1), () -> "woken")).isEqualTo("woken");
    }

    @Test
    void shortCallsOnAQuietWheelDoNotEachWakeTheLoop() {
        for (int i = 0; i < 100_000; i++) {
            timers.run(ofHours(1), NOTHING::run);
        }

        assertThat(internals.counters(0).wakeUps()).isLessThan(10);
    }

    @Test
    void threadsSpreadOverTheContextsAndALoopKeepsItsOwnTimers() {
        try (TimerWheel several = TimerWheel.builder().loops(3).build()) {
            TimerTemplate onLoop = new TimerTemplate(several).withExecutor(Runnable::run);
            List<String> names = new ArrayList<>();
            for (int i = 0; i < 3; i++) {
                CompletableFuture<String> both = new CompletableFuture<>();
                new Thread(() -> onLoop.schedule(ZERO, () -> {
                            String first = Thread.currentThread().getName();
                            onLoop.schedule(
                                    ZERO,
                                    () -> both.complete(
                                            first + " " + Thread.currentThread().getName()));
                        }))
                        .start();
                names.add(resultOf(both));
            }

            assertThat(names)
                    .containsExactly(
                            "timer-wheel-0 timer-wheel-0",
                            "timer-wheel-1 timer-wheel-1",
                            "timer-wheel-2 timer-wheel-2");
        }
    }

    @Test
    void timerStaysInItsContextWhenAnotherThreadResetsIt() {
        try (TimerWheel two = TimerWheel.builder().loops(2).build()) {
            CompletableFuture<String> ranOn = new CompletableFuture<>();
            TimerHandle timer = new TimerTemplate(two)
                    .withExecutor(Runnable::run)
                    .schedule(
                            ofHours(1),
                            () -> ranOn.complete(Thread.currentThread().getName()));

            new Thread(() -> timer.reset(ZERO)).start();

            assertThat(resultOf(ranOn)).isEqualTo("timer-wheel-0");
        }
    }

    @Test
    void blockedCallbacksHoldUpNoneOfTheirBatch() throws InterruptedException {
        CountDownLatch running = new CountDownLatch(40);
        wheel.stop();
        IntStream.range(0, 40)
                .forEach(i -> timers.schedule(ZERO, () -> {
                    running.countDown();
                    gate.join();
                }));

        wheel.start();

        awaitOpen(running);
    }

    @Test
    void callbackPoolStopsGrowingAtItsLimitAndLosesNothing() throws InterruptedException {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        CountDownLatch done = new CountDownLatch(20);
        try (TimerWheel small = builder().callbackThreads(3).build()) {
            IntStream.range(0, 20)
                    .forEach(i -> new TimerTemplate(small).schedule(ZERO, () -> {
                        threads.add(Thread.currentThread());
                        gate.join();
                        done.countDown();
                    }));
            eventually().until(() -> WheelInternals.of(small).counters(0).backlog() == 17 && threads.size() == 3);

            gate.complete(null);

            awaitOpen(done);
            assertThat(threads).hasSize(3);
        }
    }

    @Test
    void givenCallbackExecutorReplacesThePool() {
        try (TimerWheel own = builder()
                .callbackExecutor(task -> new Thread(task, "mine").start())
                .build()) {
            assertThat(fromCallback(new TimerTemplate(own), ZERO, Thread::currentThread))
                    .extracting(Thread::getName)
                    .isEqualTo("mine");
        }
    }

    @Test
    void everyRestartGetsANewLoopAndEndsTheOld() {
        for (int generation = 0; generation < 3; generation++) {
            Thread loop = fromCallback(inline, ofMillis(1), Thread::currentThread);
            timers.schedule(ofHours(1), NOTHING);

            wheel.stop();

            eventually().until(() -> !loop.isAlive());
            wheel.start();
        }
        assertThat(wheel.pending()).isEqualTo(3);
    }

    @Test
    void staleDriverExitsWithoutTouchingTheNewGeneration() {
        Thread stale = blockLoop();
        wheel.stop();
        wheel.start();
        Thread current = fromCallback(inline, ZERO, Thread::currentThread);
        timers.schedule(ofHours(1), NOTHING);

        gate.complete(null);
        eventually().until(() -> !stale.isAlive());

        assertThat(fromCallback(inline, ofMillis(1), Thread::currentThread))
                .isSameAs(current)
                .isNotSameAs(stale);
        assertThat(wheel.pending()).isOne();
    }

    @Test
    void closeInterruptsAndEndsEveryThread() throws InterruptedException {
        Thread loop = fromCallback(inline, ZERO, Thread::currentThread);
        CompletableFuture<Thread> worker = new CompletableFuture<>();
        CountDownLatch interrupted = new CountDownLatch(1);
        timers.schedule(ZERO, () -> {
            worker.complete(Thread.currentThread());
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                interrupted.countDown();
            }
        });
        Thread sleeper = resultOf(worker);

        wheel.close();

        awaitOpen(interrupted);
        assertThat(List.of(loop, sleeper)).noneMatch(Thread::isAlive);
    }
}
