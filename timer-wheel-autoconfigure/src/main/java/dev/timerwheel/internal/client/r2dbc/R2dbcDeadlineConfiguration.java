package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import java.time.Duration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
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
        Binder binder = Binder.get(environment);
        String name = "timer-wheel.jdbc.commit-grace";
        boolean none = binder.bind(name, String.class).orElse("").strip().equalsIgnoreCase("none");
        return new R2dbcAdapter(
                none ? Session.FOR_EVER : binder.bind(name, Duration.class).orElse(Duration.ofSeconds(10)));
    }
}
