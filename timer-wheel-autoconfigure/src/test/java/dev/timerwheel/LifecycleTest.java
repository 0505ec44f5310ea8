package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.WheelInternals;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LifecycleTest extends OnVirtualTime {

    @ParameterizedTest
    @EnumSource
    void stopKeepsTimersAndTakesNewOnes(Precision precision) {
        TimerTemplate template = timers.withPrecision(precision);
        TimerHandle before = template.schedule(ofMillis(16), this::note);
        wheel.stop();
        template.schedule(ofMillis(320), this::note);
        advance(100);
        assertThat(before.isElapsed()).isFalse();
        assertThat(wheel.pending()).isEqualTo(2);

        wheel.start();
        advance(1000);

        assertThat(runs).containsExactly(100L, 320L);
    }

    @Test
    void eachStopOfARunningWheelAddsOneToEveryGeneration() {
        wheel.start();
        wheel.stop();
        wheel.stop();
        wheel.start();
        wheel.start();
        wheel.stop();

        assertThat(context().generation()).isEqualTo(2);
        assertThat(WheelInternals.of(wheel).context(1).generation()).isEqualTo(2);
    }

    @Test
    void closeCancelsTimersAndLeavesTheirHandlesSafeToUse() {
        TimerHandle elapsed = timers.schedule(ZERO, NOTHING);
        advance(0);
        TimerHandle pending = coarse.schedule(ofMillis(10), this::note);

        wheel.close();
        advance(100);

        assertThat(runs).isEmpty();
        assertThat(wheel.pending()).isZero();
        assertThat(pending.isCancelled()).isTrue();
        assertThat(pending.isElapsed()).isFalse();
        assertThat(pending.elapse()).isFalse();
        assertThat(pending.reset(ofMillis(500))).isFalse();
        assertThat(pending.cancel()).isFalse();
        assertThat(elapsed.reset(ZERO)).isFalse();
    }

    @Test
    void closeIsFinal() {
        wheel.close();
        wheel.close();
        wheel.stop();

        assertThatIllegalStateException().isThrownBy(wheel::start).withMessageContaining("closed");
        assertThatThrownBy(() -> timers.schedule(ZERO, NOTHING))
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContaining("closed");
    }
}
