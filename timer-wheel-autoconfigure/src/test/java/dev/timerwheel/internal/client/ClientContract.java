package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Ledger;
import dev.timerwheel.support.Relay;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/**
 * The rules that every adapter keeps. A subclass brings a client as an application would have it, which talks to a real
 * server through a {@link Relay}. The client's own timeouts must be {@link #HANG} or longer. The sample's tests compile
 * this same file, to hold the adapters to it on Boot 4.
 *
 * <ol>
 *   <li>The caller is released at the deadline, in both modes, on platform and virtual threads.
 *   <li>The other side is told to stop. What cannot be recalled sets {@code mayHaveTakenEffect}.
 *   <li>Nothing is sent after the deadline but clean-up, and we cause no retry.
 *   <li>Nobody else is harmed, and no connection, thread or buffer is left over.
 *   <li>Every setting of the client stays. Outside a limit nothing changes.
 * </ol>
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class ClientContract {

    protected static final Duration LIMIT = Duration.ofMillis(100);

    /** For work that has to take some steps before its deadline, on a busy machine too. */
    protected static final Duration ROOMY = Duration.ofSeconds(1);

    /** Far longer than any wait of a test, so a call that ends has been stopped. */
    protected static final Duration HANG = Duration.ofSeconds(60);

    private static final Duration CLEANUP_GRACE = Duration.ofSeconds(2);

    protected abstract TimerTemplate timers();

    protected abstract Relay relay();

    /** Makes one request that is answered at once, and checks the answer. */
    protected abstract void quickCall() throws Exception;

    /** Makes one request that the other side works on for {@link #HANG}, unless it is told to stop. */
    protected abstract void hangingCall() throws Exception;

    /** Counts the requests of {@link #hangingCall} that the other side has ever got. Ask it without the relay. */
    protected abstract long hangingCallsReceived() throws Exception;

    /** Counts those of them that it has not been told to stop, by a cancel, a close or its own deadline. */
    protected abstract long hangingCallsRunning() throws Exception;

    /** Asserts that what the application configured on its client is in effect. Runs inside a limit and outside. */
    protected abstract void assertSettingsApply() throws Exception;

    /** Whether {@link #hangingCall} sends something that no rollback undoes, such as a POST or a message. */
    protected boolean hangingCallMayTakeEffect() {
        return false;
    }

    /** How long after its deadline a caller may still be held. It allows for a busy machine, and for no client's timeout. */
    protected Duration allowedDelay() {
        return Duration.ofSeconds(4);
    }

    /** Begins work under a limit, such as a download, and returns the rest of it, which runs once that limit is over. */
    protected TimedRun<?> beginWorkThatOutlivesItsCall() throws Exception {
        quickCall();
        return this::quickCall;
    }

    /** How many idle connections the client keeps open after this many threads have used it. */
    protected int connectionsKeptFor(int threads) {
        return poolSize();
    }

    protected boolean isOnApache5() {
        return false;
    }

    /** Asserts, after a storm, what only the client can tell: that its pool has lent nothing, say, or its buffers are free. */
    protected void assertNothingIsLeftOver() throws Exception {}

    /** How many connections the client may have. So many calls and one more time out before the pool is tried. */
    protected int poolSize() {
        return 2;
    }

    /** Takes all of the pool's connections until the result is closed. Null if this client never waits for a pool. */
    protected AutoCloseable exhaustPool() throws Exception {
        return null;
    }

    /** By name, calls that hang in the client's other waits, such as a body or a back-off. */
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of();
    }

    /** {@link #hangingCall} on a client that is wired by hand as well. Null if there is no such wiring. */
    protected TimedRun<?> hangingCallWiredTwice() {
        return null;
    }

    /** Also loads the classes, so that a limit is spent in waiting. */
    @BeforeEach
    protected void clientWorks() {
        eventually().ignoreExceptions().untilAsserted(() -> timers().run(HANG, this::quickCall));
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callerIsReleasedAndTheOtherSideStopsAndNothingIsRetried(Caller caller) throws Exception {
        assertStoppedOnce(caller, this::hangingCall);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callerIsReleasedFromASilentServerAndThePoolRecovers(Caller caller) throws Exception {
        relay().fallSilent();
        try {
            // The first finds an open connection, and the last has to make one.
            for (int i = 0; i <= poolSize(); i++) {
                assertReleased(caller, LIMIT, this::quickCall);
            }
        } finally {
            relay().comeBack();
        }
        clientWorks();
        assertPoolIsWhole();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callerIsReleasedFromTheWaitForThePool(Caller caller) throws Exception {
        long received = hangingCallsReceived();
        try (AutoCloseable taken = exhaustPool()) {
            assumeTrue(taken != null, "this client waits for no pool");
            assertReleased(caller, LIMIT, this::hangingCall);
        }
        assertPoolIsWhole();
        assertThat(hangingCallsReceived()).as("sent once the pool had room").isEqualTo(received);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callerIsReleasedFromEveryOtherWait(Caller caller) throws Exception {
        assumeFalse(otherWaits().isEmpty(), "this client has no other wait");
        for (Map.Entry<String, TimedRun<?>> wait : otherWaits().entrySet()) {
            try {
                assertReleased(caller, LIMIT.multipliedBy(2), wait.getValue());
            } catch (AssertionError e) {
                throw new AssertionError("Waiting for " + wait.getKey(), e);
            }
            quickCall();
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void nothingIsSentAfterTheDeadline(Caller caller) throws Exception {
        long received = hangingCallsReceived();
        AtomicReference<Throwable> refusal = new AtomicReference<>();
        WheelTimeoutException timeout = assertReleased(caller, LIMIT, () -> {
            awaitDeadline();
            refusal.set(catchThrowable(this::hangingCall));
        });
        assertThat(refusal.get()).as("what the late call threw").isNotNull();
        assertThat(timeout.mayHaveTakenEffect()).as("may have taken effect").isFalse();
        quickCall();
        assertThat(hangingCallsReceived()).isEqualTo(received);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void cleanUpRunsAndARetryIsRefused(Caller caller) throws Exception {
        long received = hangingCallsReceived();
        AtomicReference<Throwable> cleanUp = new AtomicReference<>(new AssertionError("never ran"));
        assertReleased(caller, LIMIT, () -> {
            for (int attempt = 0; attempt < 3; attempt++) {
                assertThat(catchThrowable(this::hangingCall)).isNotNull();
            }
            cleanUp.set(catchThrowable(this::quickCall));
        });
        assertThat(cleanUp.get()).as("what the clean-up threw").isNull();
        assertThat(hangingCallsReceived() - received).as("requests").isLessThan(2);
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @Test
    @Tag("slow")
    protected void cleanUpThatHangsIsStoppedWhenItsGraceIsOver() throws Exception {
        long received = hangingCallsReceived();
        WheelTimeoutException timeout = new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            try {
                Deadline.current().orElseThrow().check();
            } finally {
                hangingCall();
            }
        });
        assertThat(timeout.getElapsed()).isLessThan(CLEANUP_GRACE.plus(LIMIT).plus(allowedDelay()));
        assertThat(hangingCallsReceived() - received).as("requests").isOne();
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @Test
    protected void workThatOutlivesItsCallHasNoDeadline() throws Exception {
        TimedRun<?> rest = null;
        for (Duration limit = LIMIT.multipliedBy(2); rest == null; limit = limit.multipliedBy(2)) {
            try {
                rest = timers().call(limit, this::beginWorkThatOutlivesItsCall);
                timers().after(limit.plus(LIMIT)).join();
            } catch (WheelTimeoutException busyMachine) {
                assertThat(limit).isLessThan(allowedDelay());
            }
        }
        rest.run();
    }

    @Test
    protected void reportOnlyLimitStopsNothingAndNotesTheWait() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                .withPropertyValues("timer-wheel.timeouts.report-only=trial")
                .run(context -> context.getBean(TimerTemplate.class)
                        .named("trial")
                        .run(Duration.ofNanos(1), () -> {
                            quickCall();
                            assertSettingsApply();
                            Ledger waits = CallStack.current().ledger();
                            assertThat(waits.spent()).as("clients waited for").isNotEmpty();
                            eventually().until(() -> waits.waitingOn() == null);
                        }));
    }

    @Test
    @Tag("slow")
    protected void stormOfDeadlinesHarmsNobodyAndLeavesNothing() throws Exception {
        int connections = Math.max(relay().openConnections(), connectionsKeptFor(DeadlineStorm.THREADS + 1));

        new DeadlineStorm(timers(), this::quickCall, this::hangingCall).run(poolSize());

        assertPoolIsWhole();
        if (isOnApache5()) {
            // Cancelled just before it connects, it connects all the same, and leaves that socket to the collector.
            System.gc();
        }
        eventually().untilAsserted(() -> {
            assertThat(hangingCallsRunning()).as("requests still running").isZero();
            assertThat(relay().openConnections()).as("open connections").isLessThanOrEqualTo(connections);
            assertThat(DeadlineStorm.threadsStillAtWork()).isEmpty();
            assertNothingIsLeftOver();
        });
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void detachedWorkIsSentAfterTheDeadline(Caller caller) {
        AtomicReference<Throwable> failure = new AtomicReference<>(new AssertionError("never ran"));
        caller.timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            failure.set(Deadline.detached(() -> catchThrowable(this::quickCall)));
        });
        assertThat(failure.get()).isNull();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void nextUserIsUnharmedByMoreTimeoutsThanThePoolHasConnections(Caller caller) throws Exception {
        for (int i = 0; i <= poolSize(); i++) {
            assertReleased(caller, LIMIT, this::hangingCall);
            quickCall();
        }
        assertPoolIsWhole();
        eventually().until(() -> hangingCallsRunning() == 0);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void callInTimeIsAnsweredWithTheClientsSettings(Caller caller) {
        assertThat(caller.thrownBy(() -> timers().withMode(caller.mode()).run(HANG, () -> {
                    quickCall();
                    assertSettingsApply();
                })))
                .isNull();
    }

    @Test
    protected void outsideADeadlineTheClientsSettingsApply() throws Exception {
        quickCall();
        assertSettingsApply();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    protected void wiringByHandWorksBesideTheSwitch(Caller caller) throws Exception {
        TimedRun<?> call = hangingCallWiredTwice();
        assumeTrue(call != null, "this client cannot be wired by hand");
        assertStoppedOnce(caller, call);
    }

    protected static ConditionFactory eventually() {
        return await().pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Caller.PATIENCE);
    }

    /** Returns once the current deadline has passed, and leaves its interrupt alone. */
    protected static void awaitDeadline() {
        Deadline deadline = Deadline.current().orElseThrow();
        while (!deadline.isExpired()) {
            LockSupport.parkNanos(deadline.remaining().toNanos());
        }
    }

    /** Nothing but the deadline can have ended the wait: the other side stays silent, and the delay is short. */
    protected final WheelTimeoutException assertReleased(Caller caller, Duration limit, TimedRun<?> work) {
        long startNanos = System.nanoTime();
        WheelTimeoutException timeout = caller.timesOut(timers(), limit, work);
        assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
                .as("time until the caller was released")
                .isLessThan(limit.plus(allowedDelay()));
        return timeout;
    }

    private void assertStoppedOnce(Caller caller, TimedRun<?> call) throws Exception {
        long before = hangingCallsReceived();
        int attempts = 0;
        boolean mayHaveTakenEffect = false;
        // On a busy machine a short limit can pass before the request is out, which would prove nothing.
        while (hangingCallsReceived() == before) {
            assertThat(attempts).as("attempts that never reached the server").isLessThan(6);
            mayHaveTakenEffect |= assertReleased(caller, LIMIT.multipliedBy(1L << attempts++), call)
                    .mayHaveTakenEffect();
        }
        assertThat(mayHaveTakenEffect).as("may have taken effect").isEqualTo(hangingCallMayTakeEffect());
        eventually().until(() -> hangingCallsRunning() == 0);
        quickCall();
        assertThat(hangingCallsReceived() - before).as("requests").isBetween(1L, (long) attempts);
    }

    private void assertPoolIsWhole() throws Exception {
        AutoCloseable all = exhaustPool();
        if (all != null) {
            all.close();
        }
        for (int i = 0; i <= poolSize(); i++) {
            quickCall();
        }
    }
}
