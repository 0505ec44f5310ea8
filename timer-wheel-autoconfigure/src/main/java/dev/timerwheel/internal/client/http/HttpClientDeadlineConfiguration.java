package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.HttpSurvey;
import dev.timerwheel.internal.client.SentHeader;
import dev.timerwheel.internal.client.ServiceGroups;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Carries deadlines to HTTP clients. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
public class HttpClientDeadlineConfiguration {

    @Bean
    HttpSurvey timerWheelHttpSurvey(ConfigurableListableBeanFactory beans) {
        return new HttpSurvey(beans);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClient(ClientKind.HTTP)
    static class Blocking {

        @Bean
        static BlockingClients timerWheelBlockingClients(Environment environment) {
            return new BlockingClients(SentHeader.of(environment));
        }

        @Bean
        @ConditionalOnClass(name = ServiceGroups.REST_CLIENT)
        static FactoryBean<?> timerWheelRestClientGroups(BlockingClients clients) {
            return clients.serviceGroups();
        }
    }
}
