package dev.timerwheel.internal.client.feign;

import static dev.timerwheel.TimeoutMode.COOPERATIVE;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.http.OtherService;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;

/** With Spring Retry present, the load balancer repeats a GET that fails. */
@Tag("slow")
class LoadBalancedFeignTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void balancerSendsNothingAfterTheDeadline(boolean apache) throws IOException {
        try (OtherService service = new OtherService();
                ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
                        .web(WebApplicationType.NONE)
                        .lazyInitialization(true)
                        .properties(
                                "test.with=cloud",
                                "timer-wheel.clients.enabled=true",
                                "spring.cloud.loadbalancer.cache.enabled=false",
                                "spring.cloud.openfeign.httpclient.hc5.enabled=" + apache,
                                "spring.cloud.discovery.client.simple.instances.balanced[0].uri=" + service.url())
                        .run()) {
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            Balanced remote = context.getBean(Balanced.class);
            assertThat(timers.call(ofMinutes(1), () -> remote.get("quick"))).isEqualTo("ok");

            new Caller(COOPERATIVE, false).timesOut(timers, ofSeconds(1), () -> remote.get("hang"));

            await().atMost(Caller.PATIENCE).until(() -> service.stalled() == 0);
            assertThat(service.received("/hang")).isLessThan(2);
        }
    }

    @FeignClient("balanced")
    interface Balanced {
        @GetMapping("/{path}")
        String get(@PathVariable String path);
    }

    @EnableAutoConfiguration
    @EnableFeignClients(clients = Balanced.class)
    static class Application {}
}
