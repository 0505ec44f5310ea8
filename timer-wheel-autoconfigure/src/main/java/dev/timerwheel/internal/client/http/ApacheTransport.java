package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.CancellingApacheClient;
import java.io.IOException;
import org.apache.hc.client5.http.classic.HttpClient;
import org.springframework.http.client.ClientHttpResponse;

/** Apache's client is stopped by cancelling the request. */
final class ApacheTransport extends HookedTransport<HttpClient> {

    ApacheTransport() {
        super("HttpComponentsClientHttpRequest", "httpClient", HttpClient.class);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait) throws IOException {
        // A streamed upload is never retried, and its code may read a shared channel that an interrupt would close.
        return super.send(request, request.isRepeatable() ? wait.forceInterrupt() : wait);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpClient client) throws IOException {
        field.set(request.own, new CancellingApacheClient(client, wait, request.header));
        return new DeadlineResponse(request.send(wait), wait);
    }
}
