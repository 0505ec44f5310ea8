package dev.timerwheel.internal.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.support.Overloads;
import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * What a route promises on every server, behind Spring Security and Spring Session. The time is virtual: the application
 * says when it has reached the place in question, and the test lets the limit pass there.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@ExtendWith(OutputCaptureExtension.class)
abstract class RouteContract {

    static final String HEADER = "X-Request-Timeout-Ms";
    static final BlockingQueue<String> EVENTS = new LinkedBlockingQueue<>();

    /** What a session's write waits for, if the session has the attribute {@code slow}. */
    static volatile CompletableFuture<Void> store = new CompletableFuture<>();

    final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    ConfigurableApplicationContext context;

    abstract SpringApplicationBuilder application();

    @BeforeAll
    void start() {
        context = application()
                .sources(VirtualTime.class)
                .properties(
                        "test.with=security,session",
                        "spring.autoconfigure.exclude=" + DataSourceAutoConfiguration.class.getName(),
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "server.servlet.context-path=/shop",
                        "spring.webflux.base-path=/shop",
                        "management.endpoints.web.base-path=/manage",
                        "management.endpoint.health.group.up.include=ping",
                        "management.endpoint.health.group.up.additional-path=server:/up",
                        "spring.web.resources.static-locations=classpath:/error-pages/",
                        "timer-wheel.web.accept-header=true",
                        "timer-wheel.web.header=" + HEADER + ", x-envoy-expected-rq-timeout-ms",
                        "timer-wheel.web.routes.free.paths=/free/**",
                        "timer-wheel.web.routes.free.limit=none",
                        "timer-wheel.web.limit=10s",
                        "timer-wheel.web.routes.orders.paths=/orders/**",
                        "timer-wheel.web.routes.orders.limit=2s",
                        "timer-wheel.web.routes.placing.paths=/orders/remaining",
                        "timer-wheel.web.routes.placing.methods=post",
                        "timer-wheel.web.routes.placing.limit=5s",
                        "timer-wheel.web.routes.gentle.paths=/gentle/**",
                        "timer-wheel.web.routes.gentle.limit=2s",
                        "timer-wheel.web.routes.gentle.mode=cooperative",
                        "timer-wheel.web.routes.trial.paths=/trial/**",
                        "timer-wheel.web.routes.trial.limit=2s",
                        "timer-wheel.timeouts.report-only=trial")
                .run();
    }

    @AfterAll
    void stop() {
        context.close();
    }

    @BeforeEach
    void forget() {
        EVENTS.clear();
        store = new CompletableFuture<>();
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /orders/remaining, 2000",
        "POST, /orders/remaining, 5000",
        "GET, /%6Frders/remaining, 2000",
        "GET, /other/remaining, 10000",
        "GET, /trial/remaining, none"
    })
    void requestSeesTheLimitOfItsRoute(String method, String path, String remaining) {
        HttpResponse<String> response = answer(send(request(path).method(method, HttpRequest.BodyPublishers.noBody())));
        assertThat(response.body()).isEqualTo(remaining);
    }

    @ParameterizedTest
    @CsvSource({"/orders/remaining, 700, 700", "/orders/remaining, 9000, 2000", "/trial/remaining, 9000, 9000"})
    void tighterOfHeaderAndRouteHolds(String path, String header, String remaining) {
        assertThat(answer(send(request(path).header(HEADER, header))).body()).isEqualTo(remaining);
    }

    @Test
    @SuppressWarnings("try")
    void overloadedRouteIsRefusedBeforeSecurity() {
        try (Overloads overload =
                new Overloads(context.getBean(TimerWheel.class), context.getBean(VirtualTime.class), "orders")) {
            HttpResponse<String> response = answer(send(request("/orders/private")));
            assertThat(response.statusCode()).isEqualTo(503);
            assertThat(response.headers().firstValue("Retry-After")).hasValue("1");
            assertThat(answer(send(request("/other/remaining"))).statusCode()).isEqualTo(200);
        }
        assertThat(answer(send(request("/orders/remaining"))).statusCode()).isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"0, 503", "soon, 400", "-1, 400"})
    void spentOrMalformedHeaderIsRefused(String header, int status) {
        HttpResponse<String> response = answer(send(request("/orders/remaining").header(HEADER, header)));
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("Content-Type")).hasValue("application/problem+json");
    }

    @ParameterizedTest
    @CsvSource({"700, 900, 700", "900, 700, 700", ", 800, 800"})
    void leastOfAllAcceptedHeadersHolds(String ours, String envoys, String remaining) {
        HttpRequest.Builder request = request("/orders/remaining").header("X-Envoy-Expected-Rq-Timeout-Ms", envoys);
        assertThat(answer(send(ours == null ? request : request.header(HEADER, ours)))
                        .body())
                .isEqualTo(remaining);
    }

    @Test
    void requestThatEndsByItsHeaderIsCountedUnderThatName() {
        long byHeader = stats(HEADER).timeouts();
        long byRoute = stats("orders").timeouts();

        assertTimeout(timeOut(request("/orders/limited").header(HEADER, "500"), Duration.ofMillis(500)));

        await().until(() -> stats(HEADER).timeouts() == byHeader + 1);
        assertThat(stats("orders").timeouts()).isEqualTo(byRoute);
    }

    /** The route times out under /orders. Under /free, and under /manage, where there is none, an inner limit does. */
    @ParameterizedTest
    @CsvSource({
        "POST, /orders/charge, 500",
        "PATCH, /orders/charge, 500",
        "PUT, /orders/charge, 503",
        "GET, /orders/charge, 503",
        "POST, /orders/limited, 503",
        "POST, /free/charge, 500",
        "POST, /free/limited, 503",
        "POST, /manage/charge, 500",
        "POST, /manage/limited, 503"
    })
    void timeoutIsA500IfRepeatingTheRequestCouldDoHarm(String method, String path, int status) {
        HttpResponse<String> response =
                timeOut(request(path).method(method, HttpRequest.BodyPublishers.noBody()), ofSeconds(3));

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body().contains("may have taken effect")).isEqualTo(status == 500);
    }

    @ParameterizedTest
    @CsvSource({"GET, /orders/hang, 503", "GET, /manage/limited, 503", "POST, /orders/charge, 500"})
    void browserGetsTheApplicationsErrorPage(String method, String path, int status) {
        HttpResponse<String> response =
                timeOut(browser(request(path)).method(method, HttpRequest.BodyPublishers.noBody()), ofSeconds(3));

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).contains("The shop is sorry");
    }

    @Test
    void programThatTakesHtmlTooGetsTheProblem() {
        assertTimeout(timeOut(request("/orders/hang").header("Accept", "application/json, text/html")));
    }

    @Test
    void timeoutsDoNotLogALineEach(CapturedOutput log) {
        advance(ofSeconds(10));
        int logged = log.length();
        for (int i = 0; i < 5; i++) {
            timeOut(request("/orders/limited").header(HEADER, "100"), Duration.ofMillis(100));
            letRequestsEnd();
            EVENTS.clear();
        }
        assertThat(log.toString().substring(logged)).containsOnlyOnce("Answering 503");

        advance(ofSeconds(10));
        timeOut(request("/orders/hang"));
        assertThat(log.toString().substring(logged))
                .containsPattern("Answering 503: 'orders' exceeded .* \\(4 more were not logged\\)");
    }

    @Test
    void limitForOtherRequestsLeavesActuatorOut() {
        long before = stats("http").calls();
        for (String path : List.of("/manage", "/manage/health", "/up")) {
            assertThat(answer(send(request(path))).statusCode()).as(path).isEqualTo(200);
        }
        answer(send(request("/manager/remaining")));
        answer(send(request("/actuator/remaining")));
        letRequestsEnd();
        assertThat(stats("http").calls()).isEqualTo(before + 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "60000"})
    void handlerThatHangsIsStoppedAndCountedOnce(String header) {
        long calls = stats("orders").calls();
        long timeouts = stats("orders").timeouts();
        HttpRequest.Builder request = request("/orders/hang");
        HttpResponse<String> response = timeOut(header.isEmpty() ? request : request.header(HEADER, header));

        assertTimeout(response);
        assertThat(response.headers().firstValue("X-Content-Type-Options")).hasValue("nosniff");
        expect("stopped");
        await().until(() -> stats("orders").calls() > calls && stats("orders").overrunning() == 0);
        assertThat(stats("orders").calls()).isEqualTo(calls + 1);
        assertThat(stats("orders").timeouts()).isEqualTo(timeouts + 1);
    }

    @Test
    void timeoutInAuthenticationIsNo401() {
        HttpResponse<String> response = timeOut(as("slow", request("/orders/private")));
        assertTimeout(response);
        assertThat(response.headers().firstValue("WWW-Authenticate")).isEmpty();
    }

    @Test
    void limitOfItsOwnInAuthenticationIsNo401Either() {
        CompletableFuture<HttpResponse<String>> pending = send(as("limited", request("/orders/private")));
        expect("waiting");
        advance(ofSeconds(1));
        assertTimeout(answer(pending));
    }

    @Test
    void timeoutInAFormLoginIsNoFailedLogin() {
        HttpResponse<String> response = timeOut(login("slow"), ofSeconds(10));
        assertTimeout(response);
        assertThat(response.headers().firstValue("Location")).isEmpty();
    }

    @Test
    void securityAnswersAsEverInTime() {
        assertThat(answer(send(as("nobody", request("/orders/private")))).statusCode())
                .isEqualTo(401);
        assertThat(answer(send(as("alice", request("/orders/private")))).body()).isEqualTo("2000");
        assertThat(answer(send(login("nobody"))).headers().firstValue("Location"))
                .hasValueSatisfying(location -> assertThat(location).endsWith("?error"));
    }

    @Test
    void sessionIsWrittenInPeaceWhileTheLimitPasses() {
        CompletableFuture<HttpResponse<String>> pending = send(request("/orders/session"));
        expect("saving");
        advance(ofSeconds(3));
        store.complete(null);
        expect("saved");
        assertThat(answer(pending).body()).isEqualTo("done");
    }

    @Test
    void sessionIsWrittenAfterATimeout() {
        CompletableFuture<HttpResponse<String>> pending = send(request("/orders/session-then-hang"));
        expect("waiting");
        store.complete(null);
        advance(ofSeconds(2));
        assertTimeout(answer(pending));
        await().until(() -> EVENTS.contains("saved"));
        assertThat(EVENTS).doesNotContain("cut short");
    }

    @Test
    void reportOnlyRouteIsOnlyMeasured() {
        long exceeded = stats("trial").exceeded();
        assertThat(answer(send(request("/trial/late"))).body()).isEqualTo("done");
        assertThat(stats("trial").exceeded()).isEqualTo(exceeded + 1);
        assertThat(stats("trial").timeouts()).isZero();
    }

    @Test
    void streamOutlivesItsRouteAndKeepsItsOwnLimit(CapturedOutput log) throws Exception {
        long timeouts = stats("orders").timeouts();
        int logged = log.length();
        HttpResponse<InputStream> response =
                client.send(request("/orders/events").build(), BodyHandlers.ofInputStream());
        try (BufferedReader events = new BufferedReader(new InputStreamReader(response.body(), UTF_8))) {
            assertThat(events.readLine()).isEqualTo("data:first");
            advance(ofSeconds(30));
            assertThat(events.readLine()).isEmpty();
            assertThat(events.readLine()).isEqualTo("data:second");
            assertThat(events.readLine()).isEmpty();

            advance(ofSeconds(30));
            assertThatIOException()
                    .as("the client can tell that it was cut short")
                    .isThrownBy(events::readLine);
        }
        assertThat(stats("orders").timeouts()).isEqualTo(timeouts);
        await().until(() -> log.toString().substring(logged).contains("Cutting the response short"));
        assertThat(answer(send(request("/orders/remaining"))).body()).isEqualTo("2000");
        assertThat(log.toString().substring(logged))
                .containsOnlyOnce("Cutting the response short")
                .doesNotContain("ERROR", "\tat ");
    }

    @Test
    void streamMayTakeLongOverItsFirstEvent() {
        long calls = stats("orders").calls();
        CompletableFuture<HttpResponse<String>> pending = send(request("/orders/quiet-events"));
        expect("subscribed");
        // Spring MVC subscribes a moment before it says that the answer is a stream.
        await().until(() -> stats("orders").calls() > calls);
        advance(ofSeconds(30));
        assertThat(answer(pending).body()).startsWith("data:at last");
    }

    /** The client may have its answer before the request has been counted, or its handler stopped. */
    abstract void letRequestsEnd();

    HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + "/shop" + path))
                .timeout(ofMinutes(1));
    }

    int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    HttpRequest.Builder login(String user) {
        return request("/login")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .POST(HttpRequest.BodyPublishers.ofString("username=" + user + "&password=secret"));
    }

    static HttpRequest.Builder browser(HttpRequest.Builder request) {
        return request.header("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8");
    }

    static HttpRequest.Builder as(String user, HttpRequest.Builder request) {
        return request.header("X-Requested-With", "XMLHttpRequest")
                .header(
                        "Authorization",
                        "Basic " + Base64.getEncoder().encodeToString((user + ":secret").getBytes(UTF_8)));
    }

    CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
        return client.sendAsync(request.build(), BodyHandlers.ofString());
    }

    static HttpResponse<String> answer(CompletableFuture<HttpResponse<String>> pending) {
        return pending.orTimeout(30, TimeUnit.SECONDS).join();
    }

    HttpResponse<String> timeOut(HttpRequest.Builder request) {
        return timeOut(request, ofSeconds(2));
    }

    HttpResponse<String> timeOut(HttpRequest.Builder request, Duration limit) {
        CompletableFuture<HttpResponse<String>> pending = send(request);
        expect("waiting");
        advance(limit);
        return answer(pending);
    }

    void advance(Duration duration) {
        context.getBean(VirtualTime.class).advance(duration);
    }

    CallStats stats(String name) {
        return WheelInternals.of(context.getBean(TimerWheel.class))
                .guard()
                .calls()
                .find(name);
    }

    static void expect(String event) {
        try {
            assertThat(EVENTS.poll(30, TimeUnit.SECONDS)).isEqualTo(event);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void assertTimeout(HttpResponse<String> response) {
        assertThat(response.statusCode()).isEqualTo(503);
        assertThat(response.body()).isEqualTo(new String(Problem.TIMEOUT.json(), UTF_8));
    }

    static String millisOf(Optional<Deadline> deadline) {
        return deadline.map(known -> Long.toString(known.remaining().toMillis()))
                .orElse("none");
    }

    /** The same in Spring MVC and in WebFlux. */
    @RestController
    static class Streams {

        private final TimerTemplate timers;

        Streams(TimerTemplate timers) {
            this.timers = timers;
        }

        @GetMapping(path = "/orders/events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        @WheelTimeout("1m")
        public Flux<String> events() {
            return Flux.concat(Mono.just("first"), in30Seconds("second"), Mono.never());
        }

        @GetMapping(path = "/orders/quiet-events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        public Flux<String> quietEvents() {
            return in30Seconds("at last").flux().doOnSubscribe(subscription -> EVENTS.add("subscribed"));
        }

        private Mono<String> in30Seconds(String event) {
            return Mono.fromFuture(timers.after(ofSeconds(30)).thenApply(elapsed -> event));
        }
    }
}
