package dev.timerwheel.internal.client;

import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;

/**
 * Makes it safe to cancel a request of Reactor Netty from another thread. Such a cancel only queues the closing of the
 * connection. If the answer comes first, the pool lends the connection again, and the close hits a stranger's request.
 */
public final class NettyCancel {

    // Guarded by this object's monitor.
    private @Nullable Connection connection;
    private boolean prepared;

    /** Takes the connection on which the request, or a redirect of it, is about to be sent. */
    public synchronized void watch(Connection sending) {
        connection = sending;
        if (prepared) {
            prepare();
        }
    }

    /** Keeps the connection from going back to its pool. Call it before the cancel. */
    public synchronized void prepare() {
        prepared = true;
        if (connection != null) {
            connection.markPersistent(false);
        }
    }
}
