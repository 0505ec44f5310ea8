package dev.timerwheel.docs.stopping;

import dev.timerwheel.WheelTimeout;
import org.springframework.stereotype.Service;
import org.springframework.web.client.RestClient;

@Service
class Prices {

    private final RestClient client;

    Prices(RestClient.Builder builder) {
        client = builder.baseUrl("https://prices.example").build();
    }

    @WheelTimeout("500ms")
    public String of(String symbol) {
        return client.get().uri("/{symbol}", symbol).retrieve().body(String.class);
    }
}
