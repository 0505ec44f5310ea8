package dev.timerwheel.internal.client.webclient;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.FinishingBuilder;
import dev.timerwheel.internal.client.ServiceGroups;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.function.client.WebClient;

/** Carries deadlines to each {@code WebClient} that is a bean, or is built by one. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClient(ClientKind.HTTP)
@ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
public class WebClientDeadlineConfiguration {

    @Bean
    static WebClientAdapter<WebClient> timerWheelWebClients(Environment environment) {
        DeadlineFilters filters = new DeadlineFilters(BudgetHeader.of(environment));
        return new WebClientAdapter<>(WebClient.class, WebClient::mutate, filters::addTo);
    }

    @Bean
    static WebClientAdapter<WebClient.Builder> timerWheelWebClientBuilders(Environment environment) {
        DeadlineFilters filters = new DeadlineFilters(BudgetHeader.of(environment));
        return new WebClientAdapter<>(
                WebClient.Builder.class,
                builder -> builder,
                builder -> FinishingBuilder.around(
                        WebClient.Builder.class, builder, built -> filters.addTo((WebClient) built)));
    }

    @Bean
    @ConditionalOnClass(name = ServiceGroups.WEB_CLIENT)
    static FactoryBean<?> timerWheelWebClientGroups(Environment environment) {
        DeadlineFilters filters = new DeadlineFilters(BudgetHeader.of(environment));
        return new ServiceGroups(ServiceGroups.WEB_CLIENT, builder -> filters.addTo((WebClient.Builder) builder));
    }
}
