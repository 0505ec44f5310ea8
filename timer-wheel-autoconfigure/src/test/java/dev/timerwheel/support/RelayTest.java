package dev.timerwheel.support;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/** Other tests prove nothing if the relay does not really fall silent. */
class RelayTest {

    private ServerSocket listener;
    private Relay relay;
    private Socket client;
    private Socket server;

    @BeforeEach
    void connect() throws IOException {
        listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        relay = Relay.to("jdbc:any://127.0.0.1:" + listener.getLocalPort() + "/db");
        client = new Socket(listener.getInetAddress(), relay.port());
        server = listener.accept();
    }

    @AfterEach
    void close() throws IOException {
        relay.close();
        client.close();
        server.close();
        listener.close();
    }

    @Test
    void holdsBackATextThatComesInTwoPartsUntilItComesBack() throws IOException {
        relay.fallSilentOn("commit");
        send(client, "COM");
        expect(server, "COM");
        send(client, "MIT");
        expectNothing(server);
        client.close();
        await().until(() -> relay.openConnections() == 0);
        relay.comeBack();
        expect(server, "MIT");
        assertThat(server.getInputStream().read()).isEqualTo(-1);
    }

    @RepeatedTest(50)
    void refusesConnectionsAsSoonAsItIsClosed() {
        relay.close();
        assertThatExceptionOfType(ConnectException.class)
                .isThrownBy(() -> new Socket(listener.getInetAddress(), relay.port()).close());
    }

    @Test
    void canHoldBackOnlyTheAnswer() throws IOException {
        sender().fallSilentAfterItsNext();
        send(client, "commit");
        expect(server, "commit");
        send(server, "done");
        expectNothing(client);
        assertThat(relay.openConnections()).isOne();
        relay.comeBack();
        expect(client, "done");
    }

    @Test
    void anotherConnectionDoesNotSpringASendersTrigger() throws IOException {
        sender().fallSilentOnItsNext();
        try (Socket other = new Socket(listener.getInetAddress(), relay.port());
                Socket othersServer = listener.accept()) {
            send(other, "login");
            expect(othersServer, "login");
            assertThat(relay.isSilent()).isFalse();
        }
        send(client, "commit");
        await().until(relay::isSilent);
        expectNothing(server);
        relay.comeBack();
        expect(server, "commit");
    }

    @Test
    void textThatNobodySentHasNoSender() {
        assertThatIllegalStateException().isThrownBy(() -> relay.senderOf("mark"));
    }

    private Relay.Sender sender() throws IOException {
        send(client, "mark");
        expect(server, "mark");
        return relay.senderOf("mark");
    }

    private static void send(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(US_ASCII));
    }

    private static void expect(Socket socket, String text) throws IOException {
        socket.setSoTimeout(15_000);
        assertThat(socket.getInputStream().readNBytes(text.length()))
                .asString(US_ASCII)
                .isEqualTo(text);
    }

    private static void expectNothing(Socket socket) throws IOException {
        socket.setSoTimeout(50);
        assertThatExceptionOfType(SocketTimeoutException.class).isThrownBy(socket.getInputStream()::read);
    }
}
