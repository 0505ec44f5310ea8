package dev.timerwheel.boot4;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.client.ClientSurvey;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.http.client.FilteredHostException;
import org.springframework.boot.http.client.InetAddressFilter;
import org.springframework.boot.http.client.autoconfigure.HttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.imperative.ImperativeHttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.reactive.ReactiveHttpClientAutoConfiguration;
import org.springframework.boot.http.client.autoconfigure.service.HttpServiceClientPropertiesAutoConfiguration;
import org.springframework.boot.restclient.RestTemplateBuilder;
import org.springframework.boot.restclient.autoconfigure.RestClientAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.RestTemplateAutoConfiguration;
import org.springframework.boot.restclient.autoconfigure.service.HttpServiceClientAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.webclient.autoconfigure.WebClientAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.service.annotation.GetExchange;
import org.springframework.web.service.registry.HttpServiceGroup.ClientType;
import org.springframework.web.service.registry.ImportHttpServices;

/** A deadline reaches Boot 4's builders and service groups, which the library is not compiled against. */
@SuppressWarnings({"deprecation", "removal"}) // applications still have RestTemplate
@Tag("slow")
class HttpClientsOnBoot4Test {

    private static HttpServer server;

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    HttpClientAutoConfiguration.class,
                    ImperativeHttpClientAutoConfiguration.class,
                    ReactiveHttpClientAutoConfiguration.class,
                    HttpServiceClientPropertiesAutoConfiguration.class,
                    HttpServiceClientAutoConfiguration.class,
                    RestClientAutoConfiguration.class,
                    RestTemplateAutoConfiguration.class,
                    WebClientAutoConfiguration.class,
                    TimerWheelAutoConfiguration.class))
            .withUserConfiguration(Groups.class)
            .withPropertyValues("spring.http.clients.read-timeout=60s");

    @BeforeAll
    static void startServer() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 50);
        server.createContext("/budget", exchange -> {
            start(exchange, String.valueOf(exchange.getRequestHeaders().get("X-Request-Timeout-Ms")));
            exchange.close();
        });
        server.createContext("/redirect", exchange -> {
            exchange.getResponseHeaders().add("Location", "/budget");
            exchange.sendResponseHeaders(302, -1);
            exchange.close();
        });
        server.createContext("/silent", exchange -> {});
        server.createContext("/half", exchange -> start(exchange, "half"));
        server.start();
    }

    @AfterAll
    static void stopServer() {
        server.stop(0);
    }

    @Test
    void everyClientSendsTheBudgetAndIsReleased() {
        runner.run(context -> {
            assertHeeded(context, blocking(context));
            WebClient web = context.getBean(WebClient.Builder.class).build();
            assertHeeded(
                    context,
                    List.of(
                            context.getBean(OnWebClient.class)::get,
                            uri -> web.get()
                                    .uri(uri)
                                    .retrieve()
                                    .bodyToMono(String.class)
                                    .block()));
            assertThat(context.getBean("timerWheelHttpSurvey", ClientSurvey.class)
                            .clients())
                    .hasSize(2)
                    .extracting(ClientSurvey.Client::shortfall)
                    .containsOnlyNulls();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "http-components", "jetty", "reactor", "simple"})
    void soDoTheyOnEachFactoryAndFollowRedirects(String factory) {
        on(factory).run(context -> {
            assertHeeded(context, blocking(context));
            for (Function<URI, String> client : blocking(context)) {
                assertThat(patiently(context, client, "/redirect")).matches("\\[\\d+]");
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "http-components", "jetty", "reactor"})
    void addressFilterStays(String factory) {
        on(factory)
                .withBean(InetAddressFilter.class, () -> InetAddressFilter.not("127.0.0.1"))
                .run(context -> {
                    for (Function<URI, String> client : blocking(context)) {
                        assertThatException()
                                .isThrownBy(() -> patiently(context, client, "/budget"))
                                .withStackTraceContaining(FilteredHostException.class.getName());
                    }
                });
    }

    private ApplicationContextRunner on(String factory) {
        return runner.withPropertyValues("spring.http.clients.imperative.factory=" + factory);
    }

    private static List<Function<URI, String>> blocking(ApplicationContext context) {
        RestClient client = context.getBean(RestClient.Builder.class).build();
        RestTemplate template = context.getBean(RestTemplateBuilder.class).build();
        return List.of(
                uri -> client.get().uri(uri).retrieve().body(String.class),
                uri -> template.getForObject(uri, String.class),
                context.getBean(OnRestClient.class)::get);
    }

    private static void assertHeeded(ApplicationContext context, List<Function<URI, String>> clients) {
        TimerTemplate timers = context.getBean(TimerTemplate.class).withMode(COOPERATIVE);
        for (Function<URI, String> client : clients) {
            assertThat(patiently(context, client, "/budget")).matches("\\[[3-6]\\d{4}]");
            for (String path : List.of("/silent", "/half")) {
                assertThatExceptionOfType(WheelTimeoutException.class)
                        .isThrownBy(() -> timers.call(ofMillis(100), () -> client.apply(uri(path))))
                        .satisfies(timeout -> assertThat(timeout.getElapsed()).isLessThan(ofSeconds(15)));
            }
        }
    }

    private static String patiently(ApplicationContext context, Function<URI, String> client, String path) {
        return context.getBean(TimerTemplate.class).call(ofMinutes(1), () -> client.apply(uri(path)));
    }

    private static URI uri(String path) {
        return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + path);
    }

    private static void start(HttpExchange exchange, String body) throws IOException {
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(body.getBytes(US_ASCII));
        exchange.getResponseBody().flush();
    }

    interface OnRestClient {
        @GetExchange
        String get(URI uri);
    }

    interface OnWebClient {
        @GetExchange
        String get(URI uri);
    }

    @ImportHttpServices(group = "blocking", types = OnRestClient.class)
    @ImportHttpServices(group = "reactive", types = OnWebClient.class, clientType = ClientType.WEB_CLIENT)
    static class Groups {}
}
