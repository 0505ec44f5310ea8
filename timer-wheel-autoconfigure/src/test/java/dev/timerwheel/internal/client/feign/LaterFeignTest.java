package dev.timerwheel.internal.client.feign;

import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.WithoutFields;
import dev.timerwheel.internal.client.http.OtherService;
import feign.Client;
import feign.Feign;
import feign.RequestLine;
import feign.hc5.ApacheHttp5Client;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient;
import org.springframework.mock.env.MockEnvironment;

/** On a Feign and a Spring Cloud that lack the private fields which we read, clients still start and send. */
@Tag("slow")
class LaterFeignTest {

    @Test
    void clientSendsTheBudgetAndHasAReason() {
        WithoutFields.run(
                Set.of(
                        "feign.Client$Default.hostnameVerifier",
                        "feign.hc5.ApacheHttp5Client.client",
                        FeignBlockingLoadBalancerClient.class.getName() + ".delegate"),
                EveryClient.class);
    }

    interface Remote {
        @RequestLine("GET /header?" + OtherService.HEADER)
        String budget();
    }

    static class EveryClient implements Runnable {

        @Override
        public void run() {
            DeadlineCapability capability = new DeadlineCapability(BudgetHeader.of(new MockEnvironment()));
            try (OtherService service = new OtherService();
                    TimerWheel wheel = TimerWheel.builder().build()) {
                for (Client client : List.of(new Client.Default(null, null), new ApacheHttp5Client())) {
                    Remote remote = Feign.builder()
                            .client(client)
                            .addCapability(capability)
                            .target(Remote.class, service.url());
                    assertThat(new TimerTemplate(wheel).call(ofMinutes(1), remote::budget))
                            .matches("\\[\\d+]");
                    assertThat(DeadlineCapability.shortfall(client)).contains("has no field");
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            Client balancer =
                    new FeignBlockingLoadBalancerClient(new Client.Default(null, null), null, null, List.of());
            assertThat(DeadlineCapability.shortfall(capability.enrich(balancer)))
                    .contains("has no field");
        }
    }
}
