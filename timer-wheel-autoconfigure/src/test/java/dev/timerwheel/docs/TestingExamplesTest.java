package dev.timerwheel.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The example of docs/testing.md that needs no Spring. */
class TestingExamplesTest {

    @Test
    void aDelayEndsOnItsTick() {
        VirtualTime time = new VirtualTime();
        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            CompletableFuture<Void> pause = new TimerTemplate(wheel).after(Duration.ofSeconds(30));

            time.advance(Duration.ofMillis(29_999));
            assertThat(pause).isNotDone();
            time.advance(Duration.ofMillis(1));
            assertThat(pause).isCompleted();
        }
    }
}
