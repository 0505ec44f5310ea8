package dev.timerwheel.internal.client;

import org.eclipse.jetty.client.Response;
import org.eclipse.jetty.client.transport.HttpExchange;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.eclipse.jetty.io.RetainableByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an abort from wiping another request's answer. If the abort meets the headers of an HTTP/1 response, Jetty's
 * parser clears their buffer even though it has given that back to the pool. So we hold the buffer until the response has
 * succeeded. Nothing says when the parser is done with one that has failed, which is left to the collector.
 */
public final class JettyHeaderBuffer implements Response.HeadersListener, Response.SuccessListener {

    private static final PrivateField<Object> CHANNEL = field("HttpExchange", "_channel");
    private static final PrivateField<Object> RECEIVER = field("internal.HttpChannelOverHTTP", "receiver");
    private static final PrivateField<Object> BUFFER = field("internal.HttpReceiverOverHTTP", "networkBuffer");

    private final HttpRequest request;
    private volatile @Nullable RetainableByteBuffer held;

    private JettyHeaderBuffer(HttpRequest request) {
        this.request = request;
    }

    /** Call it before the request is sent. */
    public static void hold(HttpRequest request) {
        JettyHeaderBuffer listener = new JettyHeaderBuffer(request);
        request.onResponseHeaders(listener).onResponseSuccess(listener);
    }

    @Override
    public void onHeaders(Response response) {
        HttpExchange exchange = request.getConversation().getExchanges().getLast();
        Object channel = CHANNEL.get(exchange);
        Object receiver = channel == null ? null : RECEIVER.get(channel);
        if (receiver != null && BUFFER.get(receiver) instanceof RetainableByteBuffer buffer) {
            buffer.retain();
            held = buffer;
        }
    }

    @Override
    public void onSuccess(Response response) {
        RetainableByteBuffer buffer = held;
        held = null;
        if (buffer != null) {
            buffer.release();
        }
    }

    private static PrivateField<Object> field(String owner, String name) {
        return new PrivateField<>("org.eclipse.jetty.client.transport." + owner, name, Object.class);
    }
}
