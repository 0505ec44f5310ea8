package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The caller of an abandoned call watches the clock from a second thread, and must not get ahead of {@code advance}. */
class AbandonOnVirtualTimeTest {

    private static final Duration LIMIT = ofMillis(10);
    private static final Duration PATIENCE = ofSeconds(30);

    private final VirtualTime time = new VirtualTime();
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final TimerTemplate abandoning = timers.named("legacy").withMode(TimeoutMode.ABANDON);

    private final CompletableFuture<Thread> deliverer = new CompletableFuture<>();
    private final CompletableFuture<List<Boolean>> deliveredHereAndInterrupted = new CompletableFuture<>();
    private final CompletableFuture<Void> gate = new CompletableFuture<>();

    @BeforeEach
    void noteWhoDeliversTheExpiry() {
        wheel.guard.calls().subscribe(stats -> new CallStats.Listener() {
            @Override
            public void callEnded(Outcome outcome, long nanos, long nowNanos) {}

            @Override
            public void deadlinePassed(Call call) {
                deliverer.complete(Thread.currentThread());
            }
        });
    }

    @AfterEach
    void close() {
        gate.complete(null);
        wheel.close();
    }

    @Test
    void advanceDeliversTheExpiryThoughTheCallerSeesTheTimeFirst() {
        letTheCallerLookAtTheLimit();

        assertThatThrownBy(() -> abandoning.run(LIMIT, this::overrun)).isInstanceOf(WheelTimeoutException.class);

        assertThat(deliveredHereAndInterrupted).succeedsWithin(PATIENCE).isEqualTo(List.of(true, true));
    }

    @ParameterizedTest
    @EnumSource(names = {"INTERRUPT", "COOPERATIVE"})
    void advanceDeliversAnOuterExpiryThoughTheCallerHearsOfItFirst(TimeoutMode mode) {
        assertThatThrownBy(() -> timers.withMode(mode).run(LIMIT, () -> {
                    letTheCallerLookAtTheLimit();
                    abandoning.run(LIMIT, this::overrun);
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(deliveredHereAndInterrupted).succeedsWithin(PATIENCE).isEqualTo(List.of(true, true));
    }

    @Test
    void callerLeavesWhileTheWheelIsStopped() {
        wheel.stop();

        assertThatThrownBy(() -> abandoning.run(LIMIT, () -> {
                    time.advance(LIMIT);
                    gate.join();
                }))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void callerLeavesAtALimitBetweenTwoTicks() {
        Duration limit = LIMIT.plusNanos(500_000);

        assertThatThrownBy(() -> abandoning.run(limit, () -> {
                    time.advance(limit);
                    gate.join();
                }))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void callerLeavesWhileAHookHoldsUpTheAdvance() {
        assertThatThrownBy(() -> abandoning.run(LIMIT, () -> {
                    Deadline.current().orElseThrow().onExpiry(gate::join);
                    time.advance(LIMIT);
                }))
                .isInstanceOf(WheelTimeoutException.class);
    }

    /** Holds up the advance at the limit, just before the call's own timer, for many of the caller's looks. */
    private void letTheCallerLookAtTheLimit() {
        timers.schedule(
                LIMIT,
                () -> deliverer
                        .copy()
                        .completeOnTimeout(null, 200, MILLISECONDS)
                        .join());
    }

    private void overrun() {
        Thread body = Thread.currentThread();
        time.advance(LIMIT);
        deliveredHereAndInterrupted.complete(List.of(deliverer.getNow(null) == body, body.isInterrupted()));
    }
}
