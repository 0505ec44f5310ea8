package dev.timerwheel.internal.client.okhttp;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.TimedRun;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.internal.client.http.HttpContract;
import dev.timerwheel.internal.client.http.OtherService;
import dev.timerwheel.support.Relay;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.URLEncoder;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import okhttp3.Call;
import okhttp3.Callback;
import okhttp3.EventListener;
import okhttp3.OkHttpClient;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.RequestBody;
import okhttp3.Response;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.DisposableServer;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;

/** The application's own client, which retries each {@code IOException} once. */
@Tag("slow")
class OkHttpTest extends HttpContract {

    private ConfigurableApplicationContext application;
    private OkHttpClient client;
    private Clients clients;

    @BeforeAll
    void start() {
        application = start(new SpringApplicationBuilder(Clients.class));
        client = application.getBean("client", OkHttpClient.class);
        clients = application.getBean(Clients.class);
    }

    @Test
    void onlyAPrivateHostIsToldTheBudget() throws Exception {
        String publicUrl = url().replace("127.0.0.1", "partner.example") + "/header?" + OtherService.HEADER;
        timers().run(HANG, () -> {
            assertThat(body(new Request.Builder().url(publicUrl))).isEqualTo("[]");
            assertThat(get("/redirect-to?" + URLEncoder.encode(publicUrl, US_ASCII)))
                    .isEqualTo("[]");
        });
    }

    @Test
    void timeoutIsNothingToRetry() {
        int before = clients.retries.get();
        Caller.all().get(0).timesOut(timers(), LIMIT, this::hangingCall);
        assertThat(clients.retries).hasValue(before);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void enqueuedCallFailsAtTheDeadline(Caller caller) {
        for (String path : List.of("/hang", "/half")) {
            CompletableFuture<String> answer = new CompletableFuture<>();
            caller.timesOut(timers(), LIMIT, () -> enqueue(path, answer).join());
            assertThatThrownBy(answer::join).cause().isInstanceOf(IOException.class);
        }
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void otherStreamsOfAnHttp2ConnectionGoOn(Caller caller) throws IOException {
        Sinks.One<String> rest = Sinks.one();
        DisposableServer server = HttpServer.create()
                .host("127.0.0.1")
                .protocol(HttpProtocol.H2C)
                .handle((request, response) -> request.path().equals("held")
                        ? response.sendString(Mono.just("held ").concatWith(rest.asMono()))
                        : Mono.never())
                .bindNow();
        OkHttpClient shared = client.newBuilder()
                .protocols(List.of(Protocol.H2_PRIOR_KNOWLEDGE))
                .build();
        try (Relay relay = Relay.to("127.0.0.1", server.port())) {
            String url = "http://127.0.0.1:" + relay.port();
            Response held = shared.newCall(
                            new Request.Builder().url(url + "/held").build())
                    .execute();
            Request upload = new Request.Builder()
                    .url(url + "/deaf")
                    .post(RequestBody.create(new byte[1 << 20], null))
                    .build();

            caller.timesOut(timers(), LIMIT, () -> shared.newCall(upload).execute());

            rest.tryEmitValue("whole");
            assertThat(held.body().string()).isEqualTo("held whole");
            assertThat(relay.acceptedConnections()).isOne();
        } finally {
            server.disposeNow();
        }
    }

    @Test
    void enqueuedCallIsToldTheBudget() {
        assertThat(timers().call(
                                HANG,
                                () -> enqueue("/header?" + OtherService.HEADER, new CompletableFuture<>())
                                        .join()))
                .matches("\\[\\d+]");
    }

    @Test
    void shorterCallTimeoutOfADerivedClientStays() {
        OkHttpClient hasty = application.getBean("hasty", OkHttpClient.class);
        Call call = hasty.newCall(new Request.Builder().url(url() + "/hang").build());

        assertThatThrownBy(() -> timers().call(HANG, call::execute)).isInstanceOf(InterruptedIOException.class);
        assertThat(hasty.interceptors()).isEqualTo(client.interceptors());
        assertThat(StoreApplication.surveyed(application, ClientKind.OKHTTP))
                .containsExactlyInAnyOrder(new Client("client", null), new Client("hasty", null));
    }

    @Override
    protected String get(String path) throws IOException {
        return body(new Request.Builder().url(url() + path));
    }

    @Override
    protected String post(String path, String body) throws IOException {
        return body(new Request.Builder().url(url() + path).post(RequestBody.create(body, null)));
    }

    @Override
    protected void assertSettingsApply() throws Exception {
        int before = clients.heard.get();
        super.assertSettingsApply();
        assertThat(clients.heard).hasValueGreaterThan(before);
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() throws IOException {
        Response response = client.newCall(
                        new Request.Builder().url(url() + "/held").build())
                .execute();
        return () -> {
            service.finishHeld();
            assertThat(response.body().string()).isEqualTo("held");
        };
    }

    private String body(Request.Builder request) throws IOException {
        try (Response response = client.newCall(request.build()).execute()) {
            return response.body().string();
        }
    }

    private CompletableFuture<String> enqueue(String path, CompletableFuture<String> answer) {
        client.newCall(new Request.Builder().url(url() + path).build()).enqueue(new Callback() {
            @Override
            public void onResponse(Call call, Response response) {
                try (response) {
                    answer.complete(response.body().string());
                } catch (IOException e) {
                    answer.completeExceptionally(e);
                }
            }

            @Override
            public void onFailure(Call call, IOException e) {
                answer.completeExceptionally(e);
            }
        });
        return answer;
    }

    static class Clients {

        final AtomicInteger heard = new AtomicInteger();
        final AtomicInteger retries = new AtomicInteger();

        /** Every name is loopback to it. */
        @Bean
        OkHttpClient client() {
            return new OkHttpClient.Builder()
                    .dns(name -> List.of(InetAddress.getLoopbackAddress()))
                    .proxy(Proxy.NO_PROXY)
                    .readTimeout(HANG)
                    .eventListener(new EventListener() {
                        @Override
                        public void callStart(Call call) {
                            heard.incrementAndGet();
                        }
                    })
                    .addInterceptor(chain -> {
                        try {
                            return chain.proceed(chain.request());
                        } catch (IOException e) {
                            retries.incrementAndGet();
                            return chain.proceed(chain.request());
                        }
                    })
                    .build();
        }

        @Bean
        OkHttpClient hasty(OkHttpClient client) {
            return client.newBuilder().callTimeout(LIMIT).build();
        }
    }
}
