package dev.timerwheel.internal.server;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.websocket.Endpoint;
import jakarta.websocket.EndpointConfig;
import jakarta.websocket.server.ServerContainer;
import jakarta.websocket.server.ServerEndpointConfig;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.http.ResponseEntity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.session.MapSession;
import org.springframework.session.MapSessionRepository;
import org.springframework.session.config.annotation.web.http.EnableSpringHttpSession;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.context.request.async.WebAsyncTask;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import reactor.core.publisher.Mono;

/** What a route promises in Spring MVC, where it interrupts. */
abstract class ServletRouteContract extends RouteContract {

    /** More than the buffers of a server and of the sockets hold. */
    private static final int LARGE = 16 << 20;

    private static final AtomicInteger IN_THE_FILTERS = new AtomicInteger();

    /**
     * Spring Session saves once more after the client has its answer. That write must not wait for the next test's store,
     * which would block the connection that the next test reuses.
     */
    @AfterEach
    @Override
    void letRequestsEnd() {
        await().pollDelay(Duration.ZERO).atMost(ofSeconds(30)).until(() -> IN_THE_FILTERS.get() == 0);
    }

    @Test
    void cooperativeRouteDoesNotInterrupt() {
        assertThat(answer(send(request("/gentle/interrupted"))).body()).isEqualTo("false");
        assertThat(answer(send(request("/orders/interrupted"))).body()).isEqualTo("true");
    }

    @Test
    void headerNeitherInterruptsNorHoldsBackTheRoutesInterrupt() {
        CompletableFuture<HttpResponse<String>> pending =
                send(request("/orders/hang").header(HEADER, "500"));
        expect("waiting");
        advance(ofSeconds(1));
        assertThat(answer(send(request("/other/interrupted").header(HEADER, "500")))
                        .body())
                .isEqualTo("false");
        expect("stopped");
        assertTimeout(answer(pending));
    }

    @ParameterizedTest
    @CsvSource({"late, 200", "late-refusal, 401", "late-redirect, 302", "late-callable, 200", "late-future, 200"})
    void lateAnswerStands(String path, int status) {
        assertThat(answer(send(request("/orders/" + path))).statusCode()).isEqualTo(status);
        assertThat(answer(send(request("/orders/" + path).header(HEADER, "60000")))
                        .statusCode())
                .isEqualTo(status);
    }

    @Test
    void annotatedMethodIsInterruptedAtItsOwnLimitAndNotAtTheHeaders() {
        assertTimeout(answer(send(request("/other/annotated").header(HEADER, "500"))));
        assertThat(EVENTS).containsExactly("after 1s: false", "after 2s: true");
    }

    @Test
    void loginThatSucceedsLateStands() {
        HttpResponse<String> response = answer(send(login("late")));
        assertThat(response.statusCode()).isEqualTo(302);
        assertThat(response.headers().firstValue("Location").orElseThrow()).endsWith("/shop/");
    }

    @Test
    void requestThatIsLateAfterAuthenticationNeverReachesItsHandler() {
        assertTimeout(answer(send(as("late", request("/orders/hang")))));
        assertThat(EVENTS).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bytes", "text"})
    void interruptedThreadStillWritesAllOfItsAnswer(String kind) {
        assertThat(answer(send(request("/orders/large-" + kind))).body().length())
                .isEqualTo(LARGE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"stream", "reader", "form"})
    void limitThatPassesDuringAnUploadLeavesTheConnectionOpen(String way) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port())) {
            socket.setSoTimeout(30_000);
            OutputStream out = socket.getOutputStream();
            out.write(("POST /shop/orders/upload/" + way + " HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n"
                            + "Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 8\r\n\r\nq=abc")
                    .getBytes(US_ASCII));
            expect("waiting");
            advance(ofSeconds(2));
            out.write("def".getBytes(US_ASCII));
            assertThat(new String(socket.getInputStream().readAllBytes(), US_ASCII))
                    .startsWith("HTTP/1.1 200")
                    .contains("abcdef");
        }
    }

    @ParameterizedTest
    @CsvSource({"callable, stopped", "queued,", "deferred, stopped", "future,", "mono, stopped"})
    void asyncHandlerIsBounded(String kind, String event) {
        long calls = stats("orders").calls();
        long timeouts = stats("orders").timeouts();
        assertTimeout(timeOut(request("/orders/" + kind)));
        if (event != null) {
            expect(event);
        }
        await().until(() -> stats("orders").overrunning() == 0);
        assertThat(stats("orders").calls()).isEqualTo(calls + 1);
        assertThat(stats("orders").timeouts()).isEqualTo(timeouts + 1);
    }

    @ParameterizedTest
    @CsvSource({"orders, 2000", "trial, none"})
    void callableSeesTheDeadlineAndIsCountedOnce(String route, String remaining) {
        long calls = stats(route).calls();
        assertThat(answer(send(request("/" + route + "/remaining-callable"))).body())
                .isEqualTo(remaining);
        assertThat(stats(route).calls()).isEqualTo(calls + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"flushed", "download"})
    void routeEndsWhenTheResponseBegins(String path) {
        long timeouts = stats("orders").timeouts();
        assertThat(answer(send(request("/orders/" + path))).body()).isEqualTo("none false");
        assertThat(stats("orders").timeouts()).isEqualTo(timeouts);
    }

    @Test
    void timedMethodThatBeginsTheResponseIsLeftWithItsOwnLimit() {
        CompletableFuture<HttpResponse<String>> pending = send(request("/orders/export"));
        expect("after 3s: false 2000");
        expect("after 5s: true 0");
        assertThat(pending).failsWithin(ofSeconds(30)).withThrowableThat().withCauseInstanceOf(IOException.class);
    }

    @Test
    void webSocketOutlivesItsRoute() {
        long calls = stats("orders").calls();
        WebSocket socket = client.newWebSocketBuilder()
                .buildAsync(URI.create("ws://127.0.0.1:" + port() + "/shop/orders/socket"), new WebSocket.Listener() {})
                .join();
        await().until(() -> stats("orders").calls() > calls);
        advance(ofSeconds(30));
        socket.sendText("still open", true).join();
        expect("still open");
        socket.abort();
    }

    @Test
    void exceptionHandlerGetsTheRoutesTimeoutAndRunsInPeace() {
        HttpResponse<String> response = timeOut(request("/orders/advised"));
        assertThat(response.statusCode()).isEqualTo(504);
        assertThat(response.body()).isEqualTo("orders none");
    }

    @Test
    void sessionIsDeletedInPeaceAfterTheLimit() {
        store.complete(null);
        assertThat(answer(send(request("/orders/late-logout"))).body()).isEqualTo("done");
        assertThat(EVENTS).contains("saved").doesNotContain("cut short");
    }

    @ParameterizedTest
    @CsvSource({
        "/orders/future, 500",
        "/orders/queued, 503",
        "/orders/charge-callable, 500",
        "/manage/charge-callable, 500"
    })
    void asyncPostIsA500IfItsWorkGoesOnOrHasHadAnEffect(String path, int status) {
        HttpResponse<String> response = timeOut(request(path).POST(BodyPublishers.noBody()), ofSeconds(3));
        assertThat(response.statusCode()).isEqualTo(status);
    }

    @Test
    void errorPageThatSecurityGuardsDoesNotSendTheBrowserToTheLogin() {
        HttpResponse<String> response = timeOut(browser(request("/orders/hang")).header("Guard-Error-Page", "yes"));
        assertTimeout(response);
        assertThat(response.headers().firstValue("Location")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/orders/report", "/orders/advised-report"})
    void downloadThatIsCutShortNeverLooksWhole(String path, CapturedOutput log) throws Exception {
        int logged = log.length();
        try (InputStream body =
                client.send(request(path).build(), BodyHandlers.ofInputStream()).body()) {
            assertThat(new String(body.readNBytes(4), US_ASCII)).isEqualTo("a,b\n");
            store.complete(null);
            assertThatIOException().as("no error page is appended").isThrownBy(body::read);
        }
        letRequestsEnd();
        assertThat(log.toString().substring(logged)).doesNotContain("ERROR", "\tat ");
    }

    @Test
    void readerTakesTheRequestsEncoding() {
        HttpRequest.Builder request = request("/orders/upload/reader")
                .header("Content-Type", "text/plain;charset=UTF-8")
                .POST(BodyPublishers.ofString("gr\u00fc\u00df", StandardCharsets.UTF_8));
        assertThat(answer(send(request)).body()).isEqualTo("gr\u00fc\u00df");
    }

    static void beginReportThenTimeOut(HttpServletResponse response) throws IOException {
        response.getWriter().write("a,b\n");
        response.flushBuffer();
        store.join();
        throw new WheelTimeoutException("report", ofSeconds(1), ofSeconds(1), new IOException("Broken pipe"));
    }

    static void hang() throws InterruptedException {
        EVENTS.add("waiting");
        try {
            Thread.sleep(60_000);
        } finally {
            EVENTS.add("stopped");
        }
    }

    @EnableAutoConfiguration
    @EnableSpringHttpSession
    @Import({Handlers.class, Advised.class, Annotated.class, Streams.class})
    static class Application {

        @Bean
        FilterRegistrationBean<Filter> counting() {
            FilterRegistrationBean<Filter> outermost = new FilterRegistrationBean<>((request, response, chain) -> {
                IN_THE_FILTERS.incrementAndGet();
                try {
                    chain.doFilter(request, response);
                } finally {
                    IN_THE_FILTERS.decrementAndGet();
                }
            });
            outermost.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return outermost;
        }

        @Bean
        SecurityFilterChain security(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable())
                    .requestCache(cache -> cache.disable())
                    .httpBasic(withDefaults())
                    .formLogin(withDefaults())
                    .authorizeHttpRequests(requests -> requests.requestMatchers("/orders/private")
                            .authenticated()
                            .requestMatchers(request -> request.getDispatcherType() == DispatcherType.ERROR
                                    && request.getHeader("Guard-Error-Page") != null)
                            .authenticated()
                            .anyRequest()
                            .permitAll())
                    .build();
        }

        @Bean
        @SuppressWarnings("deprecation") // hashing would only slow the test down
        org.springframework.security.crypto.password.PasswordEncoder passwords() {
            return org.springframework.security.crypto.password.NoOpPasswordEncoder.getInstance();
        }

        @Bean
        UserDetailsService users(TimerTemplate timers, VirtualTime time) {
            return name -> {
                try {
                    switch (name) {
                        case "slow" -> hang();
                        case "limited" -> timers.run(ofSeconds(1), ServletRouteContract::hang);
                        case "late" -> time.advance(ofSeconds(10));
                        case "nobody" -> throw new UsernameNotFoundException(name);
                        default -> {}
                    }
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                return User.withUsername(name).password("secret").build();
            };
        }

        @Bean
        MapSessionRepository sessions() {
            return new MapSessionRepository(new ConcurrentHashMap<>()) {
                @Override
                public void save(MapSession session) {
                    if (session.getAttribute("slow") != null) {
                        write();
                    }
                    super.save(session);
                }

                @Override
                public void deleteById(String id) {
                    write();
                    super.deleteById(id);
                }

                private void write() {
                    if (!store.isDone()) {
                        EVENTS.add("saving");
                    }
                    try {
                        store.get();
                        boolean disturbed = Deadline.current().isPresent() || Thread.interrupted();
                        EVENTS.add(disturbed ? "cut short" : "saved");
                    } catch (InterruptedException | ExecutionException e) {
                        EVENTS.add("cut short");
                    }
                }
            };
        }
    }

    @RestController
    @RequestMapping("/{route:orders|gentle|trial|other|free|manage|manager|actuator}")
    static class Handlers {

        private final VirtualTime time;
        private final TimerTemplate timers;

        Handlers(VirtualTime time, TimerTemplate timers) {
            this.time = time;
            this.timers = timers;
        }

        @RequestMapping("/limited")
        void limited() {
            timers.run(ofSeconds(3), () -> {
                CompletableFuture<Void> expired = new CompletableFuture<>();
                Deadline.current().orElseThrow().onExpiry(() -> expired.complete(null));
                EVENTS.add("waiting");
                expired.join();
            });
        }

        @RequestMapping("/charge")
        String chargeThenWait() {
            try (Wait wait = Deadline.waitFor("ledger")) {
                wait.mayTakeEffect();
            }
            limited();
            return "done";
        }

        @PostMapping("/charge-callable")
        Callable<String> chargeCallable() {
            return this::chargeThenWait;
        }

        @GetMapping("/report")
        void report(HttpServletResponse response) throws IOException {
            beginReportThenTimeOut(response);
        }

        @RequestMapping({"/remaining", "/private"})
        String remaining() {
            return millisOf(Deadline.current());
        }

        @GetMapping("/remaining-callable")
        Callable<String> remainingCallable() {
            return this::remaining;
        }

        @GetMapping("/hang")
        String hangs() throws InterruptedException {
            hang();
            return "done";
        }

        @GetMapping("/interrupted")
        boolean interrupted() {
            late();
            return Thread.currentThread().isInterrupted();
        }

        @GetMapping("/late")
        String late() {
            time.advance(ofSeconds(3));
            return "done";
        }

        @GetMapping("/late-refusal")
        ResponseEntity<String> lateRefusal() {
            return ResponseEntity.status(401).body(late());
        }

        @GetMapping("/late-redirect")
        void lateRedirect(HttpServletResponse response) throws IOException {
            response.sendRedirect(late());
        }

        @GetMapping("/late-callable")
        Callable<String> lateCallable() {
            return this::late;
        }

        @GetMapping("/late-future")
        CompletableFuture<String> lateFuture() {
            return CompletableFuture.completedFuture(late());
        }

        @GetMapping("/late-logout")
        String lateLogout(HttpSession session) {
            late();
            session.invalidate();
            return "done";
        }

        @GetMapping("/large-bytes")
        byte[] largeBytes() {
            late();
            return new byte[LARGE];
        }

        @GetMapping("/large-text")
        void largeText(HttpServletResponse response) throws IOException {
            late();
            for (int i = 0; i < LARGE; i += 1024) {
                response.getWriter().print("x".repeat(1024));
            }
        }

        @PostMapping("/upload/{way}")
        String upload(HttpServletRequest request) throws IOException {
            EVENTS.add("waiting");
            if (request.getRequestURI().endsWith("form")) {
                return request.getParameter("q");
            }
            return request.getRequestURI().endsWith("reader")
                    ? request.getReader().readLine()
                    : new String(request.getInputStream().readAllBytes(), US_ASCII);
        }

        @GetMapping("/session")
        String session(HttpSession session) {
            session.setAttribute("slow", true);
            return "done";
        }

        @GetMapping("/session-then-hang")
        String sessionThenHang(HttpSession session) throws InterruptedException {
            session(session);
            return hangs();
        }

        @GetMapping("/callable")
        Callable<String> callable() {
            return this::hangs;
        }

        @RequestMapping("/queued")
        WebAsyncTask<String> queued() {
            return new WebAsyncTask<>(null, new TaskExecutorAdapter(neverRun -> EVENTS.add("waiting")), () -> "done");
        }

        @GetMapping("/deferred")
        DeferredResult<String> deferred() {
            DeferredResult<String> result = new DeferredResult<>();
            result.onTimeout(() -> EVENTS.add("stopped"));
            EVENTS.add("waiting");
            return result;
        }

        @RequestMapping("/future")
        CompletableFuture<String> future() {
            EVENTS.add("waiting");
            return new CompletableFuture<>();
        }

        @GetMapping("/mono")
        Mono<String> mono() {
            return Mono.<String>never()
                    .doOnSubscribe(subscription -> EVENTS.add("waiting"))
                    .doOnCancel(() -> EVENTS.add("stopped"));
        }

        @GetMapping("/flushed")
        void flushed(HttpServletResponse response) throws IOException {
            response.flushBuffer();
            download().writeTo(response.getOutputStream());
        }

        @GetMapping("/download")
        StreamingResponseBody download() {
            return out -> {
                boolean interrupted = interrupted();
                out.write((remaining() + " " + interrupted).getBytes(US_ASCII));
            };
        }

        @GetMapping("/socket")
        void socket(HttpServletRequest request, HttpServletResponse response) throws Exception {
            ((ServerContainer) request.getServletContext().getAttribute(ServerContainer.class.getName()))
                    .upgradeHttpToWebSocket(
                            request,
                            response,
                            ServerEndpointConfig.Builder.create(Listening.class, "/socket")
                                    .build(),
                            Map.of());
        }
    }

    @RestController
    static class Annotated {

        private final VirtualTime time;

        Annotated(VirtualTime time) {
            this.time = time;
        }

        @GetMapping("/orders/export")
        @WheelTimeout("5s")
        public void export(HttpServletResponse response) throws IOException {
            response.flushBuffer();
            time.advance(ofSeconds(3));
            EVENTS.add("after 3s: " + Thread.currentThread().isInterrupted() + " " + millisOf(Deadline.current()));
            time.advance(ofSeconds(2));
            EVENTS.add("after 5s: " + Thread.currentThread().isInterrupted() + " " + millisOf(Deadline.current()));
        }

        @GetMapping("/other/annotated")
        @WheelTimeout("2s")
        public void annotated() {
            for (int seconds = 1; seconds <= 2; seconds++) {
                time.advance(ofSeconds(1));
                EVENTS.add("after " + seconds + "s: " + Thread.currentThread().isInterrupted());
            }
        }
    }

    public static class Listening extends Endpoint {

        @Override
        public void onOpen(jakarta.websocket.Session session, EndpointConfig config) {
            session.addMessageHandler(String.class, (jakarta.websocket.MessageHandler.Whole<String>) EVENTS::add);
        }
    }

    @RestController
    static class Advised {

        @GetMapping("/orders/advised")
        void advised() throws InterruptedException {
            hang();
        }

        @GetMapping("/orders/advised-report")
        void report(HttpServletResponse response) throws IOException {
            beginReportThenTimeOut(response);
        }

        @ExceptionHandler
        ResponseEntity<String> gatewayTimeout(WheelTimeoutException timeout, HttpServletResponse response) {
            return response.isCommitted()
                    ? null
                    : ResponseEntity.status(504).body(timeout.getName() + " " + millisOf(Deadline.current()));
        }
    }
}
