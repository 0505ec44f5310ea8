package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class WaitOnThreadsTest extends OnRealThreads {

    @Test
    void stopEndsAReadFromASilentPeer() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort())) {
            assertThatThrownBy(() -> timers.call(ofMillis(100), () -> {
                        try (Wait wait = Deadline.waitFor("ledger").onExpiry(socket)) {
                            return wait.call(() -> socket.getInputStream().read());
                        }
                    }))
                    .isInstanceOf(WheelTimeoutException.class);

            assertThat(socket.isClosed()).isTrue();
        }
    }

    @Test
    void forcedInterruptReachesACooperativeCallAndIsTakenBack() {
        assertThatThrownBy(() -> timers.withMode(TimeoutMode.COOPERATIVE).call(ofMillis(100), () -> {
                    try (Wait wait = Deadline.waitFor("ledger").forceInterrupt()) {
                        return wait.call(gate::get);
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void callerLeavesWorkOnAHelperAndItsLateResultIsHandedBack() {
        CompletableFuture<String> late = new CompletableFuture<>();
        CountDownLatch begun = new CountDownLatch(1);

        // The limit may pass before the helper begins, and then the work never does.
        eventually().pollInSameThread().until(() -> {
            assertThatThrownBy(() -> timers.call(ofMillis(100), () -> {
                        try (Wait wait = Deadline.waitFor("ledger")) {
                            TimedCall<String, RuntimeException> connect = () -> {
                                begun.countDown();
                                gate.join();
                                return "connection";
                            };
                            return wait.callElsewhere(this, connect, late::complete);
                        }
                    }))
                    .isInstanceOf(WheelTimeoutException.class);
            return begun.getCount() == 0;
        });
        gate.complete(null);

        assertThat(resultOf(late)).isEqualTo("connection");
    }
}
