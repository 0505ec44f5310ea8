package dev.timerwheel.internal.client.http;

import org.junit.jupiter.api.Tag;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;

@Tag("slow")
class JdkRestClientTest extends RestClientContract {

    @Override
    ClientHttpRequestFactoryBuilder<?> factory() {
        return ClientHttpRequestFactoryBuilder.jdk();
    }
}
