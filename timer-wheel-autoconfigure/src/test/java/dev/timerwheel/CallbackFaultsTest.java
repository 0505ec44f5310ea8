package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.internal.WheelInternals;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whatever a callback or its executor does, no other timer is lost and no future hangs. */
class CallbackFaultsTest {

    private static final Duration PATIENCE = ofSeconds(60);
    private static final int POOL = 4;

    private final TimerWheel wheel =
            TimerWheel.builder().loops(1).callbackThreads(POOL).build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final TimerTemplate inline = timers.withExecutor(Runnable::run);
    private final FaultGate gate = new FaultGate();

    @AfterEach
    void close() {
        gate.open();
        wheel.close();
    }

    @Test
    void blockedCallbacksDelayNoOtherWhileThePoolHasRoom() {
        IntStream.range(0, POOL - 1).forEach(i -> timers.schedule(ZERO, gate));
        gate.awaitArrivals(POOL - 1);

        assertAllComplete(bystanders());
    }

    @Test
    void fullPoolDelaysCallbacksButLosesNoneAndTimedCallsStillExpire() {
        IntStream.range(0, POOL).forEach(i -> timers.schedule(ZERO, gate));
        gate.awaitArrivals(POOL);
        List<CompletableFuture<Void>> others = bystanders();

        assertThatThrownBy(() -> timers.run(ofMillis(20), () -> Thread.sleep(PATIENCE.toMillis())))
                .isInstanceOf(WheelTimeoutException.class)
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(others).noneMatch(CompletableFuture::isDone);

        gate.open();
        assertAllComplete(others);
    }

    @ParameterizedTest(name = "on the loop: {0}")
    @ValueSource(booleans = {false, true})
    void callbacksMayThrowAnything(boolean onLoop) {
        List<Throwable> faults = List.of(
                new IllegalStateException("expected"),
                new InterruptedException("expected"),
                new OutOfMemoryError("expected"),
                new StackOverflowError("expected"),
                new Unprintable());
        List<CompletableFuture<Void>> others = new ArrayList<>();
        inOneTurn(() -> faults.forEach(fault -> {
            template(onLoop).schedule(ZERO, () -> sneak(fault));
            others.add(template(onLoop).after(ZERO));
        }));

        assertAllComplete(others);
        assertAllComplete(bystanders());
        await().atMost(PATIENCE).until(() -> failures() == faults.size());
    }

    @ParameterizedTest(name = "on the loop: {0}")
    @ValueSource(booleans = {false, true})
    void callbackThatInterruptsItselfInterruptsNoOther(boolean onLoop) {
        List<CompletableFuture<Boolean>> sawInterrupt = new ArrayList<>();
        inOneTurn(() -> IntStream.range(0, 50).forEach(i -> {
            CompletableFuture<Boolean> saw = new CompletableFuture<>();
            sawInterrupt.add(saw);
            template(onLoop).schedule(ZERO, () -> {
                saw.complete(Thread.currentThread().isInterrupted());
                Thread.currentThread().interrupt();
            });
        }));

        assertThat(sawInterrupt)
                .allSatisfy(saw -> assertThat(saw).succeedsWithin(PATIENCE).isEqualTo(false));
    }

    @ParameterizedTest(name = "on the loop: {0}")
    @ValueSource(booleans = {false, true})
    void callbackMayReenterEveryPartOfTheWheel(boolean onLoop) {
        TimerTemplate template = template(onLoop);
        CompletableFuture<Void> elapsed = new CompletableFuture<>();
        TimerHandle far = template.schedule(ofHours(1), () -> elapsed.complete(null));
        TimerHandle doomed = template.schedule(ofHours(1), () -> {});
        AtomicReference<TimerHandle> self = new AtomicReference<>();
        AtomicInteger runs = new AtomicInteger();
        CompletableFuture<CompletableFuture<Void>> armedInside = new CompletableFuture<>();
        self.set(template.schedule(ofHours(1), () -> {
            far.elapse();
            doomed.cancel();
            wheel.stop();
            wheel.start();
            template.call(ofHours(1), template::lowresNanoTime);
            if (runs.incrementAndGet() < 5) {
                self.get().reset(ZERO);
            } else {
                armedInside.complete(template.after(ofMillis(1)));
            }
        }));
        List<CompletableFuture<Void>> others = bystanders();

        self.get().reset(ZERO);

        assertAllComplete(List.of(elapsed, armedInside.thenCompose(future -> future)));
        assertAllComplete(others);
        assertThat(runs).hasValue(5);
        assertThat(wheel.pending()).isZero();
        assertThat(failures()).isZero();
    }

    @ParameterizedTest(name = "with an error: {0}")
    @ValueSource(booleans = {false, true})
    void executorThatRejectsFailsItsFuturesAndNoOthers(boolean error) {
        Throwable refusal =
                error ? new OutOfMemoryError("unable to create native thread") : new RejectedExecutionException("full");
        TimerTemplate rejecting = timers.withExecutor(task -> sneak(refusal));
        CompletableFuture<String> work = new CompletableFuture<>();

        List<CompletableFuture<?>> refused = List.of(rejecting.after(ofMillis(1)), rejecting.timeout(ZERO, work));

        assertAllComplete(bystanders());
        assertThat(refused)
                .allSatisfy(future -> assertThat(future)
                        .failsWithin(PATIENCE)
                        .withThrowableOfType(ExecutionException.class)
                        .withCause(refusal));
        await().atMost(PATIENCE).until(work::isCancelled);
        assertThat(failures()).isEqualTo(2);
    }

    @Test
    void periodicTaskOutlivesAnExecutorThatRejectsForAWhile() throws InterruptedException {
        AtomicInteger refusals = new AtomicInteger(3);
        CountDownLatch runs = new CountDownLatch(3);
        timers.withExecutor(task -> {
                    if (refusals.getAndDecrement() > 0) {
                        throw new RejectedExecutionException("full");
                    }
                    task.run();
                })
                .scheduleEvery(ZERO, ofMillis(1), runs::countDown);

        assertThat(runs.await(PATIENCE.toSeconds(), SECONDS)).isTrue();
        assertThat(failures()).isEqualTo(3);
    }

    @Test
    void stalledLoopIsReportedAndThenCatchesUpInOrder() {
        inline.schedule(ZERO, gate);
        gate.awaitArrivals(1);
        List<Integer> order = new ArrayList<>();
        IntStream.range(0, 1_000).forEach(i -> inline.schedule(ofMillis(i / 50), () -> order.add(i)));
        CompletableFuture<Void> last = inline.after(ofMillis(25));

        await().atMost(PATIENCE).until(() -> WheelInternals.of(wheel).loop(0).behindMillis() > 50);
        assertThat(wheel.pending()).isEqualTo(1_001);
        gate.open();

        assertAllComplete(List.of(last));
        assertThat(order).hasSize(1_000).isSorted();
    }

    @Test
    void behindAStalledLoopCallsThatWatchTheClockStillExpire() {
        inline.schedule(ZERO, gate);
        gate.awaitArrivals(1);

        assertThatThrownBy(() -> timers.run(ofMillis(10), () -> {
                    while (true) {
                        Deadline.current().orElseThrow().check();
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThatThrownBy(() -> timers.withMode(TimeoutMode.ABANDON).run(ofMillis(10), gate::run))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void restartReplacesAStalledLoop() {
        inline.schedule(ZERO, gate);
        gate.awaitArrivals(1);
        List<CompletableFuture<Void>> others = bystanders();

        wheel.stop();
        wheel.start();

        assertAllComplete(others);
    }

    @ParameterizedTest(name = "on the loop: {0}")
    @ValueSource(booleans = {false, true})
    void callbackMayCloseTheWheel(boolean onLoop) {
        TimerHandle pending = timers.schedule(ofHours(1), () -> {});
        List<CompletableFuture<?>> waiting =
                List.of(timers.after(ofHours(1)), timers.timeout(ofHours(1), new CompletableFuture<>()));
        CompletableFuture<Boolean> interruptedByOwnClose = new CompletableFuture<>();

        template(onLoop).schedule(ZERO, () -> {
            wheel.close();
            interruptedByOwnClose.complete(Thread.currentThread().isInterrupted());
        });

        assertThat(interruptedByOwnClose).succeedsWithin(PATIENCE).isEqualTo(false);
        assertThat(waiting)
                .allSatisfy(future ->
                        assertThatThrownBy(() -> future.getNow(null)).isInstanceOf(CancellationException.class));
        assertThat(pending.isCancelled()).isTrue();
        assertThatThrownBy(() -> timers.after(ZERO)).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void timerThatFiredJustBeforeTheWheelClosedStillRuns() {
        CompletableFuture<String> ranOn = new CompletableFuture<>();
        AtomicReference<TimerHandle> fired = new AtomicReference<>();

        inOneTurn(() -> {
            inline.schedule(ZERO, wheel::close);
            fired.set(timers.schedule(
                    ZERO, () -> ranOn.complete(Thread.currentThread().getName())));
        });

        assertThat(ranOn).succeedsWithin(ofSeconds(10)).asString().startsWith("timer-wheel-callback-");
        assertThat(fired.get().isElapsed()).isTrue();
    }

    /** Arms timers that the loop then finds due together. */
    private void inOneTurn(Runnable arming) {
        wheel.stop();
        arming.run();
        wheel.start();
    }

    private TimerTemplate template(boolean onLoop) {
        return onLoop ? inline : timers;
    }

    private List<CompletableFuture<Void>> bystanders() {
        return IntStream.range(0, 20).mapToObj(i -> timers.after(ofMillis(i))).toList();
    }

    private long failures() {
        return WheelInternals.of(wheel).counters(0).failures();
    }

    private static void assertAllComplete(List<CompletableFuture<Void>> futures) {
        assertThat(CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new)))
                .succeedsWithin(PATIENCE);
    }

    @SuppressWarnings("unchecked")
    private static <E extends Throwable> void sneak(Throwable fault) throws E {
        throw (E) fault;
    }

    private static final class Unprintable extends RuntimeException {

        private static final long serialVersionUID = 1L;

        @Override
        public String getMessage() {
            throw new IllegalStateException("expected");
        }
    }
}
