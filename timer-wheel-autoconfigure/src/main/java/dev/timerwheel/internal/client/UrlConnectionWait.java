package dev.timerwheel.internal.client;

import dev.timerwheel.Wait;
import java.net.HttpURLConnection;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Stops an {@code HttpURLConnection}. Disconnecting ends only the wait for the headers: it misses a connection that is
 * being made, and would wait for a read of the body. Those need {@linkplain #shorten shortened timeouts}.
 */
public final class UrlConnectionWait {

    public static final String SHORTFALL =
            "HttpURLConnection cannot be closed during a read of the body, so that read can outlast the deadline";

    private final HttpURLConnection connection;
    private final Wait wait;

    /** Set by the stop or by the arrival of the headers, whichever is first. */
    private final AtomicBoolean decided = new AtomicBoolean();

    public UrlConnectionWait(HttpURLConnection connection, Wait wait) {
        this.connection = connection;
        this.wait = wait;
        wait.onExpiry(() -> {
            if (decided.compareAndSet(false, true)) {
                disconnect();
            }
        });
    }

    /** Returns a timeout that ends no later than the budget. Zero stands for none. */
    public static int shorten(int timeoutMillis, Wait wait) {
        long leftMillis = wait.budget().map(left -> left.toMillis() + 1).orElse(Long.MAX_VALUE);
        return (int) Math.min(timeoutMillis > 0 ? timeoutMillis : Integer.MAX_VALUE, leftMillis);
    }

    /** Throws the timeout if the stop came first, since the connection then has forgotten its headers. */
    public void headersAreIn() {
        if (!decided.compareAndSet(false, true)) {
            disconnect(); // the stop has missed a connection that was still being made
            wait.check();
        }
    }

    /** Disconnects if the deadline has stopped the wait, and returns whether it has. For the thread that reads. */
    public boolean disconnectIfStopped() {
        boolean stopped = wait.wasStopped();
        if (stopped) {
            disconnect();
        }
        return stopped;
    }

    /** The connection's own method fails if two threads are in it. */
    private synchronized void disconnect() {
        connection.disconnect();
    }
}
