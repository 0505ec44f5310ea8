package dev.timerwheel;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.CallerContext;
import io.micrometer.context.ContextRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class AbandonTest extends OnRealThreads {

    private static final Duration LONG = ofHours(1);
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private final TimerTemplate abandoning = timers.named("legacy").withMode(TimeoutMode.ABANDON);
    private final CallStats stats = wheel.guard.named("legacy").stats();

    @Override
    TimerWheel.Builder builder() {
        return super.builder().abandonThreads(1);
    }

    @Test
    void valueAndCheckedExceptionReachTheCaller() {
        IOException failure = new IOException();

        for (int i = 0; i < 200; i++) {
            assertThat(abandoning.call(LONG, () -> Thread.currentThread().getName()))
                    .startsWith("timer-wheel-abandon-");
        }
        assertThatThrownBy(() -> abandoning.run(LONG, () -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void callerLeavesABusyLoopWhichOverrunsAndFillsThePoolUntilItEnds() {
        CompletableFuture<Void> interrupted = new CompletableFuture<>();
        assertThatThrownBy(() -> abandoning.run(ofMillis(500), () -> {
                    while (!gate.isDone()) {
                        if (Thread.interrupted()) {
                            interrupted.complete(null);
                        }
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);
        resultOf(interrupted);

        assertThat(stats.oldestOverruns(10))
                .extracting(CallStats.Overrun::thread)
                .containsExactly("timer-wheel-abandon-0");
        assertThatThrownBy(() -> abandoning.call(LONG, () -> "refused"))
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContaining("timer-wheel.timeouts.abandon-threads");
        assertThat(wheel.pending()).isZero();

        gate.complete(null);
        eventually().until(() -> stats.overrunning() == 0);
        eventually().ignoreExceptions().until(() -> abandoning.call(LONG, () -> true));
    }

    @Test
    void bodyGetsTheDeadlineAndTheCallersContext() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
        try {
            TENANT.set("acme");
            assertThat(abandoning.call(LONG, TENANT::get)).isEqualTo("acme");
            TENANT.remove();
            assertThat(abandoning.call(LONG, TENANT::get)).isNull();
        } finally {
            ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
        }

        Duration remaining = timers.call(
                LONG,
                () -> abandoning.call(
                        ofHours(5), () -> Deadline.current().orElseThrow().remaining()));
        assertThat(remaining).isPositive().isLessThan(LONG);
    }

    @Test
    void callIsOneTimerAlsoWhenItTimesOutWithAHook() {
        assertThat(abandoning.call(LONG, wheel::pending)).isOne();
        assertThatThrownBy(() -> timers.run(ofMillis(50), () -> {
                    Deadline.current().orElseThrow().onExpiry(() -> Thread.sleep(200));
                    Thread.sleep(60_000);
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(internals.counters(0).scheduled()).isEqualTo(2);
    }

    @Test
    void callerLeavesAtAnOuterDeadline() {
        TimerTemplate outer = timers.named("outer").withMode(TimeoutMode.COOPERATIVE);

        assertThatThrownBy(() -> outer.run(ofMillis(50), () -> abandoning.run(LONG, gate::join)))
                .hasMessageStartingWith("'outer' exceeded");
    }

    @Test
    void callerLeavesOnTimeWhileTheWheelIsStopped() {
        wheel.stop();

        assertThatThrownBy(() -> abandoning.run(ofMillis(50), gate::join)).isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void bodyStillRunsAfterTheWheelIsClosed() {
        wheel.close();

        assertThat(abandoning.call(LONG, () -> "ran")).isEqualTo("ran");
    }

    @Test
    void bodyStillRunsIfTheWheelClosesAsTheCallBegins() {
        wheel.guard.callerContext(new CallerContext() {
            @Override
            public Executor capture() {
                wheel.close();
                return Runnable::run;
            }

            @Override
            public boolean inTransaction() {
                return false;
            }
        });

        assertThat(abandoning.call(LONG, () -> "ran")).isEqualTo("ran");
        assertThat(stats.calls()).isOne();
    }

    @Test
    void interruptOfTheCallerReachesTheBodyAndIsKept() {
        Thread caller = Thread.currentThread();

        assertThatThrownBy(() -> abandoning.run(LONG, () -> {
                    caller.interrupt();
                    Thread.sleep(60_000);
                }))
                .isInstanceOf(InterruptedException.class);

        assertThat(Thread.interrupted()).isTrue();
    }
}
