package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.support.Relay;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The rules that every adapter keeps. A subclass brings a client as an application with the switch on would have it,
 * which talks to a real server through a {@link Relay}. The client's own timeouts must be {@link #HANG} or longer.
 *
 * <ol>
 *   <li>The caller is released at the deadline, whatever the client waits for.
 *   <li>The other side is told to stop.
 *   <li>Nothing new is sent after the deadline, and we cause no retry.
 *   <li>The next user of the pool is unharmed, and the pool recovers.
 *   <li>Every setting of the client stays, and outside a deadline nothing changes.
 *   <li>Wiring by hand works beside the switch, and nothing is applied twice.
 * </ol>
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class ClientContract {

    protected static final Duration LIMIT = Duration.ofMillis(100);

    /** Far longer than any wait of a test, so a call that ends has been stopped. */
    protected static final Duration HANG = Duration.ofSeconds(60);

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
                caller.timesOut(timers(), LIMIT, this::quickCall);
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
            caller.timesOut(timers(), LIMIT, this::hangingCall);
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
                caller.timesOut(timers(), LIMIT.multipliedBy(2), wait.getValue());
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
        caller.timesOut(timers(), LIMIT, () -> {
            awaitDeadline();
            refusal.set(catchThrowable(this::hangingCall));
        });
        assertThat(refusal.get()).as("what the late call threw").isNotNull();
        quickCall();
        assertThat(hangingCallsReceived()).isEqualTo(received);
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
            caller.timesOut(timers(), LIMIT, this::hangingCall);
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

    private void assertStoppedOnce(Caller caller, TimedRun<?> call) throws Exception {
        long before = hangingCallsReceived();
        int attempts = 0;
        // On a busy machine a short limit can pass before the request is out, which would prove nothing.
        while (hangingCallsReceived() == before) {
            assertThat(attempts).as("attempts that never reached the server").isLessThan(6);
            caller.timesOut(timers(), LIMIT.multipliedBy(1L << attempts++), call);
        }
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
