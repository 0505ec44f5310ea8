package dev.timerwheel.internal.call;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class HelperQueueTest {

    @Test
    void workThatWaitsForAHelperIsForgottenWhenItsCallerLeaves() {
        CompletableFuture<Boolean> server = new CompletableFuture<>();
        try (TimerWheel wheel = TimerWheel.builder().build()) {
            TimerTemplate timers = new TimerTemplate(wheel);
            timers.run(Duration.ofMinutes(1), () -> {
                try (Wait wait = Deadline.waitFor("ledger")) {
                    for (int i = 0; i < 100; i++) {
                        wait.runElsewhere(this, server::join);
                    }
                }
            });
            try {
                WeakReference<Object> message = timeOutSending(timers, new Object());

                await().until(() -> {
                    System.gc();
                    return message.get() == null;
                });
            } finally {
                server.complete(true);
            }
        }
    }

    private WeakReference<Object> timeOutSending(TimerTemplate timers, Object message) {
        assertThatThrownBy(() -> timers.call(Duration.ofMillis(200), () -> {
                    try (Wait wait = Deadline.waitFor("ledger")) {
                        return wait.callElsewhere(this, message::toString, late -> {});
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);
        return new WeakReference<>(message);
    }
}
