package dev.timerwheel.internal.client;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.eclipse.jetty.io.ByteBufferPool;
import org.eclipse.jetty.io.Retainable;
import org.eclipse.jetty.io.RetainableByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an abort from wiping another request's answer. Jetty's HTTP/1 parser then clears its buffer, even if it has given
 * that back to the pool. So a connection gets views of the pool's buffers, each with a position and a limit of its own.
 */
final class JettyBuffers {

    private static final PrivateField<Object> CHANNEL = field("HttpExchange", "_channel");
    private static final PrivateField<Object> RECEIVER = field("internal.HttpChannelOverHTTP", "receiver");
    private static final PrivateField<Object> POOL = field("internal.HttpReceiverOverHTTP", "byteBufferPool");

    private JettyBuffers() {}

    /** For a request that has just got its connection. */
    static void isolate(Request request) {
        Object channel = request instanceof HttpRequest own
                ? CHANNEL.get(own.getConversation().getExchanges().getLast())
                : null;
        Object receiver = channel == null ? null : RECEIVER.get(channel);
        if (receiver != null && POOL.get(receiver) instanceof ByteBufferPool pool && Forwarder.behind(pool) == null) {
            POOL.set(receiver, new Views(pool).proxy(ByteBufferPool.class));
        }
    }

    private static PrivateField<Object> field(String owner, String name) {
        return new PrivateField<>("org.eclipse.jetty.client.transport." + owner, name, Object.class);
    }

    /** A proxy, since Jetty 12.1 hands out another type of buffer than 12.0. */
    private static final class Views extends Forwarder<ByteBufferPool> {

        Views(ByteBufferPool pool) {
            super(pool);
        }

        @Override
        protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception {
            Object result = forward(method, arguments);
            return result instanceof RetainableByteBuffer pooled
                    ? new View(pooled).proxy(method.getReturnType())
                    : result;
        }
    }

    private static final class View extends Forwarder<RetainableByteBuffer> {

        private final ByteBuffer bytes;

        View(RetainableByteBuffer pooled) {
            super(pooled);
            this.bytes = pooled.getByteBuffer().duplicate();
        }

        @Override
        protected @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Throwable {
            if (method.getName().equals("getByteBuffer")) {
                return bytes;
            }
            // The pool's buffer counts the references. The other default methods work on the view.
            return method.isDefault() && method.getDeclaringClass() != Retainable.class
                    ? InvocationHandler.invokeDefault(self(), method, arguments)
                    : forward(method, arguments);
        }
    }
}
