package dev.timerwheel.internal.client.http;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.feign.DeadlineCapability;
import feign.Client;
import feign.Feign;
import feign.RequestLine;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.http.client.HttpClientAutoConfiguration;
import org.springframework.boot.autoconfigure.web.client.RestClientAutoConfiguration;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.web.client.RestClient;

/** Under a deadline, a client still trusts the certificate that only its own settings know. */
@Tag("slow")
class TlsTest {

    private static final TimerWheel WHEEL = TimerWheel.builder().build();
    private static final TimerTemplate TIMERS = new TimerTemplate(WHEEL);

    private static SslBundle bundle;
    private static HttpsServer server;

    @BeforeAll
    static void startServer(@TempDir Path folder) throws Exception {
        Path store = folder.resolve("test.p12");
        List<String> command = new ArrayList<>(List.of(
                "-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storepass secret -keystore".split(" ")));
        command.add(
                0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.add(store.toString());
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        JksSslStoreDetails details =
                JksSslStoreDetails.forLocation(store.toUri().toString()).withPassword("secret");
        bundle = SslBundle.of(new JksSslStoreBundle(details, details), SslBundleKey.of("secret"));

        server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 8);
        server.setHttpsConfigurator(new HttpsConfigurator(bundle.createSslContext()));
        server.createContext("/", exchange -> {
            boolean hasBudget = exchange.getRequestHeaders().containsKey(OtherService.HEADER);
            exchange.sendResponseHeaders(hasBudget ? 200 : 400, 1);
            exchange.getResponseBody().write('!');
            exchange.close();
        });
        server.start();
    }

    @AfterAll
    static void stop() {
        WHEEL.close();
        server.stop(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk", "http-components", "jetty", "reactor", "simple"})
    void bootsBundleStays(String factory) {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        HttpClientAutoConfiguration.class,
                        RestClientAutoConfiguration.class,
                        TimerWheelAutoConfiguration.class))
                .withBean(SslBundles.class, () -> new DefaultSslBundleRegistry("own", bundle))
                .withPropertyValues("timer-wheel.clients.enabled=true", "spring.http.client.ssl.bundle=own")
                .withPropertyValues("spring.http.client.factory=" + factory)
                .run(context -> {
                    RestClient client =
                            context.getBean(RestClient.Builder.class).build();
                    assertThat(TIMERS.call(
                                    ofMinutes(1),
                                    () -> client.get().uri(url()).retrieve().body(String.class)))
                            .isEqualTo("!");
                });
    }

    @Test
    void socketFactoryOfFeignsDefaultClientStays() {
        Remote remote = Feign.builder()
                .client(new Client.Default(bundle.createSslContext().getSocketFactory(), null))
                .addCapability(new DeadlineCapability(BudgetHeader.of(new MockEnvironment())))
                .target(Remote.class, url());
        assertThat(TIMERS.call(ofMinutes(1), remote::get)).isEqualTo("!");
    }

    private static String url() {
        return "https://127.0.0.1:" + server.getAddress().getPort();
    }

    interface Remote {
        @RequestLine("GET /")
        String get();
    }
}
