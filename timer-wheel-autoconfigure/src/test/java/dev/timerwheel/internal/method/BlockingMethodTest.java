package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.ERROR;
import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.http.ResponseEntity;

class BlockingMethodTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Work.class);

    private static final Callable<String> OVERRUN = () -> {
        app.advance(100);
        return "late";
    };

    static class Work {

        private final String cached = String.valueOf("cached");

        @WheelTimeout("100ms")
        String text(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout("100ms")
        int number(Callable<String> body) throws Exception {
            return body.call().length();
        }

        @WheelTimeout("100ms")
        void nothing(Callable<String> body) throws Exception {
            body.call();
        }

        @WheelTimeout("100ms")
        ResponseEntity<String> response(Callable<String> body) throws Exception {
            return ResponseEntity.ok(body.call());
        }

        @WheelTimeout(value = "100ms", mode = TimeoutMode.COOPERATIVE)
        String cooperative(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout(value = "100ms", fallback = "describe")
        String answered(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout(value = "5s", fallback = "describe")
        String patient(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout(value = "100ms", fallback = "rethrow")
        String rethrowing(Callable<String> body) throws Exception {
            return body.call();
        }

        @WheelTimeout("none")
        String unlimited(Callable<String> body) throws Exception {
            return body.call();
        }

        @SuppressWarnings("unused") // a fallback
        private String describe(Callable<String> body, WheelTimeoutException e) {
            Thread thread = Thread.currentThread();
            return cached + " " + e.getName() + " " + thread.getName() + " " + thread.isInterrupted();
        }

        static String rethrow(Callable<String> body, Throwable e) throws IOException {
            throw new IOException("no answer", e);
        }
    }

    private static Work work() {
        return app.bean(Work.class);
    }

    @AfterEach
    void leavesNoInterruptAndNoTimer() {
        assertThat(Thread.interrupted()).isFalse();
        assertThat(app.pending()).isZero();
    }

    @Test
    void everyReturnTypeTimesOut() {
        assertThatThrownBy(() -> work().text(OVERRUN)).hasMessageStartingWith("'Work.text' exceeded its limit of 100");
        assertThatThrownBy(() -> work().number(OVERRUN)).isInstanceOf(WheelTimeoutException.class);
        assertThatThrownBy(() -> work().nothing(OVERRUN)).isInstanceOf(WheelTimeoutException.class);
        assertThatThrownBy(() -> work().response(OVERRUN)).isInstanceOf(WheelTimeoutException.class);
        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT, TIMEOUT, TIMEOUT);
    }

    @Test
    void callJustInsideItsLimitPassesItsValue() throws Exception {
        String result = work().text(() -> {
            app.advance(99);
            return "quick";
        });
        assertThat(result).isEqualTo("quick");
        assertThat(work().number(() -> "four")).isEqualTo(4);
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS);
    }

    @Test
    void exceptionPassesUnchangedAndGetsNoFallback() {
        IOException failure = new IOException();
        assertThatThrownBy(() -> work().answered(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(app.outcomes()).containsExactly(ERROR);
    }

    @Test
    void bodyIsInterruptedAndWhatItThrowsIsTheCause() {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> work().text(() -> {
                    app.advance(100);
                    Thread.sleep(60_000);
                    return "slept";
                }))
                .withCauseInstanceOf(InterruptedException.class);
    }

    @Test
    void cooperativeBodyGetsItsHookButNoInterrupt() {
        AtomicBoolean hooked = new AtomicBoolean();
        AtomicBoolean interrupted = new AtomicBoolean(true);
        assertThatThrownBy(() -> work().cooperative(() -> {
                    Deadline.current().orElseThrow().onExpiry(() -> hooked.set(true));
                    app.advance(100);
                    interrupted.set(Thread.currentThread().isInterrupted());
                    return "late";
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(hooked).isTrue();
        assertThat(interrupted).isFalse();
    }

    @Test
    void privateFallbackAnswersOnTheCallersThreadWithTheFlagClear() throws Exception {
        assertThat(work().answered(OVERRUN))
                .isEqualTo("cached Work.answered " + Thread.currentThread().getName() + " false");
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void fallbacksExceptionReachesTheCallerUnwrapped() {
        assertThatExceptionOfType(IOException.class)
                .isThrownBy(() -> work().rethrowing(OVERRUN))
                .withCauseInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void innerCallSeesTheOuterLimitAndItsFallbackDoesNotHideIt() {
        AtomicReference<Duration> seen = new AtomicReference<>();
        AtomicReference<String> innerAnswer = new AtomicReference<>();
        assertThatThrownBy(() -> work().text(() -> {
                    innerAnswer.set(work().patient(() -> {
                        seen.set(Deadline.current().orElseThrow().remaining());
                        return OVERRUN.call();
                    }));
                    return "outer";
                }))
                .hasMessageStartingWith("'Work.text'");
        assertThat(seen).hasValue(ofMillis(100));
        assertThat(innerAnswer).hasNullValue();
        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT);
    }

    @Test
    void innerTimeoutPassesTheOuterFallbackEvenUnderTheSameName() {
        assertThatThrownBy(() -> work().patient(() -> work().text(OVERRUN))).hasMessageStartingWith("'Work.text'");
        TimerTemplate namesake = app.bean(TimerTemplate.class).named("Work.patient");
        assertThatThrownBy(() -> work().patient(() -> namesake.call(ofMillis(100), OVERRUN::call)))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(app.outcomes()).containsExactly(TIMEOUT, ERROR, TIMEOUT, ERROR);
    }

    @Test
    void liftedLimitSetsNoDeadlineButIsCounted() throws Exception {
        assertThat(work().unlimited(() -> OVERRUN.call() + Deadline.current().isPresent()))
                .isEqualTo("latefalse");
        assertThat(app.outcomes()).containsExactly(SUCCESS);
    }
}
