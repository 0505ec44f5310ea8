package dev.timerwheel.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * A TCP relay on loopback that can fall silent, as a broken network does. It then still accepts connections, but passes
 * on neither bytes nor a close. What it held back arrives when it comes back. Thread-safe.
 */
public final class Relay implements AutoCloseable {

    private static final byte[] END = {};

    /** A sender that is this far ahead has to wait, as it would for a full window. */
    private static final int HELD_CHUNKS = 64;

    private final InetSocketAddress target;
    private final ServerSocket listener;
    private final CompletableFuture<Void> stoppedAccepting = new CompletableFuture<>();
    private final Set<Link> links = ConcurrentHashMap.newKeySet();
    private final AtomicInteger accepted = new AtomicInteger();
    private final AtomicLong bytesFromClients = new AtomicLong();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        return thread;
    });

    // Guarded by this.
    private boolean silent;
    private Trigger trigger;
    private boolean triggerArrives;

    private Relay(InetSocketAddress target) throws IOException {
        this.target = target;
        this.listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
        // Or the system may grow the window to many megabytes, and a large write would not wait during a silence.
        listener.setReceiveBufferSize(256 * 1024);
        spawn(this::accept);
    }

    public static Relay to(String host, int port) {
        try {
            return new Relay(new InetSocketAddress(host, port));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Relays to the host and port of a URL, which may be a JDBC one. */
    public static Relay to(String url) {
        URI server = URI.create(url.substring(url.indexOf("//")));
        return to(server.getHost(), server.getPort());
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Returns the server's URL with this relay's address in it. */
    public String inPlaceOf(String url) {
        return url.replace(target.getHostString() + ":" + target.getPort(), "127.0.0.1:" + port());
    }

    public synchronized void fallSilent() {
        silent = true;
    }

    /**
     * Falls silent when any client sends this text, in any case, so that the server does not get it. A pool connects and
     * validates when it likes, so take a text that none of that contains, or use {@link #senderOf}.
     */
    public void fallSilentOn(String text) {
        String wanted = text.toLowerCase(Locale.ROOT);
        arm(
                (link, fresh) -> link.recent.indexOf(wanted, link.recent.length() - fresh - wanted.length() + 1) >= 0,
                false);
    }

    /** Returns the one connection whose client has just sent this text. */
    public Sender senderOf(String text) {
        List<Link> senders = links.stream()
                .filter(link -> link.recent.contains(text.toLowerCase(Locale.ROOT)))
                .toList();
        if (senders.size() != 1) {
            throw new IllegalStateException(senders.size() + " connections have just sent " + text);
        }
        return senders.get(0);
    }

    public synchronized boolean isSilent() {
        return silent;
    }

    /** Ends the silence, and forgets what it was waiting for. */
    public synchronized void comeBack() {
        silent = false;
        trigger = null;
        notifyAll();
    }

    /** Closes every connection on both sides, and drops what was held back. */
    public void dropConnections() {
        links.forEach(Link::drop);
    }

    /** As when the server is replaced: its sessions end, their clients never hear of it, and new connections work. */
    public void failOver() {
        links.forEach(Link::orphan);
    }

    /** Counts the connections that their client has not closed, also during a silence. */
    public int openConnections() {
        return (int) links.stream().filter(link -> link.open).count();
    }

    public int acceptedConnections() {
        return accepted.get();
    }

    /** Counts all that clients have sent, passed on or not. */
    public long bytesFromClients() {
        return bytesFromClients.get();
    }

    @Override
    public void close() {
        closeQuietly(listener);
        // The port is open until that thread has woken, and a connection that it took then would never be closed.
        stoppedAccepting.join();
        threads.shutdownNow();
        dropConnections();
    }

    private void accept() throws IOException {
        try {
            while (true) {
                Link link = new Link(listener.accept());
                links.add(link);
                accepted.incrementAndGet();
                link.start();
            }
        } finally {
            stoppedAccepting.complete(null);
        }
    }

    private synchronized void awaitSound() throws InterruptedException {
        while (silent) {
            wait();
        }
    }

    private synchronized void arm(Trigger next, boolean arrives) {
        trigger = next;
        triggerArrives = arrives;
    }

    /** Waits until a client's bytes may go on to the server. */
    private synchronized void admit(Link link, int fresh) throws InterruptedException {
        awaitSound();
        if (trigger != null && trigger.isSprungBy(link, fresh)) {
            trigger = null;
            silent = true;
            if (!triggerArrives) {
                awaitSound();
            }
        }
    }

    private void spawn(Pump pump) {
        threads.execute(() -> {
            try {
                pump.run();
            } catch (IOException | InterruptedException | RejectedExecutionException ended) {
                // One side or the relay has closed, which is how every pump ends.
            }
        });
    }

    private static void closeQuietly(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One client's connection. What it sends next silences the whole relay; what others send until then passes. */
    public interface Sender {

        /** The server does not get it. */
        void fallSilentOnItsNext();

        /** The server gets it, and only the answer is held back. */
        void fallSilentAfterItsNext();
    }

    private interface Trigger {

        /** The link's recent text ends with so many fresh bytes. */
        boolean isSprungBy(Link link, int fresh);
    }

    private interface Pump {
        void run() throws IOException, InterruptedException;
    }

    /** One connection. Reading and writing have threads of their own, so that a close is seen during a silence. */
    private final class Link implements Sender {

        private final Socket client;
        private final Socket server = new Socket();
        private final BlockingQueue<byte[]> toServer = new LinkedBlockingQueue<>(HELD_CHUNKS);
        private final BlockingQueue<byte[]> toClient = new LinkedBlockingQueue<>(HELD_CHUNKS);
        private volatile boolean open = true;
        private volatile boolean orphaned;

        /** The client's latest chunk in lower case, after the end of the one before, since a text may span the two. */
        private volatile String recent = "";

        Link(Socket client) {
            this.client = client;
        }

        @Override
        public void fallSilentOnItsNext() {
            arm((link, fresh) -> link == this, false);
        }

        @Override
        public void fallSilentAfterItsNext() {
            arm((link, fresh) -> link == this, true);
        }

        void start() {
            spawn(() -> read(client, toServer));
            spawn(this::writeToServer);
        }

        private void read(Socket from, BlockingQueue<byte[]> chunks) throws IOException, InterruptedException {
            byte[] buffer = new byte[16_384];
            try {
                for (int length; (length = from.getInputStream().read(buffer)) > 0; ) {
                    bytesFromClients.addAndGet(from == client ? length : 0);
                    chunks.put(Arrays.copyOf(buffer, length));
                }
            } finally {
                if (from == client) {
                    open = false;
                }
                chunks.put(END);
            }
        }

        private void writeToServer() throws IOException, InterruptedException {
            try {
                awaitSound();
                client.setTcpNoDelay(true);
                server.setTcpNoDelay(true);
                server.connect(target);
            } catch (IOException refused) {
                close();
                throw refused;
            }
            spawn(() -> read(server, toClient));
            spawn(this::writeToClient);
            for (byte[] chunk = toServer.take(); chunk.length > 0; chunk = toServer.take()) {
                String before = recent;
                recent = before.substring(Math.max(0, before.length() - 256))
                        + new String(chunk, ISO_8859_1).toLowerCase(Locale.ROOT);
                admit(this, chunk.length);
                server.getOutputStream().write(chunk);
            }
            awaitSound();
            close();
        }

        private void writeToClient() throws IOException, InterruptedException {
            try {
                for (byte[] chunk = toClient.take(); chunk.length > 0; chunk = toClient.take()) {
                    awaitSound();
                    client.getOutputStream().write(chunk);
                }
                awaitSound();
            } finally {
                close();
            }
        }

        void orphan() {
            orphaned = true;
            closeQuietly(server);
        }

        void close() {
            if (!orphaned) {
                drop();
            }
        }

        void drop() {
            links.remove(this);
            closeQuietly(client);
            closeQuietly(server);
        }
    }
}
