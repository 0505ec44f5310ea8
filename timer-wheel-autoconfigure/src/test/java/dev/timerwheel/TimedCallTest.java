package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TimedCallTest extends OnVirtualTime {

    private static final Duration LIMIT = ofMillis(100);

    private final TimerTemplate outer = timers.named("outer");
    private final TimerTemplate inner = timers.named("inner");

    /** What the body saw. Asserting inside it would not do: the timeout replaces whatever it throws. */
    private final List<Object> seen = new ArrayList<>();

    @AfterEach
    void nothingOutlivesTheCall() {
        assertThat(Thread.interrupted()).isFalse();
        assertThat(Deadline.current()).isEmpty();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void valueAndExceptionOfAFastCallPassUnchanged() {
        IOException failure = new IOException();

        assertThat(timers.call(LIMIT, () -> "value")).isEqualTo("value");
        assertThat(timers.<String, RuntimeException>call(LIMIT, () -> null)).isNull();
        assertThatThrownBy(() -> timers.run(LIMIT, () -> {
                    throw failure;
                }))
                .isSameAs(failure);
    }

    @Test
    void bodyThatReturnsOneTickBeforeItsLimitSucceeds() {
        timers.run(LIMIT, () -> {
            advance(99);
            seen.addAll(List.of(deadline().remaining(), deadline().isExpired(), wheel.pending()));
        });

        assertThat(seen).containsExactly(ofMillis(1), false, 1L);
    }

    @Test
    void expiryInterruptsTheBodyWhoseExceptionBecomesTheCause() {
        WheelTimeoutException timeout = timeoutOf(outer, () -> {
            advance(130);
            Thread.sleep(60_000);
        });

        assertThat(timeout.getName()).isEqualTo("outer");
        assertThat(timeout.getLimit()).isEqualTo(LIMIT);
        assertThat(timeout.getElapsed()).isEqualTo(ofMillis(130));
        assertThat(timeout).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void swallowingTheInterruptDoesNotSaveTheCall() {
        WheelTimeoutException timeout = timeoutOf(timers, () -> {
            advance(100);
            seen.add(Thread.interrupted());
        });

        assertThat(seen).containsExactly(true);
        assertThat(timeout).hasNoCause();
    }

    @Test
    void spentLimitFailsWithoutRunningTheBody() {
        for (Duration limit : List.of(ZERO, ofSeconds(Long.MIN_VALUE))) {
            assertThatThrownBy(() -> timers.run(limit, this::note)).isInstanceOf(WheelTimeoutException.class);
        }
        assertThat(runs).isEmpty();
    }

    @Test
    void endlessLimitNeverExpires() {
        advance(1);
        timers.run(ChronoUnit.FOREVER.getDuration(), () -> {
            time.advance(ChronoUnit.CENTURIES.getDuration());
            seen.add(deadline().isExpired());
        });

        assertThat(seen).containsExactly(false);
    }

    @Test
    void checkReadsTheClockAndDeliversAnExpiryThatTheLoopHasNotReached() {
        Duration limit = Duration.ofNanos(500_000);
        Throwable timeout = catchThrowableOfType(
                WheelTimeoutException.class,
                () -> timers.run(limit, () -> {
                    deadline().onExpiry(() -> seen.add("hook"));
                    time.advance(limit);
                    seen.add(interrupted());
                    deadline().check();
                    seen.add("not reached");
                }));

        assertThat(seen).containsExactly(false, "hook");
        assertThat(timeout).hasNoCause();
    }

    @Test
    void flagThatWasSetBeforeOursIsKept() {
        timeoutOf(timers, () -> {
            Thread.currentThread().interrupt();
            advance(100);
        });
        assertThat(Thread.interrupted()).isTrue();

        Thread.currentThread().interrupt();
        timers.run(LIMIT, NOTHING::run);
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void cooperativeCallRunsItsHooksAndIsNotInterrupted() {
        timeoutOf(timers.withMode(TimeoutMode.COOPERATIVE), () -> {
            deadline().onExpiry(this::note);
            advance(500);
            seen.add(interrupted());
        });

        assertThat(runs).containsExactly(100L);
        assertThat(seen).containsExactly(false);
    }

    @Test
    void hookRunsOnceAndOnlyWhileRegistered() {
        timers.run(LIMIT, () -> deadline().onExpiry(() -> seen.add("after a return")));
        timeoutOf(timers, () -> {
            deadline().onExpiry(() -> seen.add("closed")).close();
            deadline().onExpiry(() -> {
                throw new IOException("on purpose");
            });
            deadline().onExpiry(() -> seen.add("open"));
            advance(100);
            deadline().onExpiry(() -> seen.add("late"));
            seen.add("end");
        });
        advance(1000);

        assertThat(seen).containsExactly("open", "late", "end");
    }

    @Test
    void hookRegisteredAfterAReturnNeverRuns() {
        Deadline deadline = timers.call(LIMIT, TimedCallTest::deadline);

        deadline.onExpiry(this::note);
        advance(1000);
        deadline.onExpiry(this::note);

        assertThat(runs).isEmpty();
    }

    @Test
    void outerDeadlineTightensAnInnerCallAndNamesItself() {
        WheelTimeoutException timeout = timeoutOf(outer, () -> {
            advance(30);
            inner.run(ofSeconds(5), () -> {
                seen.add(deadline().remaining());
                deadline().onExpiry(this::note);
                advance(70);
                Thread.sleep(60_000);
            });
        });

        assertThat(seen).containsExactly(ofMillis(70));
        assertThat(runs).containsExactly(100L);
        assertThat(timeout.getName()).isEqualTo("outer");
        assertThat(timeout).hasCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void innerTimeoutLeavesTheOuterCallRunning() {
        outer.run(ofSeconds(5), () -> {
            deadline().onExpiry(this::note);
            seen.add(timeoutOf(inner, () -> advance(100)).getName());
            seen.addAll(List.of(interrupted(), deadline().remaining()));
        });

        assertThat(seen).containsExactly("inner", false, ofMillis(4900));
        assertThat(runs).isEmpty();
    }

    @Test
    void innerCodeCannotUseUpTheOuterExpiry() {
        timeoutOf(outer, () -> {
            seen.add(timeoutOf(inner, () -> {
                        advance(100);
                        Thread.interrupted();
                    })
                    .getName());
            seen.add(interrupted());
            seen.add(timeoutOf(inner, this::note).getName());
        });

        assertThat(seen).containsExactly("outer", true, "outer");
        assertThat(runs).isEmpty();
    }

    @Test
    void cooperativeOuterCallDoesNotInterruptAnInnerOneBeforeItsOwnLimit() {
        timeoutOf(
                outer.withMode(TimeoutMode.COOPERATIVE),
                () -> inner.run(ofMillis(300), () -> {
                    advance(299);
                    seen.addAll(List.of(deadline().isExpired(), interrupted()));
                    advance(1);
                    seen.add(interrupted());
                }));

        assertThat(seen).containsExactly(true, false, true);
    }

    @Test
    void outerInterruptIsHeldInsideACooperativeCall() {
        timeoutOf(outer, () -> {
            try {
                inner.withMode(TimeoutMode.COOPERATIVE).run(ofSeconds(5), () -> {
                    advance(100);
                    seen.add(interrupted());
                });
            } finally {
                seen.add(interrupted());
            }
        });

        assertThat(seen).containsExactly(false, true);
    }

    @Test
    void detachedWorkSeesNeitherDeadlineNorInterruptEvenAfterExpiry() {
        timeoutOf(outer, () -> {
            advance(100);
            Deadline.detached(() -> {
                seen.addAll(List.of(Deadline.current(), interrupted()));
                return seen.add(inner.call(LIMIT, () -> deadline().remaining()));
            });
            seen.add(interrupted());
        });

        assertThat(seen).containsExactly(Optional.empty(), false, LIMIT, true);
    }

    @Test
    void callbacksAndChildThreadsInheritNoDeadline() {
        timers.run(LIMIT, () -> {
            timers.schedule(ofMillis(1), () -> seen.add(Deadline.current()));
            advance(1);
            timers.schedule(ofSeconds(1), () -> seen.add(Deadline.current())).elapse();
            seen.add(onNewThread(Deadline::current));
        });

        assertThat(seen).containsExactly(Optional.empty(), Optional.empty(), Optional.empty());
    }

    @Test
    void deadlineCarriesItsLimitAndInterruptToAnotherThread() {
        Deadline deadline = outer.call(LIMIT, TimedCallTest::deadline);
        advance(40);

        WheelTimeoutException timeout = onNewThread(() -> {
            WheelTimeoutException thrown = catchThrowableOfType(
                    WheelTimeoutException.class,
                    () -> deadline.call(() -> {
                        seen.add(deadline().remaining());
                        deadline().onExpiry(this::note);
                        advance(60);
                        return seen.add(interrupted());
                    }));
            seen.add(interrupted());
            return thrown;
        });

        assertThat(seen).containsExactly(ofMillis(60), true, false);
        assertThat(runs).containsExactly(100L);
        assertThat(timeout.getName()).isEqualTo("outer");
        assertThatThrownBy(() -> deadline.call(() -> seen.add("not reached")))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void cooperativeDeadlineInterruptsNoOtherThread() {
        Deadline deadline = timers.withMode(TimeoutMode.COOPERATIVE).call(LIMIT, TimedCallTest::deadline);

        assertThatThrownBy(() -> deadline.call(() -> {
                    advance(100);
                    return seen.add(interrupted());
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(seen).containsExactly(false);
    }

    @Test
    void onAStoppedOrClosedWheelCallsRunWithADeadlineButNoInterrupt() {
        for (Runnable halt : List.<Runnable>of(wheel::stop, wheel::close)) {
            halt.run();
            seen.clear();

            assertThat(timers.call(LIMIT, () -> deadline().remaining())).isEqualTo(LIMIT);
            timeoutOf(timers, () -> {
                advance(100);
                seen.addAll(List.of(deadline().isExpired(), interrupted()));
            });

            assertThat(seen).containsExactly(true, false);
        }
    }

    @Test
    void expiryThatIsDeliveredWhileTheWheelClosesOverrunsOnce() {
        CallStats stats = wheel.guard.named("outer").stats();
        // Closing fails this future before it reaches the call, which is the moment of the race.
        CompletableFuture<Void> earlier = timers.after(ofMillis(1));
        wheel.stop();

        timeoutOf(outer, () -> {
            Deadline deadline = deadline();
            CompletableFuture<Boolean> expired = earlier.handle((value, closed) -> deadline.isExpired());
            advance(100);
            wheel.close();
            seen.addAll(List.of(expired.join(), stats.overrunning(), interrupted()));
        });

        assertThat(seen).containsExactly(true, 1, false);
        assertThat(stats.overrunning()).isZero();
    }

    @Test
    void onlyNamedCallsAreCountedAndOverrunUntilTheyEnd() {
        CallStats stats = wheel.guard.named("outer").stats();
        timers.run(LIMIT, NOTHING::run);
        outer.run(LIMIT, NOTHING::run);
        timeoutOf(outer, () -> {
            advance(150);
            seen.addAll(List.of(stats.overrunning(), stats.oldestOverruns(10)));
        });

        String thread = Thread.currentThread().getName();
        assertThat(seen).containsExactly(1, List.of(new CallStats.Overrun(thread, 150)));
        assertThat(List.of(stats.calls(), stats.timeouts(), stats.overrunning()))
                .containsExactly(2L, 1L, 0);
        assertThat(stats.policy()).isEqualTo(Policy.of(LIMIT, TimeoutMode.INTERRUPT));
        assertThat(wheel.guard.calls().all()).extracting(CallStats::name).containsExactly("inner", "outer");
    }

    @Test
    void namesPastTheThousandthAreEnforcedAndCountedAsOther() {
        for (int i = 0; i < 1200; i++) {
            timers.named("call-" + i).run(LIMIT, NOTHING::run);
        }

        assertThat(timeoutOf(timers.named("latecomer"), () -> advance(100)).getName())
                .isEqualTo("latecomer");
        List<CallStats> all = wheel.guard.calls().all();
        assertThat(all).hasSize(1001);
        assertThat(all)
                .filteredOn(stats -> stats.name().equals("other"))
                .extracting(CallStats::calls)
                .containsExactly(203L);
    }

    private static WheelTimeoutException timeoutOf(TimerTemplate template, TimedRun<?> body) {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> template.run(LIMIT, body));
        assertThat(timeout).isNotNull();
        return timeout;
    }

    private static <T> T onNewThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start())
                .join();
    }

    private static Deadline deadline() {
        return Deadline.current().orElseThrow();
    }

    private static boolean interrupted() {
        return Thread.currentThread().isInterrupted();
    }
}
