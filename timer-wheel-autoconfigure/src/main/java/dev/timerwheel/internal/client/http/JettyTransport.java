package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.JettyListeners;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.CompletableFuture;
import org.eclipse.jetty.client.Request;
import org.eclipse.jetty.client.transport.HttpRequest;
import org.springframework.http.client.ClientHttpResponse;

/** Jetty's client is stopped by aborting the request, which ends its redirects and its body too. */
final class JettyTransport extends HookedTransport<HttpRequest> {

    JettyTransport() {
        super("JettyClientHttpRequest", "request", HttpRequest.class);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // a stop must not wait
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpRequest own) throws IOException {
        // An abort before the request is queued may throw, or leave the caller waiting for a connection.
        CompletableFuture<Request> queued = new CompletableFuture<>();
        own.onRequestQueued(queued::complete);
        wait.onExpiry(() -> queued.thenRun(() -> own.abort(new InterruptedIOException("The deadline has passed"))));
        JettyListeners.watch(own, request.header);
        return new DeadlineResponse(request.send(wait), wait);
    }
}
