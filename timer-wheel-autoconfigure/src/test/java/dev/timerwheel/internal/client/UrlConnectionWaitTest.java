package dev.timerwheel.internal.client;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.http.OtherService;
import java.net.HttpURLConnection;
import java.net.URI;
import org.junit.jupiter.api.Test;

class UrlConnectionWaitTest {

    @Test
    void connectionThatIsMadeJustAfterTheStopIsClosed() throws Exception {
        VirtualTime time = new VirtualTime();
        try (OtherService service = new OtherService();
                TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            var connection = (HttpURLConnection)
                    URI.create(service.url() + "/half").toURL().openConnection();
            TimerTemplate timers = new TimerTemplate(wheel).withMode(TimeoutMode.COOPERATIVE);

            assertThatThrownBy(() -> timers.run(ofSeconds(1), () -> {
                        try (Wait wait = Deadline.waitFor("http")) {
                            UrlConnectionWait stop = new UrlConnectionWait(connection, wait);
                            time.advance(ofSeconds(2));
                            connection.getResponseCode();
                            stop.headersAreIn();
                        }
                    }))
                    .isInstanceOf(WheelTimeoutException.class);

            assertThat(service.received("/half")).isOne();
            await().until(() -> service.stalled() == 0);
        }
    }
}
