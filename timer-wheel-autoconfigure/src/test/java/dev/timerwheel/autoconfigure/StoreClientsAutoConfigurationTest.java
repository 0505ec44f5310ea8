package dev.timerwheel.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.mockito.Mockito.mock;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.internal.client.grpc.DeadlineClientInterceptor;
import dev.timerwheel.internal.server.grpc.DeadlineServerInterceptor;
import io.r2dbc.spi.ConnectionFactory;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.r2dbc.ConnectionFactoryBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.data.mongodb.MongoDatabaseFactory;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.r2dbc.connection.lookup.AbstractRoutingConnectionFactory;
import org.springframework.r2dbc.core.DatabaseClient;
import reactor.core.publisher.Mono;

/** The conditions of the adapters for R2DBC, gRPC, Redis and MongoDB. */
class StoreClientsAutoConfigurationTest {

    private final ApplicationContextRunner bare =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class));

    private final ApplicationContextRunner runner = bare.withBean(
                    "r2dbc",
                    ConnectionFactory.class,
                    () -> ConnectionFactoryBuilder.withUrl("r2dbc:h2:mem:///stores")
                            .build())
            .withBean("redis", RedisConnectionFactory.class, () -> mock(RedisConnectionFactory.class))
            .withBean("mongo", MongoDatabaseFactory.class, () -> mock(MongoDatabaseFactory.class));

    @Test
    void switchedOffClientsAreLeftAlone() {
        runner.withPropertyValues("timer-wheel.clients.enabled=false").run(context -> {
            assertThat(context).doesNotHaveBean(ClientAdapter.class);
            assertThat(context).doesNotHaveBean(DeadlineClientInterceptor.class);
            assertThat(context).doesNotHaveBean(DeadlineServerInterceptor.class);
        });
    }

    @Test
    void switchReachesEveryKindThatIsNotExcluded() {
        runner.withPropertyValues("timer-wheel.clients.enabled=true", "timer-wheel.clients.exclude=redis")
                .run(context -> {
                    assertThat(AopUtils.isAopProxy(context.getBean("r2dbc"))).isTrue();
                    assertThat(AopUtils.isAopProxy(context.getBean("mongo"))).isTrue();
                    assertThat(AopUtils.isAopProxy(context.getBean("redis"))).isFalse();
                    assertThat(context).hasSingleBean(DeadlineClientInterceptor.class);
                    assertThat(context).doesNotHaveBean(DeadlineServerInterceptor.class);
                });
    }

    @Test
    void acceptingTheHeaderAcceptsAGrpcDeadlineToo() {
        bare.withPropertyValues("timer-wheel.web.accept-header=true")
                .run(context -> assertThat(context).hasSingleBean(DeadlineServerInterceptor.class));
    }

    @Test
    void applicationWithoutTheLibrariesGetsNothing() {
        bare.withPropertyValues("timer-wheel.clients.enabled=true", "timer-wheel.web.accept-header=true")
                .withClassLoader(new FilteredClassLoader(
                        "io.r2dbc",
                        "io.grpc",
                        "org.springframework.web.reactive",
                        "com.mongodb",
                        "org.springframework.data"))
                .run(context -> assertThat(context.getBeanProvider(ClientAdapter.class).stream()
                                .map(adapter -> adapter.kind().label()))
                        .doesNotContain("r2dbc", "grpc", "mongo", "redis"));
    }

    @Test
    void driverThatAnswersOnTheSubscribingThreadWorksInsideALimit() {
        runner.withPropertyValues("timer-wheel.clients.enabled=true").run(context -> {
            DatabaseClient h2 = DatabaseClient.create(context.getBean(ConnectionFactory.class));
            Object first = context.getBean(TimerTemplate.class)
                    .call(
                            Duration.ofMinutes(1),
                            () -> h2.sql("SELECT X FROM SYSTEM_RANGE(1, 1000)")
                                    .map(row -> row.get(0))
                                    .first()
                                    .block());
            assertThat(first).isEqualTo(1L);
        });
    }

    @Test
    void surveyCreatesNoLazyBeanAndCopesWithARoutingFactory() {
        bare.withBean("lazy", ConnectionFactory.class, () -> fail("created"), bean -> bean.setLazyInit(true))
                .withBean("routing", Routing.class)
                .run(context -> assertThat(StoreApplication.surveyed(context, ClientKind.R2DBC))
                        .extracting(Client::bean)
                        .containsExactly("lazy", "routing"));
    }

    static class Routing extends AbstractRoutingConnectionFactory {

        Routing() {
            setTargetConnectionFactories(Map.of());
        }

        @Override
        protected Mono<Object> determineCurrentLookupKey() {
            return Mono.empty();
        }
    }
}
