package dev.timerwheel.docs;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static java.time.Duration.ofMillis;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.Caller;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class StoppingWorkExamplesTest {

    private final StoppingWorkExamples examples = new StoppingWorkExamples();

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
