package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;

@Tag("slow")
class JettyRestClientTest extends RestClientContract {

    @Override
    ClientHttpRequestFactoryBuilder<?> factory() {
        return ClientHttpRequestFactoryBuilder.jetty()
                .withHttpClientCustomizer(client -> client.setMaxConnectionsPerDestination(poolSize()));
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
