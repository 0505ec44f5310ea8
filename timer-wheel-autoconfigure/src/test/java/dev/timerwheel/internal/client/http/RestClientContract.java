package dev.timerwheel.internal.client.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimedRun;
import dev.timerwheel.http.DeadlineHttp;
import dev.timerwheel.internal.client.Caller;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.http.client.ClientHttpRequestFactoryBuilder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;

/** A {@code RestClient} from Boot's builder, on one of the factories that Boot can choose. */
abstract class RestClientContract extends HttpContract {

    private RestClient client;
    private RestClient buffering;
    private RestClient wiredTwice;

    abstract ClientHttpRequestFactoryBuilder<?> factory();

    @BeforeAll
    void startApplication() {
        ApplicationContext context = start(new SpringApplicationBuilder()
                .properties("spring.http.client.read-timeout=60s", "spring.http.clients.read-timeout=60s")
                .initializers((GenericApplicationContext beans) ->
                        beans.registerBean(ClientHttpRequestFactoryBuilder.class, this::factory)));
        RestClient.Builder builder = context.getBean(RestClient.Builder.class).baseUrl(url());
        client = builder.build();
        buffering = builder.clone()
                .requestFactory(new BufferingClientHttpRequestFactory(factory().build()))
                .build();
        wiredTwice = builder.clone()
                .requestFactory(DeadlineHttp.wrap(factory().build()))
                .build();
    }

    @Test
    void uploadIsStreamed() {
        long before = service.received("/echo");
        String echo = timers().call(
                        HANG,
                        () -> client.post()
                                .uri("/echo")
                                .body(out -> {
                                    out.write(new byte[100_000]);
                                    out.flush();
                                    eventually().until(() -> service.received("/echo") > before);
                                    out.write("end".getBytes(US_ASCII));
                                })
                                .retrieve()
                                .body(String.class));
        assertThat(echo).hasSize(100_009).endsWith("end");
    }

    @Test
    void retryIsToldFromCleanUpByItsBody() {
        assertRetryIsToldFromCleanUpByItsBody();
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        ClientHttpResponse response = open("/held");
        return () -> {
            service.finishHeld();
            try (response) {
                assertThat(response.getBody()).hasContent("held");
            }
        };
    }

    @Override
    protected String get(String path) {
        return client.get().uri(path).retrieve().body(String.class);
    }

    @Override
    protected String post(String path, String body) {
        return client.post().uri(path).body(body).retrieve().body(String.class);
    }

    @Override
    protected TimedRun<?> hangingCallWiredTwice() {
        return () -> wiredTwice.post().uri("/hang").retrieve().toBodilessEntity();
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        Map<String, TimedRun<?>> waits = super.otherWaits();
        waits.put(
                "a buffered body", () -> buffering.get().uri("/half").retrieve().body(String.class));
        waits.put("a body that closing drains", () -> {
            open("/drip").close();
            awaitDeadline();
        });
        waits.put(
                "room for an upload",
                () -> client.post()
                        .uri(service.url() + "/deaf")
                        .body(out -> {
                            for (int i = 0; i < 100_000; i++) {
                                out.write(new byte[65_536]);
                            }
                        })
                        .retrieve()
                        .toBodilessEntity());
        return waits;
    }

    /** For a factory whose pool has {@link #poolSize} connections. */
    final AutoCloseable holdEveryConnection() {
        List<ClientHttpResponse> held = new ArrayList<>();
        for (int i = 0; i < poolSize(); i++) {
            held.add(timers().call(Caller.PATIENCE, () -> open("/held")));
        }
        return () -> {
            service.finishHeld();
            for (ClientHttpResponse response : held) {
                try (response;
                        InputStream body = response.getBody()) {
                    assertThat(body).hasContent("held");
                }
            }
        };
    }

    private ClientHttpResponse open(String path) {
        return client.get().uri(path).exchange((request, response) -> response, false);
    }
}
