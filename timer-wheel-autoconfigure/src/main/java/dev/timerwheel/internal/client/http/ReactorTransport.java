package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.NettyStop;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpResponse;
import reactor.netty.http.client.HttpClient;

/** Spring blocks on Reactor Netty until the headers are in, which only an interrupt ends. */
final class ReactorTransport extends HookedTransport<HttpClient> {

    ReactorTransport() {
        super("ReactorClientHttpRequest", "httpClient", HttpClient.class);
    }

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait, HttpClient client) throws IOException {
        HttpHeaders headers = request.getHeaders(); // Spring copies them anew for each redirect
        NettyStop stop = new NettyStop();
        field.set(request.own, client.doOnRequest((next, connection) -> {
            stop.watch(connection);
            if (request.header.isWithheldFrom(String.valueOf(next.resourceUrl()))) {
                headers.remove(request.header.name());
            }
        }));
        ClientHttpResponse response = request.send(wait.onExpiry(stop::run).forceInterrupt());
        // Closing wakes the reader. The body subscribes on the event loop, and cannot be closed before that.
        InputStream body = response.getBody();
        wait.onExpiry(() -> stop.eventLoop().execute(() -> close(body)));
        return new DeadlineResponse(response, wait);
    }

    private static void close(InputStream body) {
        try {
            body.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
