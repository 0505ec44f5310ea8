package dev.timerwheel.internal.client.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;

/** An HTTP server on loopback with a path for each way to keep a client waiting. It sees when a client hangs up. */
public final class OtherService implements AutoCloseable {

    public static final String HEADER = "X-Request-Timeout-Ms";

    private static final String CHUNKED = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final Queue<Socket> held = new ConcurrentLinkedQueue<>();
    private final Map<String, AtomicLong> received = new ConcurrentHashMap<>();
    private final AtomicLong stalled = new AtomicLong();

    public OtherService() {
        try {
            listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        threads.execute(this::accept);
    }

    public String url() {
        return "http://127.0.0.1:" + listener.getLocalPort();
    }

    /** Counts the requests for a path whose headers have arrived. */
    public long received(String path) {
        return counter(path).get();
    }

    /** Counts the requests that get no whole answer, and whose client has not hung up. */
    public long stalled() {
        return stalled.get();
    }

    /** Ends the bodies of {@code /held}. */
    public void finishHeld() throws IOException {
        for (Socket socket = held.poll(); socket != null; socket = held.poll()) {
            try {
                write(socket, "0\r\n\r\n");
            } catch (SocketException hungUp) {
                // That of a call which timed out. A client that still waits fails by itself.
            }
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private AtomicLong counter(String path) {
        return received.computeIfAbsent(path, any -> new AtomicLong());
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                sockets.add(socket);
                threads.execute(() -> serve(socket));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            while (true) {
                List<String> head = new ArrayList<>();
                for (String line = line(in); !line.isEmpty(); line = line(in)) {
                    head.add(line);
                }
                answer(socket, in, head);
            }
        } catch (IOException | InterruptedException ended) {
            // The client has hung up, or the test is over.
        } finally {
            sockets.remove(socket);
        }
    }

    private void answer(Socket socket, InputStream in, List<String> head) throws IOException, InterruptedException {
        String target = head.get(0).split(" ", -1)[1];
        String path = target.split("\\?", -1)[0];
        counter(path).incrementAndGet();
        if (path.equals("/deaf")) {
            Thread.sleep(Long.MAX_VALUE);
        }
        String body = body(in, head);
        switch (path) {
            case "/quick" -> ok(socket, "ok");
            case "/echo" -> ok(socket, target + " " + body);
            case "/header" ->
                ok(socket, values(head, target.substring("/header?".length())).toString());
            case "/redirect" -> redirect(socket, "/quick");
            case "/redirect-to" ->
                redirect(socket, URLDecoder.decode(target.substring("/redirect-to?".length()), US_ASCII));
            case "/busy" -> write(socket, "HTTP/1.1 503 Busy\r\nRetry-After: 50\r\nContent-Length: 0\r\n\r\n");
            case "/hang" -> stall(socket, in, "");
            case "/half" -> stall(socket, in, CHUNKED + "4\r\nhalf\r\n");
            case "/half-until-close" -> stall(socket, in, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhalf");
            case "/drip" -> drip(socket, 0);
            case "/drip-after" -> drip(socket, Long.parseLong(target.substring("/drip-after?".length())));
            case "/held" -> {
                held.add(socket);
                write(socket, CHUNKED + "4\r\nheld\r\n");
            }
            default -> write(socket, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
        }
    }

    private void stall(Socket socket, InputStream in, String start) throws IOException {
        stalled.incrementAndGet();
        try {
            write(socket, start);
            in.readAllBytes();
            throw new EOFException();
        } finally {
            stalled.decrementAndGet();
        }
    }

    /** No read timeout ever ends this body. */
    private void drip(Socket socket, long silentMillis) throws IOException, InterruptedException {
        stalled.incrementAndGet();
        try {
            write(socket, CHUNKED);
            Thread.sleep(silentMillis);
            while (true) {
                write(socket, "1\r\n.\r\n");
                Thread.sleep(10);
            }
        } finally {
            stalled.decrementAndGet();
        }
    }

    private static String body(InputStream in, List<String> head) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (String length : values(head, "Content-Length")) {
            body.write(in.readNBytes(Integer.parseInt(length)));
        }
        for (int size = values(head, "Transfer-Encoding").size(); size > 0; line(in)) {
            size = Integer.parseInt(line(in), 16);
            body.write(in.readNBytes(size));
        }
        return body.toString(US_ASCII);
    }

    private static List<String> values(List<String> head, String name) {
        return head.stream()
                .filter(line -> line.toLowerCase(Locale.ROOT).startsWith(name.toLowerCase(Locale.ROOT) + ":"))
                .map(line -> line.substring(name.length() + 1).strip())
                .toList();
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    private static void ok(Socket socket, String body) throws IOException {
        write(
                socket,
                "HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\nContent-Length: " + body.length() + "\r\n\r\n" + body);
    }

    private static void redirect(Socket socket, String location) throws IOException {
        write(socket, "HTTP/1.1 302 Found\r\nLocation: " + location + "\r\nContent-Length: 0\r\n\r\n");
    }

    private static void write(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(US_ASCII));
    }
}
