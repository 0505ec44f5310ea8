package dev.timerwheel.endurance;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.web.context.WebServerGracefulShutdownLifecycle;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag("slow")
class GracefulShutdownTest {

    @Test
    void requestsInFlightKeepTheirTimeoutsWhileTheServerDrains() throws Exception {
        try (ConfigurableApplicationContext context = SpringApplication.run(
                Application.class,
                "--server.address=127.0.0.1",
                "--server.port=0",
                "--server.shutdown=graceful",
                "--spring.lifecycle.timeout-per-shutdown-phase=60s")) {
            TimerWheel wheel = context.getBean(TimerWheel.class);
            String base = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port");
            HttpClient client = HttpClient.newHttpClient();
            List<CompletableFuture<String>> answers = Stream.of("/blocking", "/async")
                    .map(path -> client.sendAsync(
                                    HttpRequest.newBuilder(URI.create(base + path))
                                            .build(),
                                    HttpResponse.BodyHandlers.ofString())
                            .thenApply(HttpResponse::body))
                    .toList();
            assertThat(context.getBean(Drain.class).arrived.await(60, SECONDS)).isTrue();

            // Closing is what starts the drain.
            CompletableFuture.runAsync(context::close).get(100, SECONDS);

            assertThat(answers.get(0)).succeedsWithin(ofSeconds(10)).isEqualTo("stopped by InterruptedException");
            assertThat(answers.get(1)).succeedsWithin(ofSeconds(10)).isEqualTo("failed with WheelTimeoutException");
            assertThat(WheelInternals.of(wheel).isClosed()).isTrue();
        }
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @Import({Drain.class, Upstream.class, Requests.class})
    static class Application {}

    /** Holds the requests until the phase in which the server drains, so that their limits expire within it. */
    static class Drain implements SmartLifecycle {

        final CountDownLatch arrived = new CountDownLatch(2);
        final CountDownLatch begun = new CountDownLatch(1);

        void await() throws InterruptedException {
            arrived.countDown();
            begun.await();
        }

        @Override
        public void start() {}

        @Override
        public void stop() {
            begun.countDown();
        }

        @Override
        public boolean isRunning() {
            return begun.getCount() > 0;
        }

        @Override
        public int getPhase() {
            return WebServerGracefulShutdownLifecycle.SMART_LIFECYCLE_PHASE;
        }
    }

    static class Upstream {

        @WheelTimeout("300ms")
        public void hang() throws InterruptedException {
            Thread.sleep(120_000);
        }
    }

    @RestController
    static class Requests {

        private final Drain drain;
        private final Upstream upstream;
        private final TimerTemplate timers;

        Requests(Drain drain, Upstream upstream, TimerTemplate timers) {
            this.drain = drain;
            this.upstream = upstream;
            this.timers = timers;
        }

        @GetMapping("/blocking")
        String blocking() throws InterruptedException {
            drain.await();
            try {
                upstream.hang();
                return "returned";
            } catch (WheelTimeoutException e) {
                return "stopped by " + e.getCause().getClass().getSimpleName();
            }
        }

        @GetMapping("/async")
        CompletableFuture<String> async() throws InterruptedException {
            drain.await();
            return timers.timeout(ofMillis(300), new CompletableFuture<String>())
                    .exceptionally(
                            failure -> "failed with " + failure.getClass().getSimpleName());
        }
    }
}
