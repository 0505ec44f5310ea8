package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class BadArgumentsTest extends OnVirtualTime {

    private static final Duration SOME = ofMillis(10);

    @Test
    void nullIsRefusedByNameAndArmsNothing() {
        refusesNull("wheel", () -> new TimerTemplate(null));
        refusesNull("precision", () -> timers.withPrecision(null));
        refusesNull("executor", () -> timers.withExecutor(null));
        refusesNull("mode", () -> timers.withMode(null));
        refusesNull("name", () -> timers.named(null));
        refusesNull("delay", () -> timers.schedule(null, NOTHING));
        refusesNull("task", () -> timers.schedule(SOME, null));
        refusesNull("initialDelay", () -> timers.scheduleEvery(null, SOME, NOTHING));
        refusesNull("period", () -> timers.scheduleEvery(SOME, null, NOTHING));
        refusesNull("task", () -> timers.scheduleEvery(SOME, SOME, null));
        refusesNull("delay", () -> timers.scheduleWithFixedDelay(SOME, null, NOTHING));
        refusesNull("delay", () -> timers.after(null).cancel(false));
        refusesNull(
                "limit", () -> timers.timeout(null, new CompletableFuture<>()).cancel(false));
        refusesNull("work", () -> timers.timeout(SOME, null).cancel(false));
        refusesNull("limit", () -> timers.call(null, () -> 1));
        refusesNull("work", () -> timers.call(SOME, null));
        refusesNull("work", () -> timers.run(SOME, null));
        refusesNull("work", () -> Deadline.detached(null));
        refusesNull(
                "abort",
                () -> timers.run(SOME, () -> Deadline.current().orElseThrow().onExpiry(null)));
        refusesNull("amount", () -> time.advance(null));
        refusesNull("callbackExecutor", () -> TimerWheel.builder().callbackExecutor(null));
        refusesNull("lowresResolution", () -> TimerWheel.builder().lowresResolution(null));
        refusesNull("virtualTime", () -> TimerWheel.builder().virtualTime(null));

        assertThat(wheel.pending()).isZero();
    }

    @Test
    void resetWithNullKeepsTheTimer() {
        TimerHandle timer = timers.schedule(SOME, this::note);

        refusesNull("delay", () -> timer.reset(null));
        advance(10);

        assertThat(runs).containsExactly(10L);
    }

    @Test
    void senselessValueIsRefusedByName() {
        refuses("period must be positive", () -> timers.scheduleEvery(SOME, ZERO, NOTHING));
        refuses("delay must be positive", () -> timers.scheduleWithFixedDelay(SOME, ofMillis(-1), NOTHING));
        refuses("name must not be blank", () -> timers.named(" "));
        refuses("loops must be positive", () -> TimerWheel.builder().loops(0));
        refuses("loops must be at most", () -> TimerWheel.builder().loops(1_000_000));
        refuses("maxPendingPerLoop must be positive", () -> TimerWheel.builder().maxPendingPerLoop(-1));
        refuses("callbackThreads must be positive", () -> TimerWheel.builder().callbackThreads(0));
        refuses("abandonThreads must be positive", () -> TimerWheel.builder().abandonThreads(0));
        refuses("lowresResolution must be positive", () -> TimerWheel.builder().lowresResolution(ZERO));
    }

    private static void refusesNull(String argument, ThrowingCallable call) {
        assertThatNullPointerException().isThrownBy(call).withMessage(argument);
    }

    private static void refuses(String message, ThrowingCallable call) {
        assertThatIllegalArgumentException().isThrownBy(call).withMessageStartingWith(message);
    }
}
