package dev.timerwheel.bench.application;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Sends GETs to one port on loopback. The JDK's client would use more of the processor than the services do. */
final class PlainClient {

    /** When a caller gives up. */
    private static final int PATIENCE_MILLIS = 2000;

    private final int port;
    private final Deque<Socket> idle = new ConcurrentLinkedDeque<>();

    PlainClient(int port) {
        this.port = port;
    }

    /** Returns whether the answer was a 200, which must have no body. The connection is kept only then. */
    boolean get(String path) {
        Socket kept = idle.poll();
        try {
            Socket socket = kept != null ? kept : new Socket(InetAddress.getLoopbackAddress(), port);
            boolean keep = false;
            try {
                socket.setSoTimeout(PATIENCE_MILLIS);
                socket.getOutputStream()
                        .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n")
                                .getBytes(StandardCharsets.US_ASCII));
                byte[] bytes = new byte[1024];
                String head = new String(
                        bytes, 0, Math.max(0, socket.getInputStream().read(bytes)), StandardCharsets.US_ASCII);
                boolean ok = head.startsWith("HTTP/1.1 200");
                keep = ok && !head.contains("Connection: close");
                return ok;
            } finally {
                if (keep) {
                    idle.push(socket);
                } else {
                    socket.close();
                }
            }
        } catch (IOException failed) {
            return false;
        }
    }

    void close() throws IOException {
        for (Socket socket : idle) {
            socket.close();
        }
    }
}
