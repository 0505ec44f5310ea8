package dev.timerwheel.internal.client.http;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.header;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withSuccess;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.autoconfigure.web.client.RestClientTest;
import org.springframework.boot.test.web.client.MockServerRestClientCustomizer;
import org.springframework.boot.test.web.client.MockServerRestTemplateCustomizer;
import org.springframework.boot.web.client.RestTemplateBuilder;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** An application's own tests with Boot's mock servers, when the switch is on. */
@RestClientTest(properties = "timer-wheel.clients.enabled=true")
@ContextConfiguration(classes = TimerWheelAutoConfiguration.class)
class MockServerTest {

    @Test
    void serverOfARestClientIsFoundByItsBuilder(
            @Autowired RestClient.Builder builder, @Autowired MockServerRestClientCustomizer servers) {
        RestClient client = builder.build();
        assertAnswers(
                servers.getServer(builder),
                () -> client.get().uri("/").retrieve().body(String.class));
    }

    @Test
    void serverOfATemplateIsFoundByIt(
            @Autowired RestTemplateBuilder builder, @Autowired MockServerRestTemplateCustomizer servers) {
        RestTemplate template = builder.build();
        assertAnswers(servers.getServer(template), () -> template.getForObject("/", String.class));
    }

    private static void assertAnswers(MockRestServiceServer server, Supplier<String> call) {
        server.expect(header(OtherService.HEADER, "60000")).andRespond(withSuccess("ok", null));
        try (TimerWheel wheel =
                TimerWheel.builder().virtualTime(new VirtualTime()).build()) {
            assertThat(new TimerTemplate(wheel).call(ofMinutes(1), call::get)).isEqualTo("ok");
        }
        server.verify();
    }
}
