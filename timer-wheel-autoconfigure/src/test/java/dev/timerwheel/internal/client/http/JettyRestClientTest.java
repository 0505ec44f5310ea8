package dev.timerwheel.internal.client.http;

import dev.timerwheel.Deadline;
import dev.timerwheel.http.DeadlineHttp;
import dev.timerwheel.internal.client.Caller;
import org.eclipse.jetty.client.Destination;
import org.eclipse.jetty.client.HttpClient;
import org.eclipse.jetty.client.Request;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.web.client.RestClient;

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

    /** Jetty takes up an abort that came before the request was queued only once it has a connection for it. */
    @ParameterizedTest
    @MethodSource(Caller.ALL)
    @SuppressWarnings("try") // of the close that the subclass inherits
    void callerIsReleasedFromAFullPoolIfTheDeadlinePassesJustBeforeItQueues(Caller caller) throws Exception {
        HttpClient slowToQueue = new HttpClient() {
            @Override
            public Destination resolveDestination(Request request) {
                if (Deadline.current().isPresent()) {
                    awaitDeadline();
                    Deadline.detached(() -> timers().after(LIMIT).join());
                }
                return super.resolveDestination(request);
            }
        };
        slowToQueue.setMaxConnectionsPerDestination(1);
        JettyClientHttpRequestFactory factory = new JettyClientHttpRequestFactory(slowToQueue);
        factory.setReadTimeout(HANG);
        RestClient client = RestClient.builder()
                .baseUrl(url())
                .requestFactory(DeadlineHttp.wrap(factory))
                .build();
        try {
            client.get().uri("/half").exchange((request, response) -> response, false);

            caller.timesOut(
                    timers(), LIMIT, () -> client.get().uri("/quick").retrieve().toBodilessEntity());
        } finally {
            slowToQueue.stop();
        }
    }
}
