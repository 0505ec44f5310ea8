package dev.timerwheel.internal.client.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimedRun;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A {@code WebClient} from Boot's builder that a timed call blocks on. */
abstract class WebClientContract extends HttpContract {

    WebClient client;

    /** Returns the value of Boot's property. */
    abstract String connector();

    void customize(WebClient.Builder builder) {}

    @BeforeAll
    void startApplication() {
        client = start(new SpringApplicationBuilder()
                        .properties(
                                "spring.http.reactiveclient.connector=" + connector(),
                                "spring.http.clients.reactive.connector=" + connector()))
                .getBean(WebClient.Builder.class)
                .baseUrl(url())
                .apply(this::customize)
                .build();
    }

    @Override
    protected String get(String path) {
        return client.get().uri(path).retrieve().bodyToMono(String.class).block();
    }

    @Override
    protected String post(String path, String body) {
        return client.post()
                .uri(path)
                .bodyValue(body)
                .retrieve()
                .bodyToMono(String.class)
                .block();
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        Flux<String> body = client.get()
                .uri("/held")
                .retrieve()
                .toEntityFlux(String.class)
                .block()
                .getBody();
        return () -> {
            service.finishHeld();
            assertThat(body.blockLast(HANG)).isEqualTo("held");
        };
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        Map<String, TimedRun<?>> waits = super.otherWaits();
        WebClient waiting = client.mutate()
                .filter((request, next) -> Mono.delay(HANG).then(next.exchange(request)))
                .build();
        waits.put(
                "a filter",
                () -> waiting.get().uri("/quick").retrieve().toBodilessEntity().block());
        return waits;
    }
}
