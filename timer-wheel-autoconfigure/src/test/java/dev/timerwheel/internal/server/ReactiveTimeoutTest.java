package dev.timerwheel.internal.server;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;

import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.json.JsonCompareMode;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

@SpringBootTest(
        classes = ReactiveTimeoutTest.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"spring.main.web-application-type=reactive", "server.address=127.0.0.1"})
@DirtiesContext
class ReactiveTimeoutTest {

    @LocalServerPort
    private int port;

    @ParameterizedTest
    @ValueSource(strings = {"/never", "/wrapped", "/cause-has-status"})
    void unhandledTimeoutGets503(String path) {
        get(path)
                .expectStatus()
                .isEqualTo(503)
                .expectHeader()
                .contentType(MediaType.APPLICATION_PROBLEM_JSON)
                .expectBody()
                .json("""
                        {"type": "about:blank", "title": "Service Unavailable", "status": 503,
                         "detail": "The request could not be completed in time."}
                        """, JsonCompareMode.STRICT);
    }

    @ParameterizedTest
    @CsvSource({"/advised, 504", "/handled, 502", "/bug, 500", "/status, 504", "/annotated-status, 404"})
    void usersHandlersWinAndOtherFailuresAreLeftAlone(String path, int status) {
        get(path).expectStatus().isEqualTo(status);
    }

    private WebTestClient.ResponseSpec get(String path) {
        return WebTestClient.bindToServer()
                .responseTimeout(ofMinutes(1))
                .build()
                .get()
                .uri("http://127.0.0.1:" + port + path)
                .exchange();
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @Import({Endpoints.class, AdvisedEndpoint.class})
    static class Application {

        @Bean
        @Order(-1)
        WebExceptionHandler usersHandler() {
            return (exchange, failure) -> {
                if (!exchange.getRequest().getPath().value().equals("/handled")) {
                    return Mono.error(failure);
                }
                exchange.getResponse().setStatusCode(HttpStatus.BAD_GATEWAY);
                return exchange.getResponse().setComplete();
            };
        }
    }

    @RestController
    static class Endpoints {

        @GetMapping({"/never", "/handled"})
        @WheelTimeout("10ms")
        public Mono<String> never() {
            return Mono.never();
        }

        @GetMapping("/wrapped")
        public Mono<String> wrapped() {
            return Mono.error(new IllegalStateException(
                    new WheelTimeoutException("Secret.name", ofMillis(1), ofMillis(1), null)));
        }

        @GetMapping("/cause-has-status")
        public Mono<String> causeHasStatus() {
            return Mono.error(ServletDeadlineTest.timeoutCausedBy(new ResponseStatusException(HttpStatus.NOT_FOUND)));
        }

        @GetMapping("/status")
        public Mono<String> status() {
            return wrapped().onErrorMap(e -> new ResponseStatusException(HttpStatus.GATEWAY_TIMEOUT, null, e));
        }

        @GetMapping("/annotated-status")
        public Mono<String> annotatedStatus() {
            return wrapped().onErrorMap(ServletDeadlineTest.NotFound::new);
        }

        @GetMapping("/bug")
        public Mono<String> bug() {
            return Mono.error(new IllegalStateException("no timeout"));
        }
    }

    @RestController
    static class AdvisedEndpoint {

        @GetMapping("/advised")
        @WheelTimeout("10ms")
        public Mono<String> advised() {
            return Mono.never();
        }

        @ExceptionHandler(WheelTimeoutException.class)
        public ResponseEntity<Void> gatewayTimeout() {
            return ResponseEntity.status(504).build();
        }
    }
}
