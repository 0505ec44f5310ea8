package dev.timerwheel.internal.server;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static dev.timerwheel.TimeoutMode.INTERRUPT;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.header;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.headerDoesNotExist;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withSuccess;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.io.IOException;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.mock.http.client.MockClientHttpRequest;
import org.springframework.mock.http.client.MockClientHttpResponse;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Holds what is said of wiring by hand in docs/stopping-work.md. */
class OutgoingDeadlineTest {

    private static final String HEADER = "X-Request-Timeout-Ms";
    private static final Duration LIMIT = ofMillis(300);
    private static final String SILENCE = "";
    private static final String HALF_A_BODY = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n";
    private static final String WHOLE = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok";

    private static final DeadlineRequestInterceptor INTERCEPTOR = new DeadlineRequestInterceptor(HEADER);
    private static final TimerWheel WHEEL = TimerWheel.builder().build();
    private static final TimerTemplate TIMERS = new TimerTemplate(WHEEL);

    @SuppressWarnings("ImmutableEnumChecker") // the suppliers have no state
    enum Client {
        JDK(JdkClientHttpRequestFactory::new, () -> DeadlineRequestFactories.jdk(HttpClient.newHttpClient())),
        APACHE(HttpComponentsClientHttpRequestFactory::new, DeadlineRequestFactories::apache),
        SIMPLE(SimpleClientHttpRequestFactory::new, DeadlineRequestFactories::simple);

        final Supplier<ClientHttpRequestFactory> springs;
        final Supplier<ClientHttpRequestFactory> ours;

        Client(Supplier<ClientHttpRequestFactory> springs, Supplier<ClientHttpRequestFactory> ours) {
            this.springs = springs;
            this.ours = ours;
        }
    }

    /** It also loads each client, so that the limits below are spent on the wire. */
    @BeforeAll
    static void answerInTimeIsReturned() throws IOException {
        for (Client client : Client.values()) {
            try (StallingServer server = new StallingServer(WHOLE, 10_000)) {
                assertThat(TIMERS.call(ofMinutes(1), () -> get(client(client.ours), server)))
                        .isEqualTo("ok");
            }
        }
    }

    @AfterAll
    static void closeWheel() {
        WHEEL.close();
    }

    @ParameterizedTest
    @EnumSource
    void ourFactoriesEndTheCallWithOrWithoutAnInterrupt(Client client) throws Exception {
        for (TimeoutMode mode : new TimeoutMode[] {INTERRUPT, COOPERATIVE}) {
            assertThat(endsTheCall(client.ours, mode, SILENCE, 10_000)).isTrue();
            assertThat(endsTheCall(client.ours, mode, HALF_A_BODY, 10_000)).isTrue();
        }
    }

    @ParameterizedTest
    @EnumSource
    void bodyThatTheDeadlineCutIsNeverTakenForWhole(Client client) throws Exception {
        for (String answer : List.of(
                HALF_A_BODY,
                "HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\nhalf",
                "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nhalf")) {
            VirtualTime time = new VirtualTime();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();
                    StallingServer server = new StallingServer(answer, 10_000)) {
                assertThatExceptionOfType(WheelTimeoutException.class)
                        .isThrownBy(() -> new TimerTemplate(wheel)
                                .withMode(COOPERATIVE)
                                .run(
                                        ofMinutes(1),
                                        () -> client(client.ours)
                                                .get()
                                                .uri(server.url())
                                                .exchange((request, response) -> {
                                                    InputStream body = response.getBody();
                                                    assertThat(body.readNBytes(4))
                                                            .hasSize(4);
                                                    time.advance(ofMinutes(1));
                                                    assertThat(server.clientLeft.join())
                                                            .isTrue();
                                                    return body.readAllBytes();
                                                })))
                        .havingCause()
                        .isInstanceOf(ResourceAccessException.class);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void ourFactoriesEndABodyThatIsBeingBuffered(Client client) throws Exception {
        Supplier<ClientHttpRequestFactory> buffering = () -> new BufferingClientHttpRequestFactory(client.ours.get());
        assertThat(endsTheCall(buffering, COOPERATIVE, HALF_A_BODY, 10_000)).isTrue();
    }

    @Test
    void springsJdkFactoryNeedsTheInterruptOnlyBeforeTheBody() throws Exception {
        assertThat(endsTheCall(Client.JDK.springs, INTERRUPT, SILENCE, 10_000)).isTrue();
        assertThat(endsTheCall(Client.JDK.springs, INTERRUPT, HALF_A_BODY, 10_000))
                .isTrue();
        assertThat(endsTheCall(Client.JDK.springs, COOPERATIVE, HALF_A_BODY, 10_000))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"JDK, COOPERATIVE", "APACHE, INTERRUPT", "SIMPLE, INTERRUPT"})
    void otherwiseSpringsFactoriesWaitForTheServerAndThenTimeOut(Client client, TimeoutMode mode) throws Exception {
        assertThat(endsTheCall(client.springs, mode, SILENCE, 600)).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    @EnabledForJreRange(min = JRE.JAVA_21)
    void onAVirtualThreadTheInterruptEndsEveryClient(Client client) throws Exception {
        FutureTask<Boolean> ended = new FutureTask<>(() -> endsTheCall(client.springs, INTERRUPT, SILENCE, 10_000)
                && endsTheCall(client.springs, INTERRUPT, HALF_A_BODY, 10_000)
                && endsTheCall(client.ours, INTERRUPT, HALF_A_BODY, 10_000));
        new VirtualThreadTaskExecutor().execute(ended);
        assertThat(ended.get()).isTrue();
    }

    @Test
    void sendsTheWholeMillisecondsLeftAndNothingOnceThereAreNone() {
        RestTemplate rest = new RestTemplate();
        rest.getInterceptors().add(INTERCEPTOR);
        MockRestServiceServer server = MockRestServiceServer.bindTo(rest).build();
        server.expect(headerDoesNotExist(HEADER)).andRespond(withSuccess());
        server.expect(header(HEADER, "699")).andRespond(withSuccess());
        server.expect(header(HEADER, "50")).andRespond(withSuccess());
        server.expect(header(HEADER, "699")).andRespond(withSuccess());
        RestClient client = RestClient.create(rest);
        VirtualTime time = new VirtualTime();

        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            rest.delete("/");
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> new TimerTemplate(wheel).run(ofSeconds(1), () -> {
                        time.advance(ofMillis(300).plus(ofNanos(1)));
                        rest.delete("/");
                        client.get().uri("/").header(HEADER, "50").retrieve().toBodilessEntity();
                        client.get().uri("/").header(HEADER, "5000").retrieve().toBodilessEntity();
                        time.advance(ofMillis(700));
                        rest.delete("/unexpected");
                    }))
                    .withNoCause();
        }
        server.verify();
    }

    @Test
    void closingTheResponseWithdrawsItsHooks() {
        AtomicBoolean aborted = new AtomicBoolean();
        VirtualTime time = new VirtualTime();
        try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> new TimerTemplate(wheel).run(ofSeconds(1), () -> {
                        INTERCEPTOR
                                .intercept(new MockClientHttpRequest(), new byte[0], (request, body) -> {
                                    Exchange.sending().abortWith(() -> aborted.set(true));
                                    return new MockClientHttpResponse();
                                })
                                .close();
                        time.advance(ofSeconds(1));
                    }))
                    .withNoCause();
        }
        assertThat(aborted).isFalse();
        assertThat(Exchange.sending()).isNull();
    }

    /** Expects a timeout, and returns whether the client hung up before the server's patience ended. */
    private static boolean endsTheCall(
            Supplier<ClientHttpRequestFactory> factory, TimeoutMode mode, String answer, int patienceMillis)
            throws Exception {
        RestClient client = client(factory);
        try (StallingServer server = new StallingServer(answer, patienceMillis)) {
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> TIMERS.withMode(mode).call(LIMIT, () -> get(client, server)))
                    .satisfies(timeout -> assertThat(timeout.getElapsed()).isBetween(LIMIT, ofSeconds(9)));
            return server.clientLeft.get();
        }
    }

    private static RestClient client(Supplier<ClientHttpRequestFactory> factory) {
        return RestClient.builder()
                .requestFactory(factory.get())
                .requestInterceptor(INTERCEPTOR)
                .build();
    }

    private static String get(RestClient client, StallingServer server) {
        return client.get().uri(server.url()).retrieve().body(String.class);
    }
}
