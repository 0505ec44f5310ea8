package dev.timerwheel.internal.client;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import reactor.netty.Connection;

/**
 * Stops a request of Reactor Netty at its connection. A cancel alone is not enough, in two ways. It misses headers that
 * arrive with it, whose response nobody then closes. And from another thread it only queues the closing: if the answer
 * comes first, the pool lends the connection again, and the close hits a stranger's request. So run this stop first.
 */
public final class NettyStop implements Runnable {

    // Guarded by this object's monitor.
    private @Nullable Connection connection;
    private Executor eventLoop = Runnable::run;
    private boolean stopped;

    /** On its event loop, takes the connection on which the request, or a redirect of it, is about to be sent. */
    public synchronized void watch(Connection sending) {
        // A first mark is null for a moment. If the pool reads it then, it throws and loses the connection for good.
        boolean persistent = sending.isPersistent();
        sending.markPersistent(false).markPersistent(persistent);
        connection = sending;
        eventLoop = sending.channel().eventLoop(); // it forgets this once it is back in the pool
        if (stopped) {
            run();
        }
    }

    /** Returns the event loop of the latest connection. */
    public synchronized Executor eventLoop() {
        return eventLoop;
    }

    /** On its event loop, disposing frees the buffers, and spares a connection that has gone back to the pool. */
    @Override
    public synchronized void run() {
        stopped = true;
        if (connection != null) {
            connection.markPersistent(false);
            eventLoop.execute(connection::dispose);
        }
    }
}
