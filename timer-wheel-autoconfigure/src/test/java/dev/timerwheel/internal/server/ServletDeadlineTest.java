package dev.timerwheel.internal.server;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.http.DeadlineHttp;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.converter.json.Jackson2ObjectMapperBuilder;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.client.RestClient;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.HandlerExceptionResolver;
import org.springframework.web.servlet.ModelAndView;

/** Two instances of one application on Tomcat. The first has Boot's problem details; the second accepts the header. */
class ServletDeadlineTest {

    private static final String HEADER = "X-Request-Timeout-Ms";
    private static final AtomicInteger HANDLED = new AtomicInteger();
    private static final BlockingQueue<String> GAVE_UP = new LinkedBlockingQueue<>();
    private static final RestClient CLIENT = RestClient.builder()
            .requestFactory(new SimpleClientHttpRequestFactory())
            .defaultStatusHandler(status -> true, (request, response) -> {})
            .build();

    private static ConfigurableApplicationContext first;
    private static ConfigurableApplicationContext second;

    @BeforeAll
    static void start() {
        first = start("spring.mvc.problemdetails.enabled=true");
        second = start("timer-wheel.web.accept-header=true");
        assertThat(get(first, "/relay?limit=60000&path=/remaining").getBody()).matches("\\d+");
    }

    @AfterAll
    static void stop() {
        first.close();
        second.close();
    }

    @Test
    void secondInstanceGivesUpWhenTheFirstDoes() throws Exception {
        assertTimeoutProblem(get(first, "/relay?limit=500&path=/work"));
        assertThat(GAVE_UP.poll(10, TimeUnit.SECONDS)).isEqualTo("at the deadline, uninterrupted");
    }

    @Test
    void headerIsIgnoredByDefault() {
        assertThat(get(first, "/remaining", "0").getBody()).isEqualTo("none");
        assertThat(get(first, "/remaining", "soon").getBody()).isEqualTo("none");
        assertThat(get(second, "/remaining").getBody()).isEqualTo("none");
    }

    @ParameterizedTest
    @CsvSource({"/remaining, 60000", "/remaining, '90000, 060000'", "/callable, 60000", "/annotated, 999999"})
    void tightestOfHeadersAndLimitsHolds(String path, String header) {
        assertThat(Long.parseLong(get(second, path, header).getBody())).isBetween(40_000L, 60_000L);
    }

    @Test
    void repeatedAndHugeValuesAreUnderstood() {
        assertTimeoutProblem(get(second, "/remaining", "60000", "0"));
        assertThat(Long.parseLong(get(second, "/remaining", "9".repeat(40)).getBody()))
                .isGreaterThan(Duration.ofDays(36_500).toMillis());
    }

    @ParameterizedTest
    @ValueSource(strings = {"soon", "", "-1", "+5", "1.5", "2s", "5,", "\"<b>"})
    void malformedValueGets400(String header) {
        int handled = HANDLED.get();
        ResponseEntity<String> response = get(second, "/remaining", header);
        assertThat(response.getStatusCode()).isEqualTo(HttpStatus.BAD_REQUEST);
        assertThat(problem(response).getDetail())
                .isEqualTo("The header X-Request-Timeout-Ms must be a whole number of milliseconds.");
        assertThat(HANDLED).hasValue(handled);
    }

    @Test
    void spentBudgetGets503WithoutTheHandler() {
        int handled = HANDLED.get();
        assertTimeoutProblem(get(second, "/remaining", "0"));
        assertThat(HANDLED).hasValue(handled);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/late", "/late-committed"})
    void lateAnswerStands(String path) {
        ResponseEntity<String> response = get(second, path, "1000");
        assertThat(response.getStatusCode()).isEqualTo(HttpStatus.OK);
        assertThat(response.getBody()).isEqualTo("done");
    }

    @Test
    void asyncAnswerAfterTheDeadlineIsWritten() {
        assertThat(get(second, "/late-future", "1000").getBody()).isEqualTo("done");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/cancelled", "/cancelled-callable", "/capped-future", "/hung-up"})
    void failureAtTheDeadlineGets503(String path) {
        assertTimeoutProblem(get(second, path, "200"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"/timeout", "/wrapped", "/future", "/broken-pipe", "/cause-has-status", "/cause-is-annotated"})
    void unhandledTimeoutGets503(String path) {
        assertTimeoutProblem(get(first, path));
        assertTimeoutProblem(get(second, path));
    }

    @Test
    void problemReplacesHalfAnAnswerButKeepsOtherHeaders() {
        ResponseEntity<String> response = get(first, "/half");
        assertTimeoutProblem(response);
        assertThat(response.getHeaders().get("Access-Control-Allow-Origin")).containsExactly("*");
        assertThat(response.getHeaders().get("Content-Disposition")).isNull();
    }

    @ParameterizedTest
    @CsvSource({"/advised, 504", "/resolved, 502", "/bug, 500", "/status, 504", "/annotated-status, 404"})
    void usersHandlersWinAndOtherFailuresAreLeftAlone(String path, int status) {
        assertThat(get(second, path, "60000").getStatusCode().value()).isEqualTo(status);
    }

    private static void assertTimeoutProblem(ResponseEntity<String> response) {
        assertThat(response.getStatusCode()).isEqualTo(HttpStatus.SERVICE_UNAVAILABLE);
        assertThat(problem(response))
                .isEqualTo(ProblemDetail.forStatusAndDetail(
                        HttpStatus.SERVICE_UNAVAILABLE, "The request could not be completed in time."));
    }

    private static ProblemDetail problem(ResponseEntity<String> response) {
        assertThat(response.getHeaders().getContentType()).isEqualTo(MediaType.APPLICATION_PROBLEM_JSON);
        try {
            return Jackson2ObjectMapperBuilder.json().build().readValue(response.getBody(), ProblemDetail.class);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private static ResponseEntity<String> get(ConfigurableApplicationContext instance, String path, String... budgets) {
        return CLIENT.get()
                .uri(url(instance) + path)
                .header(HEADER, budgets)
                .retrieve()
                .toEntity(String.class);
    }

    private static String url(ConfigurableApplicationContext instance) {
        return "http://127.0.0.1:" + instance.getEnvironment().getProperty("local.server.port");
    }

    private static ConfigurableApplicationContext start(String property) {
        return new SpringApplicationBuilder(Application.class)
                .properties("server.port=0", "server.address=127.0.0.1", "server.shutdown=immediate", property)
                .run();
    }

    @EnableAutoConfiguration(exclude = DataSourceAutoConfiguration.class)
    @Import({Endpoints.class, Advice.class})
    static class Application {

        @Bean
        HandlerExceptionResolver usersResolver() {
            return (request, response, handler, failure) -> {
                if (!request.getRequestURI().equals("/resolved")) {
                    return null;
                }
                response.setStatus(502);
                return new ModelAndView();
            };
        }
    }

    static class AdvisedTimeout extends WheelTimeoutException {
        private static final long serialVersionUID = 1L;

        AdvisedTimeout() {
            super("Secret.name", ofMillis(1), ofMillis(1), null);
        }
    }

    @ResponseStatus(HttpStatus.NOT_FOUND)
    static class NotFound extends RuntimeException {
        private static final long serialVersionUID = 1L;

        NotFound(Throwable cause) {
            super(cause);
        }
    }

    static WheelTimeoutException timeoutCausedBy(Throwable cause) {
        return new WheelTimeoutException("Secret.name", ofMillis(1), ofMillis(1), cause);
    }

    @RestControllerAdvice
    static class Advice {

        @ExceptionHandler(AdvisedTimeout.class)
        ResponseEntity<Void> gatewayTimeout() {
            return ResponseEntity.status(504).build();
        }
    }

    @RestController
    static class Endpoints {

        private final TimerTemplate timers;
        private final RestClient next;

        Endpoints(TimerTemplate timers) {
            this.timers = timers;
            this.next = RestClient.builder()
                    .requestFactory(DeadlineHttp.wrap(new JdkClientHttpRequestFactory()))
                    // The second instance may say 503 a fraction of a millisecond before this one's deadline.
                    .defaultStatusHandler(status -> status.value() == 503, (request, response) -> awaitDeadline())
                    .build();
        }

        @GetMapping("/relay")
        public String relay(@RequestParam long limit, @RequestParam String path) {
            return timers.call(
                    ofMillis(limit),
                    () -> next.get().uri(url(second) + path).retrieve().body(String.class));
        }

        @GetMapping("/work")
        public void work() throws InterruptedException {
            awaitDeadline();
            Thread.sleep(100); // an interrupt would follow the hooks
            GAVE_UP.add("at the deadline, uninterrupted");
            Deadline.current().orElseThrow().check();
        }

        @GetMapping("/remaining")
        public String remaining() {
            HANDLED.incrementAndGet();
            return Deadline.current()
                    .map(deadline -> Long.toString(deadline.remaining().toMillis()))
                    .orElse("none");
        }

        @GetMapping("/annotated")
        @WheelTimeout("1m")
        public String annotated() {
            return remaining();
        }

        @GetMapping("/callable")
        public Callable<String> callable() {
            return this::remaining;
        }

        @GetMapping("/late")
        public void late(HttpServletResponse response) throws IOException {
            awaitDeadline();
            response.getWriter().write("done");
        }

        @GetMapping("/late-committed")
        public void lateCommitted(HttpServletResponse response) throws IOException {
            awaitDeadline();
            response.flushBuffer();
            response.getWriter().write("done");
        }

        @GetMapping("/late-future")
        public CompletableFuture<String> lateFuture() {
            return timers.after(ofMillis(1100)).thenApply(elapsed -> "done");
        }

        @GetMapping("/capped-future")
        public CompletableFuture<String> cappedFuture() {
            return timers.timeout(ofMinutes(1), new CompletableFuture<>());
        }

        @GetMapping("/cancelled")
        public String cancelled() throws SQLException {
            awaitDeadline();
            throw new SQLException("cancelled");
        }

        @GetMapping("/hung-up")
        public String hungUp() throws IOException {
            awaitDeadline();
            throw new IOException("Broken pipe");
        }

        @GetMapping("/cancelled-callable")
        public Callable<String> cancelledCallable() {
            return this::cancelled;
        }

        @GetMapping({"/timeout", "/resolved"})
        public void timeout() {
            timers.named("Secret.name").run(Duration.ZERO, () -> {});
        }

        @GetMapping("/wrapped")
        public String wrapped() {
            return future().join();
        }

        @GetMapping("/future")
        public CompletableFuture<String> future() {
            return timers.timeout(ofMillis(1), new CompletableFuture<>());
        }

        @GetMapping("/broken-pipe")
        public void brokenPipe() {
            throw timeoutCausedBy(new IOException("Broken pipe"));
        }

        @GetMapping("/cause-has-status")
        public void causeHasStatus() {
            throw timeoutCausedBy(new ResponseStatusException(HttpStatus.NOT_FOUND));
        }

        @GetMapping("/cause-is-annotated")
        public void causeIsAnnotated() {
            throw new IllegalStateException(timeoutCausedBy(new NotFound(null)));
        }

        @GetMapping("/status")
        public void status() {
            throw new ResponseStatusException(HttpStatus.GATEWAY_TIMEOUT, null, timeoutCausedBy(new NotFound(null)));
        }

        @GetMapping("/annotated-status")
        public void annotatedStatus() {
            throw new NotFound(timeoutCausedBy(new IOException("Broken pipe")));
        }

        @GetMapping("/half")
        public void half(HttpServletResponse response) throws IOException {
            response.setHeader("Access-Control-Allow-Origin", "*");
            response.setHeader("Content-Disposition", "attachment");
            response.setContentType("text/csv");
            response.getWriter().write("a,b");
            timeout();
        }

        @GetMapping("/advised")
        public void advised() {
            throw new AdvisedTimeout();
        }

        @GetMapping("/bug")
        public void bug() {
            throw new IllegalStateException("no timeout");
        }

        private static void awaitDeadline() {
            CompletableFuture<Void> expired = new CompletableFuture<>();
            Deadline.current().orElseThrow().onExpiry(() -> expired.complete(null));
            expired.join();
        }
    }
}
