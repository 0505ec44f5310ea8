package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.call.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

/** A blocking call gets its timer only if it lasts, and nobody outside can tell. */
class DeferredAlarmTest extends OnVirtualTime {

    private static final Duration LIMIT = ofSeconds(1);

    private List<Long> counts() {
        return List.of(
                counters().scheduled(),
                counters().fired(),
                counters().cancelled(),
                counters().pending());
    }

    @Test
    void everyCallCountsAsATimerWhetherOrNotItGotOne() {
        for (int i = 0; i < 100; i++) {
            timers.run(LIMIT, NOTHING::run);
        }
        assertThat(counts()).containsExactly(100L, 0L, 100L, 0L);

        timers.run(LIMIT, NOTHING::run);
        assertThat(timers.call(LIMIT, () -> timers.call(LIMIT, this::counts))).containsExactly(103L, 0L, 101L, 2L);
        timers.run(LIMIT, () -> advance(500));
        assertThat(counts()).containsExactly(104L, 0L, 104L, 0L);
    }

    @Test
    void callExpiresOnTimeWhateverItsLimitAndHoweverNearTheNextSweep() {
        for (int limit = 1; limit < 120; limit += 7) {
            for (int sinceLastCall : List.of(0, 1, 880, 940, 999, 1000)) {
                timers.run(LIMIT, NOTHING::run);
                advance(sinceLastCall);
                runs.clear();
                Duration duration = ofMillis(limit);
                long due = time.elapsed().plus(duration).toMillis();

                assertThatThrownBy(() -> timers.run(duration, () -> {
                            Deadline.current().orElseThrow().onExpiry(this::note);
                            advance(200);
                        }))
                        .isInstanceOf(WheelTimeoutException.class);

                assertThat(runs).containsExactly(due);
            }
        }
    }

    @Test
    void callThatNeverAsksForItsDeadlineIsInterruptedAtItAndNoEarlier() {
        timers.run(LIMIT.multipliedBy(5), NOTHING::run);
        advance(10);
        List<Boolean> interrupted = new ArrayList<>();

        assertThatThrownBy(() -> timers.named("quiet").run(LIMIT, () -> {
                    advance(999);
                    interrupted.add(Thread.currentThread().isInterrupted());
                    advance(1);
                    interrupted.add(Thread.currentThread().isInterrupted());
                }))
                .isInstanceOf(WheelTimeoutException.class)
                .hasMessageContaining("quiet");

        assertThat(interrupted).containsExactly(false, true);
        assertThat(Thread.interrupted()).isFalse();
        assertThat(Deadline.current()).isEmpty();
    }

    @Test
    void callInheritsNothingFromTheOneBeforeIt() {
        timers.run(LIMIT, NOTHING::run);
        Deadline first = timers.call(LIMIT, () -> Deadline.current().orElseThrow());
        advance(300);

        assertThatThrownBy(() -> timers.withMode(TimeoutMode.COOPERATIVE).run(ofMillis(200), () -> {
                    advance(50);
                    assertThat(Deadline.current().orElseThrow()).isNotEqualTo(first);
                    assertThat(Deadline.current().orElseThrow().remaining()).isEqualTo(ofMillis(150));
                    advance(150);
                    assertThat(Thread.currentThread().isInterrupted()).isFalse();
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(first.remaining()).isEqualTo(ofMillis(500));
    }

    @Test
    void outcomeDoesNotDependOnWhoHasLookedAtTheCall() {
        List<Outcome> outcomes = new ArrayList<>();
        wheel.guard.calls().subscribe(stats -> (outcome, nanos, nowNanos) -> outcomes.add(outcome));
        TimerTemplate named = timers.named("any");
        timers.run(LIMIT, NOTHING::run);

        for (Runnable look : List.<Runnable>of(NOTHING, Deadline::current, this::counts)) {
            outcomes.clear();
            named.run(LIMIT, look::run);
            for (RuntimeException failure : List.of(new IllegalStateException(), new CancellationException())) {
                assertThatThrownBy(() -> named.run(LIMIT, () -> {
                            look.run();
                            throw failure;
                        }))
                        .isSameAs(failure);
            }

            assertThat(outcomes).containsExactly(Outcome.SUCCESS, Outcome.ERROR, Outcome.ERROR);
        }
    }

    @Test
    void threadsThatShareAPlaceLoseNoCount() throws InterruptedException {
        timers.run(LIMIT, NOTHING::run);

        // More threads than there are places.
        for (int i = 0; i < 600; i++) {
            Thread thread = new Thread(() -> {
                timers.run(LIMIT, NOTHING::run);
                timers.run(LIMIT, NOTHING::run);
            });
            thread.start();
            thread.join();
        }

        assertThat(counts()).containsExactly(1201L, 0L, 1201L, 0L);
    }

    @Test
    void loopFallsSilentAfterOneSweep() {
        for (int i = 0; i < 100; i++) {
            timers.run(LIMIT, NOTHING::run);
        }

        time.advance(LIMIT);

        assertThat(wheel.engine.nanosUntilDue()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void callThatBeganBeforeAStopIsInterruptedAfterTheStart() {
        timers.run(LIMIT, NOTHING::run);

        assertThatThrownBy(() -> timers.run(LIMIT, () -> {
                    wheel.stop();
                    advance(2000);
                    wheel.start();
                    advance(0);
                    Thread.sleep(60_000);
                }))
                .hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void fullWheelRefusesACall() {
        try (TimerWheel small =
                TimerWheel.builder().maxPendingPerLoop(2).virtualTime(time).build()) {
            TimerTemplate template = new TimerTemplate(small);
            template.schedule(LIMIT, NOTHING);
            template.schedule(LIMIT, NOTHING);

            assertThatThrownBy(() -> template.run(LIMIT, NOTHING::run)).isInstanceOf(RejectedExecutionException.class);
        }
    }
}
