package dev.timerwheel.internal.server;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.awaitility.Awaitility.await;
import static org.springframework.security.config.Customizer.withDefaults;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import io.r2dbc.spi.ConnectionFactory;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.r2dbc.ConnectionFactoryBuilder;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.security.authentication.BadCredentialsException;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.session.MapSession;
import org.springframework.session.ReactiveMapSessionRepository;
import org.springframework.session.config.annotation.web.server.EnableSpringWebSession;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.handler.SimpleUrlHandlerMapping;
import org.springframework.web.reactive.socket.WebSocketHandler;
import org.springframework.web.reactive.socket.server.WebSocketService;
import org.springframework.web.reactive.socket.server.support.HandshakeWebSocketService;
import org.springframework.web.reactive.socket.server.upgrade.ReactorNettyRequestUpgradeStrategy;
import org.springframework.web.server.WebSession;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@Tag("slow")
class RoutesOnNettyTest extends RouteContract {

    private static final AtomicInteger HANGING = new AtomicInteger();

    @Override
    SpringApplicationBuilder application() {
        return new SpringApplicationBuilder(Application.class).web(WebApplicationType.REACTIVE);
    }

    @Test
    void headerAloneCancelsTheHandler() {
        assertTimeout(timeOut(request("/trial/hang").header(HEADER, "500"), Duration.ofMillis(500)));
        expect("stopped");
    }

    @Test
    void timedMethodIsHeldToTheHeader() {
        assertThat(answer(send(request("/other/annotated").header(HEADER, "500")))
                        .body())
                .isEqualTo("500");
    }

    @Test
    void failedAuthenticationAtTheDeadlineIsNo401() {
        HttpResponse<String> response = timeOut(as("hooked", request("/orders/private")));
        assertTimeout(response);
        assertThat(response.headers().firstValue("WWW-Authenticate")).isEmpty();
    }

    @Test
    void sessionsOwnWriteIsNotCancelledWithTheRequest() {
        CompletableFuture<HttpResponse<String>> pending = send(request("/orders/save"));
        expect("saving");
        advance(ofSeconds(2));
        store.complete(null);
        assertTimeout(answer(pending));
        assertThat(EVENTS).contains("saved").doesNotContain("cut short");
    }

    @Test
    void webSocketOutlivesItsRoute() {
        WebSocket socket = client.newWebSocketBuilder()
                .buildAsync(URI.create("ws://127.0.0.1:" + port() + "/shop/orders/socket"), new WebSocket.Listener() {})
                .join();
        // The client may have the handshake's answer before Netty has begun to read frames.
        expect("open");
        advance(ofSeconds(30));
        socket.sendText("still open", true).join();
        expect("still open");
        socket.abort();
    }

    @Test
    void clientThatLeavesEndsTheCall() throws IOException {
        long calls = stats("orders").calls();
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port())) {
            socket.getOutputStream()
                    .write("GET /shop/orders/hang HTTP/1.1\r\nHost: shop\r\n\r\n"
                            .getBytes(java.nio.charset.StandardCharsets.US_ASCII));
            expect("waiting");
        }
        expect("stopped");
        await().until(() -> stats("orders").calls() == calls + 1);
    }

    @Test
    void streamThatIsCutShortDoesNotLookWholeAfterAnExceptionHandler() throws Exception {
        try (InputStream body = client.send(request("/manage/advised-events").build(), BodyHandlers.ofInputStream())
                .body()) {
            assertThat(body.readNBytes(12)).asString().isEqualTo("data:first\n\n");
            advance(ofSeconds(3));
            assertThatIOException().isThrownBy(body::read);
        }
    }

    /** The answer waits only briefly for the cancellation, whose event must not reach the next request. */
    @AfterEach
    @Override
    void letRequestsEnd() {
        await().pollDelay(Duration.ZERO).until(() -> HANGING.get() == 0);
    }

    static <T> Mono<T> hang() {
        return Mono.<T>never()
                .doOnSubscribe(subscription -> {
                    HANGING.incrementAndGet();
                    EVENTS.add("waiting");
                })
                .doOnCancel(() -> {
                    EVENTS.add("stopped");
                    HANGING.decrementAndGet();
                });
    }

    @EnableAutoConfiguration
    @EnableSpringWebSession
    @Import({NettyReactiveWebServerFactory.class, Handlers.class, Advised.class, Streams.class})
    static class Application implements WebFluxConfigurer {

        @Override
        public WebSocketService getWebSocketService() {
            return new HandshakeWebSocketService(new ReactorNettyRequestUpgradeStrategy());
        }

        @Bean
        ConnectionFactory connections() {
            return ConnectionFactoryBuilder.withUrl("r2dbc:h2:mem:///charges").build();
        }

        @Bean
        SecurityWebFilterChain security(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(withDefaults())
                    .formLogin(withDefaults())
                    .authorizeExchange(requests -> requests.pathMatchers("/orders/private")
                            .authenticated()
                            .anyExchange()
                            .permitAll())
                    .build();
        }

        @Bean
        ReactiveAuthenticationManager users(TimerTemplate timers) {
            return attempt -> switch (attempt.getName()) {
                case "slow" -> hang();
                case "limited" -> {
                    CompletableFuture<Authentication> never = timers.timeout(ofSeconds(1), new CompletableFuture<>());
                    EVENTS.add("waiting");
                    yield Mono.fromFuture(never);
                }
                case "hooked" ->
                    Mono.create(sink -> {
                        sink.contextView()
                                .get(Deadline.class)
                                .onExpiry(() -> sink.error(new BadCredentialsException("cancelled")));
                        EVENTS.add("waiting");
                    });
                case "nobody" -> Mono.error(new BadCredentialsException("unknown"));
                default ->
                    Mono.just(UsernamePasswordAuthenticationToken.authenticated(attempt.getName(), "", List.of()));
            };
        }

        @Bean
        ReactiveMapSessionRepository sessions() {
            return new ReactiveMapSessionRepository(new ConcurrentHashMap<>()) {
                @Override
                public Mono<Void> save(MapSession session) {
                    return session.getAttribute("slow") == null ? super.save(session) : write();
                }

                private Mono<Void> write() {
                    return Mono.deferContextual(context -> {
                        if (!store.isDone()) {
                            EVENTS.add("saving");
                        }
                        return Mono.fromFuture(store, true)
                                .doOnSuccess(done -> EVENTS.add(context.hasKey(Deadline.class) ? "cut short" : "saved"))
                                .doOnCancel(() -> EVENTS.add("cut short"));
                    });
                }
            };
        }

        @Bean
        SimpleUrlHandlerMapping sockets() {
            WebSocketHandler listening = session -> session.receive()
                    .doOnSubscribe(subscription -> EVENTS.add("open"))
                    .doOnNext(message -> EVENTS.add(message.getPayloadAsText()))
                    .then();
            return new SimpleUrlHandlerMapping(Map.of("/orders/socket", listening), -1);
        }
    }

    @RestController
    static class Advised {

        @GetMapping(path = "/manage/advised-events", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
        @WheelTimeout("3s")
        public Flux<String> events() {
            return Flux.concat(Mono.just("first"), Mono.never());
        }

        @ExceptionHandler(WheelTimeoutException.class)
        public ResponseEntity<Void> gatewayTimeout() {
            return ResponseEntity.status(504).build();
        }
    }

    @RestController
    @RequestMapping("/{route:orders|trial|other|free|manage|manager|actuator}")
    static class Handlers {

        private final VirtualTime time;

        private final TimerTemplate timers;
        private final DatabaseClient database;

        Handlers(VirtualTime time, TimerTemplate timers, ConnectionFactory connections) {
            this.database = DatabaseClient.create(connections);
            this.timers = timers;
            this.time = time;
        }

        @RequestMapping({"/remaining", "/private"})
        public Mono<String> remaining() {
            return Mono.deferContextual(context -> Mono.just(millisOf(context.getOrEmpty(Deadline.class))));
        }

        @GetMapping("/annotated")
        @WheelTimeout("1m")
        public Mono<String> annotated() {
            return remaining();
        }

        @RequestMapping("/limited")
        @WheelTimeout("3s")
        public Mono<String> limited() {
            return hang();
        }

        @RequestMapping("/charge")
        public Mono<String> chargeThenWait() {
            Mono<String> limited = Mono.fromFuture(() -> {
                CompletableFuture<String> never = timers.timeout(ofSeconds(3), new CompletableFuture<>());
                EVENTS.add("waiting");
                return never;
            });
            return database.sql("create table if not exists charges(cents int); insert into charges values (100)")
                    .then()
                    .then(limited);
        }

        @GetMapping("/hang")
        public Mono<String> hangs() {
            return hang();
        }

        @GetMapping("/late")
        public String late() {
            time.advance(ofSeconds(3));
            return "done";
        }

        @GetMapping("/session")
        public String session(WebSession session) {
            session.getAttributes().put("slow", true);
            return "done";
        }

        @GetMapping("/session-then-hang")
        public Mono<String> sessionThenHang(WebSession session) {
            session(session);
            return hang();
        }

        @GetMapping("/save")
        public Mono<String> save(WebSession session) {
            session(session);
            return session.save().then(Mono.never());
        }
    }
}
