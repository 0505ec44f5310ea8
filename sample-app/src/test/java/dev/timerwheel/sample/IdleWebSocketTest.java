package dev.timerwheel.sample;

import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Import;

/** The JDK's WebSocket client against the running server, whose idle timers are on virtual time. */
@SpringBootTest(webEnvironment = RANDOM_PORT)
@Import(OnVirtualTime.class)
class IdleWebSocketTest {

    private static final Duration IDLE = ofSeconds(30);
    private static final Duration COARSE_SLACK = Duration.ofMillis(16 + IDLE.toMillis() * 13 / 100);

    @LocalServerPort
    private int port;

    @Autowired
    private VirtualTime time;

    @Autowired
    private TimerWheel wheel;

    private long others;

    @BeforeEach
    void countTheTimersThatLookAfterOrders() {
        time.advance(Duration.ofMinutes(5));
        others = wheel.pending();
    }

    @Test
    void aSilentSessionIsClosedWhileOneThatTalksStaysOpen() throws Exception {
        Client silent = connect();
        Client talking = connect();

        time.advance(IDLE.minusMillis(1));
        assertThat(wheel.pending()).isEqualTo(others + 2);
        assertThat(talking.say("one")).isEqualTo("one");

        time.advance(COARSE_SLACK.plusMillis(1));
        assertThat(silent.next()).isEqualTo("closed 1001 idle");
        assertThat(talking.say("two")).isEqualTo("two");

        time.advance(IDLE.plus(COARSE_SLACK));
        assertThat(talking.next()).isEqualTo("closed 1001 idle");
        assertThat(wheel.pending()).isEqualTo(others);
    }

    @Test
    void aSessionThatTheClientClosesReleasesItsTimer() throws Exception {
        connect().socket.sendClose(WebSocket.NORMAL_CLOSURE, "").get(30, SECONDS);
        await().atMost(ofSeconds(30)).until(() -> wheel.pending() == others);
    }

    private Client connect() throws Exception {
        long before = wheel.pending();
        Client client = new Client();
        client.socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .buildAsync(URI.create("ws://127.0.0.1:" + port + "/echo"), client)
                .get(30, SECONDS);
        await().atMost(ofSeconds(30)).until(() -> wheel.pending() == before + 1);
        return client;
    }

    private static final class Client implements WebSocket.Listener {
        private final BlockingQueue<String> events = new LinkedBlockingQueue<>();
        private WebSocket socket;

        String say(String text) throws Exception {
            socket.sendText(text, true).get(30, SECONDS);
            return next();
        }

        String next() throws InterruptedException {
            return events.poll(30, SECONDS);
        }

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence text, boolean last) {
            events.add(text.toString());
            return WebSocket.Listener.super.onText(from, text, last);
        }

        @Override
        public CompletionStage<?> onClose(WebSocket from, int status, String reason) {
            events.add("closed " + status + " " + reason);
            return WebSocket.Listener.super.onClose(from, status, reason);
        }
    }
}
