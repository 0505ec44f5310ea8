package dev.timerwheel.boot4;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.WheelTimeout;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.StreamObserver;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.grpc.client.GrpcChannelFactory;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;

/** Three services in a row: MVC, WebFlux and gRPC, which asks PostgreSQL. Only the first has a limit. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_POSTGRES_URL", matches = ".+")
class ChainTest {

    private static final String NO_DATABASE =
            "spring.autoconfigure.exclude=org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration";

    private static final Set<String> running = ConcurrentHashMap.newKeySet();
    private static final Set<String> reached = ConcurrentHashMap.newKeySet();

    private final Deque<ConfigurableApplicationContext> services = new ArrayDeque<>();

    @AfterEach
    void stop() {
        services.forEach(ConfigurableApplicationContext::close);
        Hooks.disableAutomaticContextPropagation();
    }

    @Test
    void oneLimitAtTheFrontLeavesNothingRunningAnywhereASecondLater() {
        ConfigurableApplicationContext back = start(
                Back.class,
                WebApplicationType.NONE,
                "test.with=grpc",
                "spring.grpc.server.address=127.0.0.1",
                "spring.grpc.server.port=0",
                "spring.datasource.url=" + System.getenv("TIMERWHEEL_TEST_POSTGRES_URL"),
                "spring.datasource.hikari.maximum-pool-size=2");
        ConfigurableApplicationContext middle = start(
                Middle.class,
                WebApplicationType.REACTIVE,
                "test.with=grpc",
                "spring.grpc.server.enabled=false",
                "spring.reactor.context-propagation=auto",
                "spring.grpc.client.channel.back.target=static://127.0.0.1:"
                        + back.getBean(GrpcServerLifecycle.class).getPort(),
                NO_DATABASE);
        ConfigurableApplicationContext front =
                start(Front.class, WebApplicationType.SERVLET, "middle=" + urlOf(middle), NO_DATABASE);
        RestClient user = RestClient.builder()
                .baseUrl(urlOf(front))
                .requestFactory(new SimpleClientHttpRequestFactory())
                .build();
        JdbcTemplate database = back.getBean(JdbcTemplate.class);
        // Services that have just started are too slow for the limit.
        await().atMost(Duration.ofSeconds(60)).until(() -> statusOf(user, 0) == 200);

        // On a busy machine the limit can pass before the request is at the back, which would prove nothing.
        await().pollInSameThread().atMost(Duration.ofSeconds(30)).until(() -> {
            reached.clear();
            assertThat(statusOf(user, 60)).isEqualTo(503);
            return reached.size() == 3;
        });

        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(1))
                .untilAsserted(() -> {
                    assertThat(running).isEmpty();
                    assertThat(sleepers(database)).isEmpty();
                });
        await().atMost(Duration.ofSeconds(15)).until(() -> statusOf(user, 0) == 200);
    }

    private static List<Integer> sleepers(JdbcTemplate database) {
        return database.queryForList(
                "SELECT pid FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT ''chain''%'",
                Integer.class);
    }

    private static int statusOf(RestClient user, int seconds) {
        return user.get()
                .uri("/sleep/{seconds}", seconds)
                .exchange((request, response) -> response.getStatusCode().value());
    }

    private ConfigurableApplicationContext start(Class<?> service, WebApplicationType type, String... properties) {
        services.push(new SpringApplicationBuilder(service)
                .web(type)
                .properties(
                        "timer-wheel.clients.enabled=true",
                        "timer-wheel.web.accept-header=true",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.data.jpa.repositories.enabled=false")
                .properties(properties)
                .run());
        return services.peek();
    }

    private static String urlOf(ConfigurableApplicationContext service) {
        return "http://127.0.0.1:" + service.getEnvironment().getProperty("local.server.port");
    }

    private static void enter(String service) {
        reached.add(service);
        running.add(service);
    }

    private static String watched(String service, Supplier<String> work) {
        enter(service);
        try {
            return work.get();
        } finally {
            running.remove(service);
        }
    }

    @EnableAutoConfiguration
    @RestController
    static class Front {

        private final RestClient middle;

        Front(RestClient.Builder builder, @Value("${middle}") String url) {
            this.middle = builder.baseUrl(url).build();
        }

        @WheelTimeout("500ms")
        @GetMapping("/sleep/{seconds}")
        public String sleep(@PathVariable String seconds) {
            return watched(
                    "front",
                    () -> middle.get()
                            .uri("/sleep/{seconds}", seconds)
                            .retrieve()
                            .body(String.class));
        }
    }

    @EnableAutoConfiguration
    @RestController
    static class Middle {

        private final Channel back;

        Middle(GrpcChannelFactory channels) {
            this.back = channels.createChannel("back");
        }

        @Bean
        static NettyReactiveWebServerFactory netty() {
            return new NettyReactiveWebServerFactory();
        }

        /** It counts as running until the gRPC call has ended, which a cancelled {@code Mono} does not bring about. */
        @GetMapping("/sleep/{seconds}")
        Mono<String> sleep(@PathVariable String seconds) {
            return Mono.create(answer -> {
                enter("middle");
                ClientCalls.asyncUnaryCall(
                        back.newCall(TextService.ASK, CallOptions.DEFAULT), seconds, new StreamObserver<>() {
                            @Override
                            public void onNext(String text) {
                                answer.success(text);
                            }

                            @Override
                            public void onError(Throwable failure) {
                                running.remove("middle");
                                answer.error(failure);
                            }

                            @Override
                            public void onCompleted() {
                                running.remove("middle");
                            }
                        });
            });
        }
    }

    @EnableAutoConfiguration
    static class Back {

        @Bean
        TextService sleeper(JdbcTemplate database) {
            return new TextService(seconds -> watched(
                    "back",
                    () -> database.queryForObject(
                            "SELECT 'chain' FROM pg_sleep(?)", String.class, Integer.parseInt(seconds))));
        }
    }
}
