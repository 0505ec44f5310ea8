package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** Framework 7 has changed {@code HttpHeaders}, which only running against it shows. */
@SpringBootTest(
        classes = ReactiveRoutesOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "spring.main.web-application-type=reactive",
            "timer-wheel.web.accept-header=true",
            "timer-wheel.web.limit=1m",
            "timer-wheel.web.routes.slow.paths=/slow/**",
            "timer-wheel.web.routes.slow.limit=300ms"
        })
@DirtiesContext
@Tag("slow")
class ReactiveRoutesOnBoot4Test {

    @LocalServerPort
    private int port;

    @ParameterizedTest
    @CsvSource({"/slow/never, 60000, 503", "/other/never, 300, 503", "/other/now, 60000, 200", "/other/now, soon, 400"})
    void routeAndHeaderHold(String path, String budget, int status) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .header("X-Request-Timeout-Ms", budget)
                .timeout(Duration.ofSeconds(25))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, BodyHandlers.ofString());
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("WWW-Authenticate")).isEmpty();
    }

    @Test
    void browserGetsTheErrorPage() throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/slow/never"))
                .header("Accept", "text/html")
                .timeout(Duration.ofSeconds(25))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, BodyHandlers.ofString());
        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(response.body()).contains("Whitelabel Error Page", "status=503");
    }

    @RestController
    static class Handlers {

        @GetMapping("/*/never")
        Mono<String> never(ServerHttpResponse response) {
            response.getHeaders().set("WWW-Authenticate", "Basic");
            return Mono.never();
        }

        @GetMapping("/*/now")
        Mono<String> now() {
            return Mono.deferContextual(
                    context -> Mono.just(context.get(Deadline.class).remaining().toString()));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import(Handlers.class)
    static class Application {}
}
