package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WaitTest extends OnVirtualTime {

    private static final Duration LIMIT = ofMillis(100);

    private final List<String> sent = new ArrayList<>();
    private final List<String> stopped = new ArrayList<>();

    @Test
    void outsideALimitItOnlyRunsTheWork() throws IOException {
        assertThat(send("ask", 5_000)).isEqualTo("ask");
        assertThat(stopped).isEmpty();
    }

    @Test
    void operationThatMeetsTheDeadlineIsStoppedAndItsFailureBecomesTheTimeout() {
        timesOut(() -> assertThatThrownBy(() -> send("ask", 200))
                .isInstanceOf(WheelTimeoutException.class)
                .hasCauseInstanceOf(IOException.class));

        assertThat(stopped).containsExactly("ask");
    }

    @Test
    void failureInTimeStaysItsOwn() {
        assertThatThrownBy(() -> timers.call(LIMIT, () -> {
                    try (Wait wait = Deadline.waitFor("ledger")) {
                        return wait.call(() -> {
                            throw new IOException("reset");
                        });
                    }
                }))
                .isInstanceOf(IOException.class);
    }

    @Test
    void firstLateOperationIsRefusedAndCleanUpRunsUninterrupted() {
        timesOut(() -> {
            advance(200);
            try {
                send("ask", 1);
            } finally {
                assertThat(Thread.currentThread().isInterrupted()).isFalse();
                send("release", 1_000);
                assertThatThrownBy(Deadline.current().orElseThrow()::check).isInstanceOf(WheelTimeoutException.class);
            }
        });

        assertThat(sent).containsExactly("release");
    }

    @Test
    void checkBeginsTheCleanUp() {
        timesOut(() -> {
            advance(200);
            try {
                Deadline.current().orElseThrow().check();
            } finally {
                send("release", 1);
            }
        });

        assertThat(sent).containsExactly("release");
    }

    @Test
    void stoppedOperationIsRefusedFromAnyPlace() {
        timesOut(() -> {
            try {
                send("ask", 200);
            } catch (WheelTimeoutException e) {
                send("ask", 1);
            }
        });

        assertThat(sent).containsExactly("ask");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void retryDoesNotRepeatTheStepsBeforeTheOneThatWasStopped(boolean byCheck) {
        timesOut(() -> {
            for (int attempt = 1; attempt <= 3; attempt++) {
                try {
                    send("charge", 1);
                    advance(200);
                    if (byCheck) {
                        Deadline.current().orElseThrow().check();
                    }
                    send("ask", 1);
                } catch (WheelTimeoutException e) {
                    send("failed " + attempt, 1);
                }
            }
        });

        assertThat(sent).containsExactly("charge", "failed 1", "failed 2", "failed 3");
    }

    /** The compiler gives that close the line of the {@code try}, which is before the operation that was stopped. */
    @Test
    @SuppressWarnings("try")
    void resourceOfATryIsClosedAsCleanUp() {
        timesOut(() -> {
            try (Closeable lease = () -> send("release", 1)) {
                send("ask", 200);
            }
        });

        assertThat(sent).containsExactly("ask", "release");
    }

    @Test
    void loopThatSwallowsTheTimeoutSendsNothingMore() {
        timesOut(() -> {
            for (int item = 0; item < 5; item++) {
                try {
                    send("item " + item, 200);
                } catch (WheelTimeoutException e) {
                    stopped.add("swallowed");
                }
            }
        });

        assertThat(sent).containsExactly("item 0");
    }

    @Test
    void graceStopsCleanUpAndThenRefusesAll() {
        timesOut(() -> {
            assertThatThrownBy(() -> send("ask", 200)).isInstanceOf(WheelTimeoutException.class);
            assertThatThrownBy(() -> send("record", 2_100)).isInstanceOf(WheelTimeoutException.class);
            assertThatThrownBy(() -> send("release", 1)).isInstanceOf(WheelTimeoutException.class);
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
        });

        assertThat(sent).containsExactly("ask", "record");
        assertThat(stopped).containsExactly("ask", "record");
    }

    @Test
    void graceOfZeroRefusesCleanUp() {
        try (TimerWheel strict = TimerWheel.builder()
                .virtualTime(time)
                .cleanupGrace(Duration.ZERO)
                .build()) {
            assertThatThrownBy(() -> new TimerTemplate(strict).run(LIMIT, () -> {
                        try {
                            send("ask", 200);
                        } finally {
                            send("release", 1);
                        }
                    }))
                    .isInstanceOf(WheelTimeoutException.class);
        }

        assertThat(sent).containsExactly("ask");
    }

    @Test
    void newTimedCallIsRefusedDuringCleanUp() {
        timesOut(() -> {
            try {
                send("ask", 200);
            } finally {
                timers.run(ofSeconds(1), () -> send("again", 1));
            }
        });

        assertThat(sent).containsExactly("ask");
    }

    @Test
    void graceEndsWithItsCall() throws IOException {
        timesOut(() -> send("ask", 200));

        assertThat(wheel.pending()).isZero();
        assertThat(timers.call(LIMIT, () -> send("ask", 1))).isEqualTo("ask");
    }

    @Test
    void innerTimeoutLeavesTheOuterCallItsOwnTime() throws IOException {
        timers.run(ofSeconds(10), () -> {
            timesOut(() -> send("ask", 200));
            send("ask", 5_000);
        });

        assertThat(stopped).containsExactly("ask");
        assertThat(sent).containsExactly("ask", "ask");
    }

    @Test
    void releaseIsNeverTheOperationThatIsRefused() {
        timesOut(() -> {
            advance(200);
            try (Wait wait = Deadline.waitFor("ledger").neverRefuse()) {
                wait.call(() -> sent.add(
                        "unlock, interrupted: " + Thread.currentThread().isInterrupted()));
            }
            send("ask", 1);
        });

        assertThat(sent).containsExactly("unlock, interrupted: false");
    }

    @Test
    void secondStopComesAfterItsGrace() {
        timesOut(() -> {
            try (Wait wait = Deadline.waitFor("ledger").onExpiry(this::note).afterGrace(ofMillis(500), this::note)) {
                wait.call(() -> {
                    advance(1_000);
                    return null;
                });
            }
        });

        assertThat(runs).containsExactly(100L, 600L);
    }

    @Test
    void waitThatOutlivesItsCallIsNotStopped() {
        try (Wait body = timers.call(LIMIT, () -> Deadline.waitFor("ledger").onExpiry(this::note))) {
            advance(1_000);
            assertThat(body.call(() -> "rest")).isEqualTo("rest");
            assertThat(runs).isEmpty();
        }
    }

    @Test
    void waitThatOutlivesItsCallIsStoppedByTheNextOneThatUsesIt() {
        try (Wait body = timers.call(LIMIT, () -> Deadline.waitFor("ledger").onExpiry(this::note))) {
            advance(1_000);
            timesOut(() -> body.call(() -> {
                advance(200);
                return null;
            }));
            assertThat(runs).containsExactly(1_100L);
        }
    }

    @Test
    void timeoutInsideAForcedWaitBeginsNoCleanUpUntilItLeavesThatWait() {
        timesOut(() -> {
            try (Wait client = Deadline.waitFor("ledger").forceInterrupt()) {
                client.call(() -> {
                    assertThatThrownBy(() -> send("ask", 200)).isInstanceOf(WheelTimeoutException.class);
                    assertThat(Thread.currentThread().isInterrupted()).isTrue();
                    return send("reconnect", 1);
                });
            } finally {
                send("release", 1);
            }
        });

        assertThat(sent).containsExactly("ask", "release");
    }

    @Test
    void effectsAreReportedAlsoFromCleanUp() {
        assertThat(timesOut(() -> send("ask", 200)).mayHaveTakenEffect()).isFalse();

        WheelTimeoutException timeout = timesOut(() -> {
            try {
                send("ask", 200);
            } finally {
                try (Wait wait = Deadline.waitFor("ledger")) {
                    wait.mayTakeEffect();
                }
            }
        });

        assertThat(timeout.mayHaveTakenEffect()).isTrue();
    }

    private WheelTimeoutException timesOut(TimedRun<IOException> work) {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> timers.run(LIMIT, work));
        assertThat(timeout).isNotNull();
        if (timeout.getCause() instanceof AssertionError failed) {
            throw failed;
        }
        return timeout;
    }

    /** A client whose operation fails once it has been stopped. */
    private String send(String message, long millis) throws IOException {
        try (Wait wait = Deadline.waitFor("ledger").operation(message)) {
            wait.check();
            return wait.onExpiry(() -> stopped.add(message)).call(() -> {
                sent.add(message);
                advance(millis);
                if (wait.wasStopped()) {
                    throw new IOException("closed");
                }
                return message;
            });
        }
    }
}
