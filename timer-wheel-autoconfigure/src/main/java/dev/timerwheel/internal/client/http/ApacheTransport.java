package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.CancellingApacheClient;
import dev.timerwheel.internal.client.PrivateField;
import java.io.IOException;
import org.apache.hc.client5.http.classic.HttpClient;
import org.jspecify.annotations.Nullable;
import org.springframework.http.client.ClientHttpResponse;

/** Apache's client is stopped by cancelling the request. */
final class ApacheTransport extends Transport {

    private final PrivateField<HttpClient> clientField = new PrivateField<>(
            "org.springframework.http.client.HttpComponentsClientHttpRequest", "httpClient", HttpClient.class);

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait) throws IOException {
        HttpClient client = clientField.get(request.own);
        if (client != null) {
            clientField.set(request.own, new CancellingApacheClient(client, wait, request.header));
        }
        // A streamed upload is never retried, and its code may read a shared channel that an interrupt would close.
        return super.send(request, request.isRepeatable() ? wait.forceInterrupt() : wait);
    }

    @Override
    @Nullable
    String shortfall() {
        return clientField.whyMissing();
    }
}
