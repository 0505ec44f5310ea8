package dev.timerwheel.slices;

import dev.timerwheel.WheelTimeout;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.reactive.AutoConfigureWebTestClient;
import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

@WebFluxTest
@AutoConfigureWebTestClient(timeout = "60s")
@Tag("slow")
class WebFluxSliceTest {

    @Test
    void aHandlerThatNeverAnswersGives503(@Autowired WebTestClient client) {
        client.get().uri("/checkout").exchange().expectStatus().isEqualTo(503);
    }

    @RestController
    static class Checkout {
        @GetMapping("/checkout")
        @WheelTimeout("20ms")
        public Mono<String> checkout() {
            return Mono.never();
        }
    }

    @Configuration
    @Import(Checkout.class)
    static class App {}
}
