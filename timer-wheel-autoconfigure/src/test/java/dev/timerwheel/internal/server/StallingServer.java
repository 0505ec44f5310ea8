package dev.timerwheel.internal.server;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;

/** Reads one request, writes the start of an answer, and falls silent until the client leaves or patience ends. */
final class StallingServer implements AutoCloseable {

    /** Completes with whether it was the client that ended the silence. */
    final CompletableFuture<Boolean> clientLeft = new CompletableFuture<>();

    private final ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());

    StallingServer(String start, int patienceMillis) throws IOException {
        new Thread(() -> serve(start, patienceMillis)).start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getLocalPort();
    }

    private void serve(String start, int patienceMillis) {
        try (server;
                Socket client = server.accept()) {
            BufferedReader request = new BufferedReader(new InputStreamReader(client.getInputStream(), US_ASCII));
            if (request.lines().anyMatch(String::isEmpty)) {
                client.getOutputStream().write(start.getBytes(US_ASCII));
            }
            client.setSoTimeout(patienceMillis);
            clientLeft.complete(request.read() < 0);
        } catch (SocketTimeoutException patienceEnded) {
            clientLeft.complete(false);
        } catch (IOException | UncheckedIOException reset) {
            clientLeft.complete(true);
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
