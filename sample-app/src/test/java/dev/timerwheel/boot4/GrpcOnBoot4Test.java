package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.internal.client.ClientSurvey;
import io.grpc.Channel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.grpc.client.autoconfigure.GrpcClientAutoConfiguration;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.test.annotation.DirtiesContext;

@SpringBootTest(
        classes = GrpcOnBoot4Test.Application.class,
        webEnvironment = WebEnvironment.NONE,
        properties = {
            "test.with=grpc",
            "timer-wheel.clients.enabled=true",
            "timer-wheel.web.accept-header=true",
            "spring.grpc.server.address=127.0.0.1",
            "spring.grpc.server.port=0",
            "spring.grpc.server.shutdown.grace-period=0",
            "spring.grpc.client.channel.default.default.deadline=20s"
        })
@DirtiesContext
@Tag("slow")
class GrpcOnBoot4Test {

    private static final CompletableFuture<Boolean> handlerStopped = new CompletableFuture<>();

    @Autowired
    private TimerTemplate timers;

    @Autowired
    private GrpcChannelFactory channels;

    @Autowired
    private GrpcServerLifecycle server;

    @Autowired
    @Qualifier("timerWheelGrpcAdapter")
    private ClientSurvey survey;

    @Test
    void handlerGetsTheEarlierOfTheChannelsDefaultAndTheLimit() {
        Channel channel = channel();
        assertThat(budgetWithin(Duration.ofMinutes(10), channel)).isBetween(10_001L, 20_000L);
        assertThat(budgetWithin(Duration.ofSeconds(10), channel)).isBetween(1L, 10_000L);
    }

    @Test
    void callerIsReleasedAndTheHandlersHookRuns() {
        Channel channel = channel();
        TextService.ask(channel, "budget");
        assertThatThrownBy(() -> timers.withMode(TimeoutMode.COOPERATIVE)
                        .run(Duration.ofSeconds(1), () -> TextService.ask(channel, "hang")))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(handlerStopped).succeedsWithin(Duration.ofSeconds(10));
    }

    @Test
    void surveyListsBootsChannelFactory() {
        assertThat(survey.clients()).isNotEmpty().allMatch(client -> client.shortfall() == null);
    }

    private long budgetWithin(Duration limit, Channel channel) {
        return Long.parseLong(timers.call(limit, () -> TextService.ask(channel, "budget")));
    }

    private Channel channel() {
        return channels.createChannel("127.0.0.1:" + server.getPort());
    }

    @ImportAutoConfiguration({
        TimerWheelAutoConfiguration.class,
        SslAutoConfiguration.class,
        GrpcClientAutoConfiguration.class,
        GrpcServerAutoConfiguration.class
    })
    static class Application {

        @Bean
        TextService service() {
            return new TextService(question -> {
                Deadline deadline = Deadline.current().orElseThrow();
                if (question.equals("hang")) {
                    deadline.onExpiry(() -> handlerStopped.complete(true));
                    handlerStopped.join();
                }
                return String.valueOf(deadline.remaining().toMillis());
            });
        }
    }
}
