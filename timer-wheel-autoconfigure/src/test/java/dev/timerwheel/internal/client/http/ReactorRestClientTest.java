package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import reactor.netty.http.client.HttpClient;
import reactor.netty.resources.ConnectionProvider;

@Tag("slow")
class ReactorRestClientTest extends RestClientContract {

    @Override
    ClientHttpRequestFactoryBuilder<?> factory() {
        return ClientHttpRequestFactoryBuilder.reactor()
                .withHttpClientFactory(() -> HttpClient.create(ConnectionProvider.builder("test")
                        .maxConnections(poolSize())
                        .pendingAcquireMaxCount(-1)
                        .build()));
    }

    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize();
    }

    @Override
    protected AutoCloseable exhaustPool() {
        return holdEveryConnection();
    }
}
