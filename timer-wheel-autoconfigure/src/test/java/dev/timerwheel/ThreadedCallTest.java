package dev.timerwheel;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class ThreadedCallTest extends OnRealThreads {

    private static final Duration LIMIT = ofMillis(200);

    @Override
    TimerWheel.Builder builder() {
        return super.builder().callbackThreads(1);
    }

    @Test
    void sleepingBodyIsInterruptedNoSoonerThanItsLimitThoughTheCallbackPoolIsFull() {
        timers.schedule(ZERO, gate::join);

        assertThatThrownBy(() -> timers.run(LIMIT, () -> Thread.sleep(60_000)))
                .isInstanceOfSatisfying(
                        WheelTimeoutException.class,
                        timeout -> assertThat(timeout.getElapsed()).isGreaterThanOrEqualTo(LIMIT))
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void noInterruptOutlivesACallThatEndsAroundItsLimit() {
        Random random = new Random(7);
        int timeouts = 0;
        for (int i = 0; i < 600; i++) {
            // Every tenth body waits for its interrupt, so that both outcomes occur on any machine.
            long bodyNanos = i % 10 == 0 ? Long.MAX_VALUE : random.nextLong(3_000_000);
            try {
                timers.run(ofMillis(1), () -> spin(bodyNanos));
            } catch (WheelTimeoutException e) {
                timeouts++;
            }
            LockSupport.parkNanos(random.nextLong(300_000));
            assertThat(Thread.interrupted()).isFalse();
        }
        assertThat(timeouts).isBetween(60, 599);
    }

    @Test
    void hookEndsASocketReadThatAnInterruptWouldNot() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort())) {
            assertThatThrownBy(() -> timers.call(LIMIT, () -> {
                        Deadline.current().orElseThrow().onExpiry(socket);
                        return socket.getInputStream().read();
                    }))
                    .isInstanceOf(WheelTimeoutException.class)
                    .hasCauseInstanceOf(SocketException.class);
        }
    }

    @Test
    void blockedHookHoldsUpNeitherOtherHooksNorTheInterruptButTheCallWaitsForIt() {
        List<String> events = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> call = CompletableFuture.runAsync(
                () -> timers.run(ofSeconds(1), () -> {
                    Deadline deadline = Deadline.current().orElseThrow();
                    deadline.onExpiry(gate::join);
                    deadline.onExpiry(() -> events.add(Thread.currentThread().getName()));
                    spin(Long.MAX_VALUE);
                    events.add("interrupted");
                }),
                task -> new Thread(task).start());

        eventually().until(() -> events.size() == 2);
        assertThat(events).contains("interrupted").anyMatch(name -> name.startsWith("timer-wheel-expiry-"));
        assertThat(fromCallback(timers, ofMillis(20), call::isDone)).isFalse();

        gate.complete(null);
        assertThatThrownBy(() -> resultOf(call)).hasCauseInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void checkEndsACallWhileTheLoopIsBlocked() {
        blockLoop();

        assertThatThrownBy(() -> timers.run(ofMillis(20), () -> {
                    while (true) {
                        Deadline.current().orElseThrow().check();
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    private static void spin(long nanos) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < nanos && !Thread.currentThread().isInterrupted()) {
            Thread.onSpinWait();
        }
    }
}
