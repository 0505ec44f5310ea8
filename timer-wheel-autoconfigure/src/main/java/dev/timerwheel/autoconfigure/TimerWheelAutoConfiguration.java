package dev.timerwheel.autoconfigure;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.ConditionalOnSwitch;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.cleanup.CleanUpConfiguration;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSwitch;
import dev.timerwheel.internal.client.ClientsConfiguration;
import dev.timerwheel.internal.client.aws.AwsAdapter;
import dev.timerwheel.internal.client.elasticsearch.ElasticsearchDeadlineConfiguration;
import dev.timerwheel.internal.client.feign.FeignDeadlineConfiguration;
import dev.timerwheel.internal.client.grpc.GrpcDeadlineConfiguration;
import dev.timerwheel.internal.client.http.HttpClientDeadlineConfiguration;
import dev.timerwheel.internal.client.jdbc.JdbcDeadlineConfiguration;
import dev.timerwheel.internal.client.jms.ActiveMqAdapter;
import dev.timerwheel.internal.client.kafka.KafkaAdapter;
import dev.timerwheel.internal.client.mail.MailAdapter;
import dev.timerwheel.internal.client.mongo.MongoAdapter;
import dev.timerwheel.internal.client.okhttp.OkHttpDeadlineConfiguration;
import dev.timerwheel.internal.client.r2dbc.R2dbcDeadlineConfiguration;
import dev.timerwheel.internal.client.rabbit.RabbitAdapter;
import dev.timerwheel.internal.client.redis.RedisAdapter;
import dev.timerwheel.internal.client.webclient.WebClientDeadlineConfiguration;
import dev.timerwheel.internal.endpoint.EndpointConfiguration;
import dev.timerwheel.internal.limits.LimitsConfiguration;
import dev.timerwheel.internal.method.MethodConfiguration;
import dev.timerwheel.internal.observe.ObserveConfiguration;
import dev.timerwheel.internal.reactor.ReactorHooks;
import dev.timerwheel.internal.scheduling.SchedulerConfiguration;
import dev.timerwheel.internal.server.ServerConfiguration;
import dev.timerwheel.internal.server.grpc.GrpcServerConfiguration;
import dev.timerwheel.internal.server.servlet.ServletConfiguration;
import dev.timerwheel.internal.server.webflux.WebFluxConfiguration;
import dev.timerwheel.internal.tx.CallerContextPostProcessor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.boot.system.JavaVersion;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** Internal. Provides the {@link TimerWheel} and a {@link TimerTemplate}, and imports each feature's own configuration. */
@AutoConfiguration(
        beforeName = {
            "org.springframework.boot.autoconfigure.web.reactive.error.ErrorWebFluxAutoConfiguration",
            "org.springframework.boot.webflux.autoconfigure.error.ErrorWebFluxAutoConfiguration"
        })
@ConditionalOnSwitch(value = "timer-wheel.enabled", byDefault = true)
@EnableConfigurationProperties({TimerWheelProperties.class, TimeoutProperties.class, OverloadProperties.class})
@Import({
    LimitsConfiguration.class,
    ObserveConfiguration.class,
    EndpointConfiguration.class,
    ReactorHooks.class,
    MethodConfiguration.class,
    SchedulerConfiguration.class,
    ServerConfiguration.class,
    ServletConfiguration.class,
    WebFluxConfiguration.class,
    CleanUpConfiguration.class,
    ClientsConfiguration.class,
    JdbcDeadlineConfiguration.class,
    R2dbcDeadlineConfiguration.class,
    HttpClientDeadlineConfiguration.class,
    FeignDeadlineConfiguration.class,
    WebClientDeadlineConfiguration.class,
    GrpcDeadlineConfiguration.class,
    GrpcServerConfiguration.class,
    RedisAdapter.class,
    MongoAdapter.class,
    KafkaAdapter.class,
    RabbitAdapter.class,
    ActiveMqAdapter.class,
    ElasticsearchDeadlineConfiguration.class,
    MailAdapter.class,
    AwsAdapter.class,
    OkHttpDeadlineConfiguration.class,
})
public final class TimerWheelAutoConfiguration {

    TimerWheelAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean
    TimerWheel timerWheel(
            TimerWheelProperties properties,
            TimeoutProperties timeouts,
            ObjectProvider<VirtualTime> virtualTime,
            Environment environment) {
        TimerWheel.Builder builder = TimerWheel.builder();
        set("loops", properties.loops(), builder::loops);
        set("max-pending-per-loop", properties.maxPendingPerLoop(), builder::maxPendingPerLoop);
        set("callback-threads", properties.callbackThreads(), builder::callbackThreads);
        set("lowres-resolution", properties.lowresResolution(), builder::lowresResolution);
        set("cleanup-grace", properties.cleanupGrace(), builder::cleanupGrace);
        set("timeouts.abandon-threads", timeouts.abandonThreads(), builder::abandonThreads);
        virtualTime.ifAvailable(builder::virtualTime);
        // Boot's own test for this, Threading, is in different packages in Boot 3 and 4.
        if (environment.getProperty("spring.threads.virtual.enabled", boolean.class, false)
                && JavaVersion.getJavaVersion().isEqualOrNewerThan(JavaVersion.TWENTY_ONE)) {
            WheelInternals.threadPerCallback(
                    builder, new VirtualThreadTaskExecutor("timer-wheel-callback-").getVirtualThreadFactory());
        }
        return builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    TimerTemplate timerTemplate(TimerWheel wheel) {
        return new TimerTemplate(wheel);
    }

    @Bean
    TimerWheelLifecycle timerWheelLifecycle(TimerWheel wheel) {
        return new TimerWheelLifecycle(wheel);
    }

    /** Outside the aspect's switch, because a template's abandoned calls need it too. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static CallerContextPostProcessor timerWheelCallerContext(
            ObjectProvider<TaskDecorator> decorators, Environment environment) {
        return new CallerContextPostProcessor(
                decorators, ClientSwitch.of(environment).isOn(ClientKind.JDBC));
    }

    /** Passes a property to the builder, whose objection then names the property. */
    private static <T> void set(String property, @Nullable T value, Consumer<T> setter) {
        if (value != null) {
            try {
                setter.accept(value);
            } catch (IllegalArgumentException e) {
                throw new InvalidConfigurationPropertyValueException("timer-wheel." + property, value, e.getMessage());
            }
        }
    }
}
