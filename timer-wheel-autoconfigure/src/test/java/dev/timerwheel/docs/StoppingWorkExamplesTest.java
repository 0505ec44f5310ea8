package dev.timerwheel.docs;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.http.OtherService;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestTemplate;

class StoppingWorkExamplesTest {

    private final StoppingWorkExamples examples = new StoppingWorkExamples();

    @Test
    void callerWithoutRetriesSendsAPostOnce() throws IOException {
        try (OtherService service = new OtherService()) {
            RestTemplate client = new RestTemplate(examples.withoutRetries().build());
            assertThatExceptionOfType(HttpServerErrorException.ServiceUnavailable.class)
                    .isThrownBy(() -> client.postForLocation(service.url() + "/busy", "order"));
            assertThat(service.received("/busy")).isOne();
        }
    }

    @Test
    void ownAdapterEndsTheWaitForASilentServer() throws IOException {
        try (TimerWheel wheel = TimerWheel.builder().build();
                ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(silent.getInetAddress(), silent.getLocalPort())) {
            new Caller(COOPERATIVE, false)
                    .timesOut(new TimerTemplate(wheel), ofMillis(100), () -> examples.ask(socket, new byte[1]));
        }
    }
}
