package dev.timerwheel.sample;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.http.ResponseEntity;
import org.springframework.resilience.annotation.EnableResilientMethods;
import org.springframework.resilience.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The aspect, which is built against Framework 6, beside Framework 7's {@code @Retryable} and on a controller. */
@SpringBootTest(webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT)
@Import({VirtualTime.class, FrameworkSevenTest.Supplies.class, FrameworkSevenTest.Routes.class})
@ActiveProfiles("timed-routes")
class FrameworkSevenTest {

    private final List<String> events = new CopyOnWriteArrayList<>();

    @Autowired
    private Supplies supplies;

    @Autowired
    private VirtualTime time;

    @LocalServerPort
    private int port;

    @EnableAsync
    @EnableResilientMethods
    static class Supplies {

        @Retryable(maxRetries = 2, delay = 5)
        @WheelTimeout(value = "100ms", fallback = "answer")
        public String retried(Supplier<String> body, List<String> events) {
            return body.get();
        }

        String answer(Supplier<String> body, List<String> events) {
            events.add("fallback");
            return "answer";
        }

        @Async
        @Retryable(maxRetries = 2, delay = 5)
        @WheelTimeout(value = "100ms", fallback = "answerLater")
        public CompletableFuture<String> retriedElsewhere(Supplier<String> body, List<String> events) {
            return completedFuture(body.get());
        }

        CompletableFuture<String> answerLater(Supplier<String> body, List<String> events) {
            return completedFuture(answer(body, events));
        }
    }

    @Profile("timed-routes") // keeps it out of other tests' component scans
    @RestController
    static class Routes {

        @Autowired
        private VirtualTime time;

        @GetMapping("/timed")
        @WheelTimeout(value = "100ms", fallback = "accepted")
        ResponseEntity<String> timed(@RequestParam int millis) {
            time.advance(ofMillis(millis));
            return ResponseEntity.ok("done");
        }

        ResponseEntity<String> accepted(int millis) {
            return ResponseEntity.accepted().body("later");
        }
    }

    private String overrun() {
        events.add(
                "attempt with " + Deadline.current().orElseThrow().remaining().toMillis());
        time.advance(ofMillis(100));
        return "late";
    }

    // The back-off is a real sleep: an interrupt that was left over would end the retries after one attempt.
    @Test
    void everyAttemptHasAFreshLimitAndTheFallbackAnswersLast() {
        assertThat(supplies.retried(this::overrun, events)).isEqualTo("answer");
        assertThat(events).containsExactly("attempt with 100", "attempt with 100", "attempt with 100", "fallback");
    }

    @Test
    void attemptThatSucceedsAfterATimeoutNeedsNoFallback() {
        assertThat(supplies.retried(() -> events.isEmpty() ? overrun() : "fresh", events))
                .isEqualTo("fresh");
        assertThat(events).containsExactly("attempt with 100");
    }

    @Test
    void asyncMethodIsRetriedBeforeItsFallbackAnswers() {
        assertThat(supplies.retriedElsewhere(this::overrun, events))
                .succeedsWithin(ofSeconds(30))
                .isEqualTo("answer");
        assertThat(events).containsExactly("attempt with 100", "attempt with 100", "attempt with 100", "fallback");
    }

    @Test
    void controllerAnswersFromItsFallback() {
        assertThat(get("/timed?millis=99")).isEqualTo("done");
        assertThat(get("/timed?millis=100")).isEqualTo("later");
    }

    private String get(String path) {
        return RestClient.create("http://127.0.0.1:" + port)
                .get()
                .uri(path)
                .retrieve()
                .body(String.class);
    }
}
