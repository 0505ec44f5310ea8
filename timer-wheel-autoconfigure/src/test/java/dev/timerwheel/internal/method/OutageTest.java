package dev.timerwheel.internal.method;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.method.Shaped.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Many calls time out at once, on real threads. */
@Tag("slow")
class OutageTest {

    @RegisterExtension
    static final App app = new App(Shaped.class, Bystander.class);

    private static final Duration PATIENCE = ofSeconds(60);

    private final CompletableFuture<String> gate = new CompletableFuture<>();

    static class Bystander {

        @WheelTimeout("50ms")
        CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }
    }

    private static long threads(String prefix) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .count();
    }

    @AfterEach
    void open() {
        gate.complete("answer");
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE", "MONO", "FLUX", "IDLE"})
    void blockedFallbacksTakeFewThreadsAndHoldUpNeitherCancellationsNorOtherNames(Kind kind) {
        AtomicInteger inFallback = new AtomicInteger();
        List<CompletableFuture<String>> work =
                Stream.generate(CompletableFuture<String>::new).limit(1000).toList();
        List<CompletableFuture<String>> results = work.stream()
                .map(never -> kind.call(app.bean(Shaped.class), deadline -> never, () -> {
                    inFallback.incrementAndGet();
                    // One whose limit ran out before it had returned is answered on this thread.
                    return Thread.currentThread().getName().startsWith("timer-wheel-") ? gate.join() : "answer";
                }))
                .toList();

        await().atMost(PATIENCE)
                .until(() -> inFallback.get() >= 64 && work.stream().allMatch(Future::isCancelled));
        assertThat(app.bean(Bystander.class).future())
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withCauseInstanceOf(WheelTimeoutException.class);
        assertThatThrownBy(() -> app.bean(TimerTemplate.class).run(ofMillis(50), () -> Thread.sleep(120_000)))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(threads("timer-wheel-answer-")).isLessThan(150);

        gate.complete("answer");
        results.forEach(result -> assertThat(result).succeedsWithin(PATIENCE).isEqualTo("answer"));
    }

    @Test
    void blockedHooksOfOneNameHoldUpNeitherItsInterruptsNorTheHooksOfAnother() {
        TimerTemplate timers = app.bean(TimerTemplate.class);
        CompletableFuture<Boolean> interrupted = new CompletableFuture<>();
        new Thread(() -> assertThatThrownBy(() -> timers.named("stuck").run(ofSeconds(1), () -> {
                    Deadline deadline = Deadline.current().orElseThrow();
                    IntStream.range(0, 500).forEach(hook -> deadline.onExpiry(gate::join));
                    assertThatThrownBy(() -> Thread.sleep(120_000));
                    interrupted.complete(true);
                })))
                .start();
        assertThat(interrupted).succeedsWithin(PATIENCE);

        CompletableFuture<Boolean> hook = new CompletableFuture<>();
        assertThatThrownBy(() -> timers.named("other")
                        .withMode(TimeoutMode.COOPERATIVE)
                        .run(ofMillis(50), () -> {
                            Deadline.current().orElseThrow().onExpiry(() -> hook.complete(true));
                            hook.get();
                        }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(threads("timer-wheel-expiry-")).isLessThan(64);

        CompletableFuture<Boolean> queuedHook = new CompletableFuture<>();
        assertThatThrownBy(() -> timers.named("stuck").run(ofMillis(500), () -> {
                    Deadline.current().orElseThrow().onExpiry(() -> queuedHook.complete(true));
                    Thread.sleep(120_000);
                }))
                .as("a caller whose own hook waits behind them")
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(queuedHook).isCompleted();
    }

    @Test
    @EnabledForJreRange(min = JRE.JAVA_21)
    void virtualThreadsThatTimeOutWithHooksNeedAFewDozenThreads() throws InterruptedException {
        int calls = 20_000;
        TimerTemplate timers = app.bean(TimerTemplate.class);
        CountDownLatch hooks = new CountDownLatch(calls);
        CountDownLatch ended = new CountDownLatch(calls);
        Executor virtual = new VirtualThreadTaskExecutor();
        for (int i = 0; i < calls; i++) {
            virtual.execute(() -> {
                try {
                    timers.run(ofMillis(500), () -> {
                        Deadline.current().orElseThrow().onExpiry(hooks::countDown);
                        Thread.sleep(120_000);
                    });
                } catch (WheelTimeoutException | InterruptedException e) {
                    ended.countDown();
                }
            });
        }

        assertThat(ended.await(100, TimeUnit.SECONDS)).isTrue();
        assertThat(hooks.getCount()).isZero();
        assertThat(threads("timer-wheel-expiry-")).isLessThan(64);
    }

    @Test
    void answerThatHasWaitedTooLongForAThreadGoesWithoutItsFallback() {
        App.runner(Shaped.class).run(context -> {
            CallSite site =
                    WheelInternals.of(context.getBean(TimerWheel.class)).guard().named("Shaped.future");
            CountDownLatch busy = new CountDownLatch(64);
            for (int i = 0; i < 64; i++) {
                new Thread(() -> site.answer(new IllegalStateException(), () -> {
                            busy.countDown();
                            gate.join();
                        }))
                        .start();
            }
            busy.await();
            Supplier<CompletableFuture<String>> call = () -> Kind.FUTURE.call(
                    context.getBean(Shaped.class), deadline -> new CompletableFuture<>(), () -> "answer");
            CompletableFuture<String> old = call.get();
            context.getBean(VirtualTime.class).advance(ofSeconds(31));
            CompletableFuture<String> recent = call.get();
            context.getBean(VirtualTime.class).advance(ofSeconds(1));

            gate.complete("open");

            assertThat(old).failsWithin(PATIENCE).withThrowableThat().withCauseInstanceOf(WheelTimeoutException.class);
            assertThat(recent).succeedsWithin(PATIENCE).isEqualTo("answer");
        });
    }
}
