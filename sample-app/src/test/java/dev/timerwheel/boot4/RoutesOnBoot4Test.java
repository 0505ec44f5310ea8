package dev.timerwheel.boot4;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Sinks;

/** Boot 4 has its own Tomcat, Servlet API and async handling. The time is real. */
@SpringBootTest(
        classes = RoutesOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.RANDOM_PORT,
        properties = {
            "timer-wheel.web.limit=1m",
            "timer-wheel.web.routes.slow.paths=/slow/**",
            "timer-wheel.web.routes.slow.limit=300ms"
        })
@DirtiesContext
@ExtendWith(OutputCaptureExtension.class)
class RoutesOnBoot4Test {

    private final HttpClient client = HttpClient.newHttpClient();

    @LocalServerPort
    private int port;

    @Autowired
    private TimerWheel wheel;

    @Autowired
    private ObservationRegistry observations;

    @ParameterizedTest
    @ValueSource(strings = {"/slow/sleep", "/slow/callable", "/slow/future"})
    void requestThatHangsGets503(String path) throws Exception {
        HttpResponse<String> response = client.send(get(path), BodyHandlers.ofString());
        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(response.body()).contains("could not be completed in time");
    }

    @ParameterizedTest
    @CsvSource({"plain, 302", "status, 303", "buffer, 302", "both, 307"})
    void everyFormOfRedirectEndsTheRoute(String form, int status) throws Exception {
        HttpResponse<String> response = client.send(get("/redirect/" + form), BodyHandlers.ofString());

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("Location").orElseThrow()).endsWith("/elsewhere");
        assertThat(Handlers.LIMITED_AFTER_REDIRECT.poll(30, TimeUnit.SECONDS)).isFalse();
    }

    @Test
    void browserGetsTheErrorPage() throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/slow/future"))
                .header("Accept", "text/html")
                .timeout(Duration.ofSeconds(25))
                .build();
        HttpResponse<String> response = client.send(request, BodyHandlers.ofString());
        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(response.body()).contains("Whitelabel Error Page", "status=503");
    }

    @Test
    void observationHandlersHearOfATimeoutOffTheAlarmThreads() throws Exception {
        BlockingQueue<String> threads = new LinkedBlockingQueue<>();
        observations.observationConfig().observationHandler(new ObservationHandler<>() {
            @Override
            public boolean supportsContext(Observation.Context context) {
                return true;
            }

            @Override
            public void onEvent(Observation.Event event, Observation.Context context) {
                if (event.getName().equals("timerwheel.timeout")) {
                    threads.add(Thread.currentThread().getName());
                }
            }
        });

        client.send(get("/slow/future"), BodyHandlers.discarding());

        assertThat(threads.poll(30, TimeUnit.SECONDS)).doesNotStartWith("timer-wheel-expiry");
    }

    @Test
    void actuatorIsLeftOut() throws Exception {
        long calls = calls();
        assertThat(client.send(get("/actuator/health"), BodyHandlers.ofString()).statusCode())
                .isEqualTo(200);
        assertThat(calls()).isEqualTo(calls);
    }

    @Test
    void streamEndsItsRouteBeforeItsFirstEventAndIsCutShortByItsOwnLimit(CapturedOutput log) throws Exception {
        long calls = calls();
        int logged = log.length();
        CompletableFuture<HttpResponse<InputStream>> pending =
                client.sendAsync(get("/events"), BodyHandlers.ofInputStream());
        await().atMost(Duration.ofSeconds(30)).until(() -> calls() > calls);
        Handlers.EVENTS.tryEmitNext("first").orThrow();

        try (InputStream body = pending.join().body()) {
            assertThat(new String(body.readNBytes(11), UTF_8)).isEqualTo("data: first");
            Handlers.EVENTS
                    .tryEmitError(
                            new WheelTimeoutException("events", Duration.ofSeconds(1), Duration.ofSeconds(1), null))
                    .orThrow();
            assertThatIOException().isThrownBy(body::readAllBytes);
        }
        await().until(() -> log.toString().contains("Cutting the response short"));
        assertThat(log.toString().substring(logged)).doesNotContain("ERROR");
    }

    private long calls() {
        return WheelInternals.of(wheel).guard().calls().find("http").calls();
    }

    private HttpRequest get(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Duration.ofSeconds(25))
                .build();
    }

    @RestController
    static class Handlers {

        static final Sinks.Many<String> EVENTS = Sinks.many().unicast().onBackpressureBuffer();

        static final BlockingQueue<Boolean> LIMITED_AFTER_REDIRECT = new LinkedBlockingQueue<>();

        @GetMapping("/redirect/{form}")
        void redirect(@PathVariable("form") String form, HttpServletResponse response) throws IOException {
            switch (form) {
                case "status" -> response.sendRedirect("/elsewhere", 303);
                case "buffer" -> response.sendRedirect("/elsewhere", true);
                case "both" -> response.sendRedirect("/elsewhere", 307, false);
                default -> response.sendRedirect("/elsewhere");
            }
            LIMITED_AFTER_REDIRECT.add(Deadline.current().isPresent());
        }

        @GetMapping("/slow/sleep")
        String sleep() throws InterruptedException {
            Thread.sleep(60_000);
            return "done";
        }

        @GetMapping("/slow/callable")
        Callable<String> callable() {
            return this::sleep;
        }

        @GetMapping("/slow/future")
        CompletableFuture<String> future() {
            return new CompletableFuture<>();
        }

        @GetMapping(path = "/events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        Flux<String> events() {
            return EVENTS.asFlux();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableAutoConfiguration
    @Import(Handlers.class)
    static class Application {}
}
