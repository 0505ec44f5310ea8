package dev.timerwheel.internal.client.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.client.Caller;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;

class ApacheRestClientTest extends RestClientContract {

    @Override
    ClientHttpRequestFactoryBuilder<?> factory() {
        return ClientHttpRequestFactoryBuilder.httpComponents()
                .withConnectionManagerCustomizer(pool -> pool.setMaxConnPerRoute(poolSize()));
    }

    @Override
    protected boolean isOnApache5() {
        return true;
    }

    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize();
    }

    @Override
    protected AutoCloseable exhaustPool() {
        return holdEveryConnection();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void backOffAfterA503EndsAtTheDeadlineWithNoSecondPost(Caller caller) {
        long before = service.received("/busy");
        caller.timesOut(timers(), LIMIT.multipliedBy(2), () -> post("/busy", "order"));
        assertThat(service.received("/busy") - before).isLessThan(2);
    }
}
