package dev.timerwheel.internal.client.http;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.WithoutFields;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.JettyClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.mock.env.MockEnvironment;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** On a Spring that lacks the private fields which we read, every client starts and sends, and has a reason. */
@Tag("slow")
class LaterSpringTest {

    private static final String CLIENT = "org.springframework.http.client.";

    @Test
    void clientsHideTheirFactories() {
        WithoutFields.run(
                Set.of(
                        "org.springframework.web.client.DefaultRestClient.clientRequestFactory",
                        CLIENT + "support.HttpAccessor.requestFactory"),
                EveryClient.class);
    }

    @Test
    void requestsHideTheirConnections() {
        WithoutFields.run(
                Set.of(
                        CLIENT + "BufferingClientHttpRequestWrapper.request",
                        CLIENT + "HttpComponentsClientHttpRequest.httpClient",
                        CLIENT + "JdkClientHttpRequest.httpClient",
                        CLIENT + "JettyClientHttpRequest.request",
                        CLIENT + "ReactorClientHttpRequest.httpClient",
                        CLIENT + "SimpleClientHttpRequest.connection"),
                EveryClient.class);
    }

    static class EveryClient implements Runnable {

        @Override
        public void run() {
            JettyClientHttpRequestFactory jetty = new JettyClientHttpRequestFactory();
            AutoCloseable stopJetty = jetty::destroy;
            try (OtherService service = new OtherService();
                    TimerWheel wheel = TimerWheel.builder().build();
                    stopJetty) {
                for (ClientHttpRequestFactory factory : List.of(
                        new HttpComponentsClientHttpRequestFactory(),
                        jetty,
                        new JdkClientHttpRequestFactory(),
                        new ReactorClientHttpRequestFactory(),
                        new SimpleClientHttpRequestFactory(),
                        new BufferingClientHttpRequestFactory(new JdkClientHttpRequestFactory()))) {
                    new TimerTemplate(wheel).run(ofMinutes(1), () -> sendsOn(factory, service.url() + "/quick"));
                }
            } catch (Exception e) {
                throw new AssertionError(e);
            }
        }

        private static void sendsOn(ClientHttpRequestFactory factory, String url) {
            BlockingClients clients = new BlockingClients(BudgetHeader.of(new MockEnvironment()));
            RestClient client = ((RestClient.Builder)
                            clients.postProcessAfterInitialization(RestClient.builder(), "builder"))
                    .requestFactory(factory)
                    .build();
            RestTemplate template =
                    (RestTemplate) clients.postProcessAfterInitialization(new RestTemplate(factory), "template");
            assertThat(client.get().uri(url).retrieve().body(String.class)).isEqualTo("ok");
            assertThat(template.getForObject(url, String.class)).isEqualTo("ok");
            assertThat(BlockingClients.shortfall(client)).contains("has no field");
            assertThat(BlockingClients.shortfall(template)).contains("has no field");
        }
    }
}
