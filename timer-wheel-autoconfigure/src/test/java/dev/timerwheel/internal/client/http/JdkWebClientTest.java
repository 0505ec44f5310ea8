package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.Caller;
import java.net.URI;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

@Tag("slow")
class JdkWebClientTest extends WebClientContract {

    @Override
    String connector() {
        return "jdk";
    }

    @Test
    void bodyOfTheFirstOfTwoAttemptsIsClosedAtTheDeadline() {
        WebClient twice = client.mutate()
                .filter((request, next) -> Mono.firstWithValue(
                        next.exchange(request),
                        next.exchange(ClientRequest.from(request)
                                .url(URI.create(url() + "/hang"))
                                .build())))
                .build();

        Caller.all()
                .get(0)
                .timesOut(
                        timers(),
                        LIMIT.multipliedBy(5),
                        () -> twice.get()
                                .uri("/half")
                                .retrieve()
                                .bodyToMono(String.class)
                                .block());

        eventually().until(() -> service.stalled() == 0);
    }
}
