package dev.timerwheel.internal.client.http;

import static dev.timerwheel.internal.client.http.OtherService.HEADER;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.http.DeadlineHttp;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.feign.DeadlineCapability;
import dev.timerwheel.internal.client.webclient.WebClientDeadlineConfiguration;
import feign.Client;
import feign.Request;
import feign.RequestTemplate;
import feign.Response;
import feign.hc5.ApacheHttp5Client;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.hc.client5.http.SystemDefaultDnsResolver;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.JettyClientHttpConnector;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.netty.http.client.HttpClient;

/** A public host is not told the budget, not even after a redirect. Each client here resolves every name to loopback. */
class PublicHostTest {

    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final OtherService SERVICE = new OtherService();
    private static final String PRIVATE = SERVICE.url();
    private static final String PUBLIC = PRIVATE.replace("127.0.0.1", "public.example");
    private static final String PARTNER = PRIVATE.replace("127.0.0.1", "api.partner.example");
    private static final String SEND_TO = "timer-wheel.web.send-to";
    private static final String PARTNERS = "*.partner.example";
    private static final String BUDGET = "/header?" + HEADER;
    private static final TimerWheel WHEEL =
            TimerWheel.builder().virtualTime(new VirtualTime()).build();
    private static final BudgetHeader SENT = BudgetHeader.of(new MockEnvironment().withProperty(SEND_TO, PARTNERS))
            .useFor(WHEEL);

    private static final org.eclipse.jetty.client.HttpClient JETTY = new org.eclipse.jetty.client.HttpClient();
    private static final CloseableHttpClient APACHE = HttpClients.custom()
            .setConnectionManager(PoolingHttpClientConnectionManagerBuilder.create()
                    .setDnsResolver(new SystemDefaultDnsResolver() {
                        @Override
                        public InetAddress[] resolve(String host) {
                            return new InetAddress[] {LOOPBACK};
                        }
                    })
                    .build())
            .build();

    @AfterAll
    static void stop() throws Exception {
        try (SERVICE;
                WHEEL;
                APACHE) {
            JETTY.stop();
        }
    }

    static Stream<Named<Get>> clients() {
        if (!JETTY.isStarted()) {
            JETTY.setSocketAddressResolver(
                    (host, port, found) -> found.succeeded(List.of(new InetSocketAddress(LOOPBACK, port))));
        }
        HttpClient reactor = HttpClient.newConnection()
                .followRedirect(true)
                .resolver(names -> names.hostsFileEntriesResolver((host, types) -> LOOPBACK));
        return Stream.of(
                named("Apache", on(new HttpComponentsClientHttpRequestFactory(APACHE))),
                named("Jetty", on(new JettyClientHttpRequestFactory(JETTY))),
                named("Reactor Netty", on(new ReactorClientHttpRequestFactory(reactor))),
                named("WebClient", onWebClient(new ReactorClientHttpConnector(reactor))),
                named("WebClient on Jetty", onWebClient(new JettyClientHttpConnector(JETTY))),
                named("Feign", onFeign(new DeadlineCapability(SENT).enrich(new ApacheHttp5Client(APACHE)))));
    }

    @ParameterizedTest
    @MethodSource("clients")
    void onlyPrivateAndListedHostsAreTold(Get client) throws IOException {
        new TimerTemplate(WHEEL).run(ofMinutes(1), () -> {
            for (String way : List.of("", PRIVATE + "/redirect-to?", PRIVATE + "/redirect-to?/redirect-to?")) {
                assertThat(client.body(way + PRIVATE + BUDGET, Map.of()))
                        .as(way)
                        .isEqualTo("[60000]");
                assertThat(client.body(way + PARTNER + BUDGET, Map.of()))
                        .as(way)
                        .isEqualTo("[60000]");
                assertThat(client.body(way + PUBLIC + BUDGET, Map.of())).as(way).isEqualTo("[]");
            }
        });
    }

    @ParameterizedTest
    @MethodSource("clients")
    void headerThatTheApplicationSendsItselfIsLeftAlone(Get client) throws IOException {
        assertThat(new TimerTemplate(WHEEL)
                        .call(ofMinutes(1), () -> client.body(PUBLIC + BUDGET, Map.of(HEADER, "99000"))))
                .isEqualTo("[99000]");
    }

    private static Get on(ClientHttpRequestFactory factory) {
        RestClient client =
                RestClient.builder().requestFactory(DeadlineHttp.wrap(factory)).build();
        return (url, headers) -> client.get()
                .uri(URI.create(url))
                .headers(all -> all.setAll(headers))
                .retrieve()
                .body(String.class);
    }

    private static Get onWebClient(ClientHttpConnector connector) {
        AtomicReference<WebClient> client = new AtomicReference<>();
        new ApplicationContextRunner()
                .withUserConfiguration(WebClientDeadlineConfiguration.class)
                .withPropertyValues(SEND_TO + "=" + PARTNERS)
                .withBean(
                        WebClient.class,
                        () -> WebClient.builder().clientConnector(connector).build())
                .run(context -> client.set(context.getBean(WebClient.class)));
        return (url, headers) -> client.get()
                .get()
                .uri(URI.create(url))
                .headers(all -> all.setAll(headers))
                .retrieve()
                .bodyToMono(String.class)
                .block();
    }

    private static Get onFeign(Client feign) {
        return (url, headers) -> {
            RequestTemplate template = new RequestTemplate();
            headers.forEach(template::header);
            Request request =
                    Request.create(Request.HttpMethod.GET, url, template.headers(), Request.Body.empty(), template);
            try (Response response = feign.execute(request, new Request.Options())) {
                return new String(response.body().asInputStream().readAllBytes(), US_ASCII);
            }
        };
    }

    interface Get {
        String body(String url, Map<String, String> headers) throws IOException;
    }
}
