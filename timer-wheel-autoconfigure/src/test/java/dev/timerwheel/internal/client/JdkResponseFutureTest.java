package dev.timerwheel.internal.client;

import static dev.timerwheel.internal.client.Caller.PATIENCE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.internal.client.http.OtherService;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.HttpResponse.BodySubscribers;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;

class JdkResponseFutureTest {

    @AutoClose
    private final OtherService service = new OtherService();

    @AutoClose
    private final Relay relay = Relay.to(service.url());

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Test
    void cancelSparesAConnectionThatHasGoneBackToThePool() throws Exception {
        CompletableFuture<Boolean> read = new CompletableFuture<>();
        CompletableFuture<String> decoded = new CompletableFuture<>();
        JdkResponseFuture<String> first = JdkResponseFuture.send(
                client,
                get("/quick"),
                headers -> BodySubscribers.mapping(BodySubscribers.ofString(US_ASCII), body -> {
                    read.complete(true);
                    return decoded.join();
                }));
        assertThat(read).succeedsWithin(PATIENCE);
        InputStream strangers =
                client.send(get("/held"), BodyHandlers.ofInputStream()).body();
        assertThat(relay.acceptedConnections()).isOne();

        assertThat(first.cancel(true)).isTrue();
        decoded.complete("ok");
        service.finishHeld();

        assertThat(strangers).hasContent("held");
    }

    @Test
    void cancellingAStreamThatWasReadSparesTheNextBorrower() throws Exception {
        JdkResponseFuture<InputStream> first =
                JdkResponseFuture.send(client, get("/quick"), BodyHandlers.ofInputStream());
        assertThat(first.join().body().readAllBytes()).isNotEmpty();
        InputStream strangers =
                client.send(get("/held"), BodyHandlers.ofInputStream()).body();
        assertThat(relay.acceptedConnections()).isOne();

        first.cancelBody();
        service.finishHeld();

        assertThat(strangers).hasContent("held");
    }

    @Test
    void cancellingAStreamFailsItsReaderRatherThanCuttingItShort() {
        JdkResponseFuture<InputStream> response =
                JdkResponseFuture.send(client, get("/half"), BodyHandlers.ofInputStream());
        InputStream body = response.join().body();
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        Thread reader = Caller.all().get(0).start(() -> thrown.complete(catchThrowable(body::readAllBytes)));
        await().atMost(PATIENCE).until(() -> reader.getState() == Thread.State.WAITING);

        response.cancelBody();

        assertThat(thrown).succeedsWithin(PATIENCE).isInstanceOf(IOException.class);
        await().atMost(PATIENCE).until(() -> service.stalled() == 0);
    }

    @Test
    void cancelBeforeTheHeadersHangsUp() {
        JdkResponseFuture<String> response = JdkResponseFuture.send(client, get("/hang"), BodyHandlers.ofString());
        await().atMost(PATIENCE).until(() -> service.stalled() == 1);

        assertThat(response.cancel(true)).isTrue();

        await().atMost(PATIENCE).until(() -> service.stalled() == 0);
    }

    /** Spring unzips a body in this way. */
    @Test
    void cancelHangsUpAndFreesAHandlerThatReadsBeforeItAnswers() {
        CompletableFuture<Boolean> reading = new CompletableFuture<>();
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        JdkResponseFuture<InputStream> response = JdkResponseFuture.send(
                client,
                get("/half"),
                headers -> BodySubscribers.mapping(BodySubscribers.ofInputStream(), body -> {
                    reading.complete(true);
                    thrown.complete(catchThrowable(body::readAllBytes));
                    return body;
                }));
        assertThat(reading).succeedsWithin(PATIENCE);

        assertThat(response.cancel(true)).isTrue();

        assertThat(thrown).succeedsWithin(PATIENCE).isInstanceOf(IOException.class);
        await().atMost(PATIENCE).until(() -> service.stalled() == 0);
    }

    /** On HTTP/2 the client calls the handler under a lock that its cancel needs too. */
    @Test
    void cancelAsTheHeadersArriveHoldsUpNoOtherStream() throws Exception {
        DisposableServer server = HttpServer.create()
                .host("127.0.0.1")
                .protocol(HttpProtocol.H2C, HttpProtocol.HTTP11)
                .handle((request, response) ->
                        response.sendString(Mono.just("ok").delayElement(Duration.ofMillis(50))))
                .bindNow();
        try {
            HttpClient shared = HttpClient.newHttpClient();
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + server.port()))
                    .build();
            assertThat(shared.send(request, BodyHandlers.ofString()).version()).isEqualTo(HttpClient.Version.HTTP_2);
            CompletableFuture<Future<?>> response = new CompletableFuture<>();
            CompletableFuture<Boolean> cancelled = new CompletableFuture<>();

            response.complete(JdkResponseFuture.send(shared, request, headers -> {
                Thread canceller = Caller.all()
                        .get(0)
                        .start(() -> cancelled.complete(response.join().cancel(true)));
                await().atMost(PATIENCE).until(() -> canceller.getState() != Thread.State.RUNNABLE);
                return BodySubscribers.ofString(US_ASCII);
            }));

            assertThat(cancelled).succeedsWithin(PATIENCE).isEqualTo(true);
            assertThat(shared.sendAsync(request, BodyHandlers.ofString()).thenApply(HttpResponse::body))
                    .succeedsWithin(PATIENCE)
                    .isEqualTo("ok");
        } finally {
            server.disposeNow();
        }
    }

    private HttpRequest get(String path) {
        return HttpRequest.newBuilder(URI.create(relay.inPlaceOf(service.url()) + path))
                .build();
    }
}
