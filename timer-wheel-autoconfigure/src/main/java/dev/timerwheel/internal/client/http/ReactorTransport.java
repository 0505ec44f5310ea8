package dev.timerwheel.internal.client.http;

import dev.timerwheel.Wait;
import dev.timerwheel.internal.client.NettyCancel;
import dev.timerwheel.internal.client.PrivateField;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpResponse;
import reactor.netty.Connection;
import reactor.netty.http.client.HttpClient;

/** Spring blocks on Reactor Netty until the headers are in, which only an interrupt ends. */
@SuppressWarnings("FutureReturnValueIgnored") // a stop must not wait
final class ReactorTransport extends Transport {

    private final PrivateField<HttpClient> clientField = new PrivateField<>(
            "org.springframework.http.client.ReactorClientHttpRequest", "httpClient", HttpClient.class);

    @Override
    ClientHttpResponse send(DeadlineRequest request, Wait wait) throws IOException {
        HttpClient client = clientField.get(request.own);
        if (client == null) {
            return super.send(request, wait);
        }
        HttpHeaders headers = request.getHeaders(); // Spring copies them anew for each redirect
        NettyCancel cancel = new NettyCancel();
        wait.onExpiry(cancel::prepare);
        CompletableFuture<Connection> answered = new CompletableFuture<>();
        // A connection forgets its event loop once it is back in the pool.
        CompletableFuture<EventLoop> loop =
                answered.thenApply(connection -> connection.channel().eventLoop());
        HttpClient watched = client.doOnRequest((next, connection) -> {
            cancel.watch(connection);
            if (request.header.isWithheldFrom(String.valueOf(next.resourceUrl()))) {
                headers.remove(request.header.name());
            }
        });
        clientField.set(request.own, watched.doOnResponse((response, connection) -> answered.complete(connection)));
        ClientHttpResponse response;
        try {
            response = request.send(wait.forceInterrupt());
        } catch (IOException | RuntimeException e) {
            // Headers that arrive with the interrupt make a response that nobody gets.
            answered.thenAccept(ReactorTransport::discard);
            throw e;
        }
        // The body subscribes on the event loop, and cannot be closed before that.
        InputStream body = response.getBody();
        wait.onExpiry(() -> loop.join().submit(() -> {
            body.close();
            return null;
        }));
        return new DeadlineResponse(response, wait);
    }

    @Override
    @Nullable
    String shortfall() {
        return clientField.whyMissing();
    }

    /** Frees the buffers, and closes the connection unless the whole answer is in and it has gone back to its pool. */
    private static void discard(Connection connection) {
        connection.inbound().receive().subscribe(null, closed -> {}).dispose();
    }
}
