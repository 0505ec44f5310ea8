package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.JdkClientProxy;
import dev.timerwheel.internal.client.JdkResponseFuture;
import java.io.IOException;
import java.net.http.HttpClient;
import org.springframework.http.client.ClientHttpResponse;

/** The JDK's client is stopped through its future. An interrupt would lose a response that arrives with it. */
final class JdkTransport extends HookedTransport<HttpClient> {

    private final JdkClientProxy proxies = JdkClientProxy.FACTORY;

    JdkTransport() {
        super("JdkClientHttpRequest", "httpClient", HttpClient.class);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpClient client) throws IOException {
        field.set(request.own, proxies.around(client, response -> wait.onExpiry(() -> stop(response))));
        return new DeadlineResponse(request.send(wait), wait);
    }

    private static void stop(JdkResponseFuture<?> response) {
        response.cancel(true);
        response.cancelBody();
    }
}
