package dev.timerwheel.internal.server;

import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.support.Overloads;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What a servlet container with few threads promises while they are busy. The time is virtual. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("try")
abstract class QueueContract {

    static final int THREADS = 6;

    ConfigurableApplicationContext context;

    abstract SpringApplicationBuilder application();

    abstract Executor threads();

    abstract int queued();

    @BeforeAll
    void start() {
        context = application()
                .sources(VirtualTime.class, Application.class)
                .run(
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--server.shutdown=immediate",
                        "--management.endpoints.web.exposure.include=health,timerwheel",
                        "--timer-wheel.web.routes.all.paths=/**",
                        "--timer-wheel.web.routes.all.limit=1s");
    }

    @AfterAll
    void stop() {
        context.close();
    }

    @Test
    void limitCountsFromArrival() {
        assertThat(afterQueueingFor(ofMillis(300)).body()).isEqualTo("700");
        assertThat(get("/remaining").join().body()).isEqualTo("1000");
        assertThat(meters().get("timerwheel.server.queue").timer().totalTime(TimeUnit.MILLISECONDS))
                .isGreaterThanOrEqualTo(300);
    }

    @Test
    void requestWhoseLimitPassedInTheQueueIsNotServed() {
        assertThat(afterQueueingFor(ofMillis(1200)).statusCode()).isEqualTo(503);
        assertThat(get("/actuator/timerwheel/all").join().body()).contains("\"queue\":1200");
    }

    @Test
    void actuatorIsNotRefusedWithItsRouteAndShowsTheOverload() {
        try (Overloads overload = overload("all")) {
            assertThat(get("/remaining").join().statusCode()).isEqualTo(503);
            assertThat(get("/actuator/timerwheel").join().body())
                    .containsPattern(
                            "\"refused\":2,\"inFlight\":\\d\\d+,\"overloaded\":true,\"overloadedSince\":\"\\d");
            assertThat(meters().get("timerwheel.calls.active")
                            .tag("name", "all")
                            .gauge()
                            .value())
                    .isGreaterThan(10);
            assertThat(meters().get("timerwheel.calls")
                            .tags("name", "all", "outcome", "rejected")
                            .timer()
                            .count())
                    .isEqualTo(2);
        }
        assertThat(get("/actuator/timerwheel").join().body()).doesNotContain("\"overloaded\":true");
    }

    @Test
    void refusalInsideAHandlerAsksTheClientToComeBack() {
        try (Overloads overload = overload("inner")) {
            HttpResponse<String> response = get("/inner").join();
            assertThat(response.statusCode()).isEqualTo(503);
            assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
        }
    }

    Object server(String getter) {
        Object server = ReflectionTestUtils.invokeMethod(context, "getWebServer");
        return ReflectionTestUtils.invokeMethod(server, getter);
    }

    MeterRegistry meters() {
        return context.getBean(MeterRegistry.class);
    }

    private Overloads overload(String name) {
        return new Overloads(context.getBean(TimerWheel.class), context.getBean(VirtualTime.class), name);
    }

    private HttpResponse<String> afterQueueingFor(Duration wait) {
        CompletableFuture<Void> free = new CompletableFuture<>();
        AtomicInteger blocked = new AtomicInteger();
        // The queue's length alone still falls when a thread is slow to take its blocker.
        IntSupplier tasks = () -> blocked.get() + queued();
        try {
            for (int blocker = 0; blocker <= THREADS; blocker++) {
                threads().execute(() -> {
                    blocked.incrementAndGet();
                    free.join();
                });
            }
            await().during(ofMillis(200)).until(() -> tasks.getAsInt() > THREADS);
            int before = tasks.getAsInt();
            CompletableFuture<HttpResponse<String>> response = get("/remaining");
            await().during(ofMillis(200)).until(() -> tasks.getAsInt() > before);
            context.getBean(VirtualTime.class).advance(wait);
            free.complete(null);
            return response.join();
        } finally {
            free.complete(null);
        }
    }

    /** Each request has a new connection. */
    private CompletableFuture<HttpResponse<String>> get(String path) {
        URI uri = URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .sendAsync(
                        HttpRequest.newBuilder(uri)
                                .timeout(Duration.ofSeconds(30))
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
    }

    @EnableAutoConfiguration
    @RestController
    static class Application {

        private final TimerTemplate timers;

        Application(TimerTemplate timers) {
            this.timers = timers.named("inner");
        }

        @GetMapping("/remaining")
        String remaining() {
            return Long.toString(Deadline.current().orElseThrow().remaining().toMillis());
        }

        @GetMapping("/inner")
        String inner() {
            return timers.call(Duration.ofSeconds(1), () -> "ran");
        }
    }
}
