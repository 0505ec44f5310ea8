package dev.timerwheel.internal.client.r2dbc;

import dev.timerwheel.internal.client.AdvisingPostProcessor;
import dev.timerwheel.internal.client.BeanSurvey;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import dev.timerwheel.internal.client.ConditionalOnClient;
import io.r2dbc.spi.ConnectionFactory;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Carries deadlines to R2DBC. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"io.r2dbc.spi.ConnectionFactory", "reactor.core.publisher.Mono"})
public class R2dbcDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.R2DBC)
    static AdvisingPostProcessor<ConnectionFactory> timerWheelR2dbcPostProcessor() {
        return new AdvisingPostProcessor<>(ConnectionFactory.class, factory -> new ConnectionFactoryAdvice());
    }

    @Bean
    ClientSurvey timerWheelR2dbcSurvey(ConfigurableListableBeanFactory beans) {
        return new BeanSurvey<>(ClientKind.R2DBC, beans, ConnectionFactory.class, ConnectionFactoryAdvice::shortfall);
    }
}
