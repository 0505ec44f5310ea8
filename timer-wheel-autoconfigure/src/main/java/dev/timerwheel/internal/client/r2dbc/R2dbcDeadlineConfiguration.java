package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.JdbcDeadlineProperties;
import java.time.Duration;
import java.util.Objects;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Carries deadlines to R2DBC. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"io.r2dbc.spi.ConnectionFactory", "reactor.core.publisher.Mono"})
public class R2dbcDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.R2DBC)
    static R2dbcAdapter timerWheelR2dbcAdapter(Environment environment) {
        Duration commitGrace = JdbcDeadlineProperties.of(environment).parseCommitGrace();
        return new R2dbcAdapter(Objects.requireNonNullElse(commitGrace, Session.FOR_EVER));
    }
}
