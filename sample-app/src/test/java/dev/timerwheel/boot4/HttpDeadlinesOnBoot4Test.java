package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.http.DeadlineHttp;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.web.reactive.server.WebTestClient;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.config.EnableWebFlux;

/** The web classes are compiled against Spring 6. This runs them on Spring 7. */
@SpringBootTest(
        classes = HttpDeadlinesOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {"timer-wheel.web.accept-header=true", "server.address=127.0.0.1"})
@DirtiesContext
class HttpDeadlinesOnBoot4Test {

    private static final List<ClientHttpRequestFactory> FACTORIES =
            List.of(new JdkClientHttpRequestFactory(), new SimpleClientHttpRequestFactory());

    @LocalServerPort
    private int port;

    @Autowired
    private TimerTemplate timers;

    @Test
    void budgetTravelsFromClientToHandler() {
        for (ClientHttpRequestFactory factory : FACTORIES) {
            String remaining = timers.call(Duration.ofMinutes(1), () -> get(factory, port, "/remaining"));
            assertThat(Long.parseLong(remaining)).isBetween(30_000L, 60_000L);
        }
    }

    @Test
    void callToASilentServerEndsAtTheDeadline() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            for (ClientHttpRequestFactory factory : FACTORIES) {
                assertThatExceptionOfType(WheelTimeoutException.class)
                        .isThrownBy(() -> timers.withMode(TimeoutMode.COOPERATIVE)
                                .call(Duration.ofMillis(300), () -> get(factory, silent.getLocalPort(), "/")));
            }
        }
    }

    @Test
    void mvcAnswersWithProblemDetails() {
        assertProblem("/timeout", "60000", 503);
        assertProblem("/remaining", "0", 503);
        assertProblem("/remaining", "soon", 400);
    }

    @Test
    void webFluxAnswersWithAProblemDetail() {
        new ReactiveWebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
                .withUserConfiguration(ReactiveApplication.class)
                .run(context -> WebTestClient.bindToApplicationContext(context)
                        .configureClient()
                        .responseTimeout(Duration.ofMinutes(1))
                        .build()
                        .get()
                        .uri("/timeout")
                        .exchange()
                        .expectStatus()
                        .isEqualTo(503)
                        .expectHeader()
                        .contentType(MediaType.APPLICATION_PROBLEM_JSON));
    }

    private void assertProblem(String path, String budget, int status) {
        ResponseEntity<ProblemDetail> response = RestClient.create("http://127.0.0.1:" + port)
                .get()
                .uri(path)
                .header("X-Request-Timeout-Ms", budget)
                .retrieve()
                .onStatus(any -> true, (request, answer) -> {})
                .toEntity(ProblemDetail.class);
        assertThat(response.getStatusCode().value()).isEqualTo(status);
        assertThat(response.getBody().getStatus()).isEqualTo(status);
    }

    private String get(ClientHttpRequestFactory factory, int serverPort, String path) {
        return RestClient.builder()
                .requestFactory(DeadlineHttp.wrap(factory))
                .build()
                .get()
                .uri("http://127.0.0.1:" + serverPort + path)
                .retrieve()
                .body(String.class);
    }

    @EnableAutoConfiguration
    @Import(Endpoints.class)
    static class Application {}

    @EnableWebFlux
    @Import(Endpoints.class)
    static class ReactiveApplication {}

    @RestController
    static class Endpoints {

        @GetMapping("/remaining")
        Callable<String> remaining() {
            return () ->
                    Long.toString(Deadline.current().orElseThrow().remaining().toMillis());
        }

        @GetMapping("/timeout")
        String timeout() {
            throw new WheelTimeoutException("quote", Duration.ZERO, Duration.ZERO, null);
        }
    }
}
