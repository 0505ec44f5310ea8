package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

@Tag("slow")
class ReactorWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "reactor";
    }

    /** In a small pool, a connection that is closed by mistake is somebody else's by then. */
    @Override
    void customize(WebClient.Builder builder) {
        ConnectionProvider pool = ConnectionProvider.builder("test")
                .maxConnections(poolSize())
                .pendingAcquireMaxCount(-1)
                .build();
        builder.clientConnector(
                new ReactorClientHttpConnector(HttpClient.create(pool).followRedirect(true)));
    }

    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize();
    }
}
