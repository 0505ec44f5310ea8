package dev.timerwheel.internal.client.http;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.http.DeadlineHttp;
import dev.timerwheel.internal.client.Caller;
import java.net.URI;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.SimpleClientHttpRequestFactory;

@Tag("slow")
class SimpleRestClientTest extends RestClientContract {

    @Override
    ClientHttpRequestFactoryBuilder<?> factory() {
        return ClientHttpRequestFactoryBuilder.simple();
    }

    @Test
    void closingEndsAlthoughTheBodyGoesOnAfterAReadHasTimedOut() {
        SimpleClientHttpRequestFactory impatient = new SimpleClientHttpRequestFactory();
        impatient.setReadTimeout(400);

        new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), Duration.ofSeconds(1), () -> {
            try {
                DeadlineHttp.wrap(impatient)
                        .createRequest(URI.create(url() + "/drip-after?600"), HttpMethod.GET)
                        .execute()
                        .close();
            } finally {
                awaitDeadline();
            }
        });
    }
}
