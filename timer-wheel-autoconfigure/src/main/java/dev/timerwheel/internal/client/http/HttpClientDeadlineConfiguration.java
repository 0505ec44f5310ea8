package dev.timerwheel.internal.client.http;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.ServiceGroups;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Carries deadlines to {@code RestClient} and {@code RestTemplate}. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
public class HttpClientDeadlineConfiguration {

    /** For the factories that the application wraps by hand, whether or not the wiring is on. */
    @Bean
    @Lazy(false)
    static BudgetHeader timerWheelBudgetHeader(Environment environment, TimerWheel wheel) {
        return BudgetHeader.of(environment).useFor(wheel);
    }

    @Bean
    @ConditionalOnClient(ClientKind.HTTP)
    static BlockingClients timerWheelBlockingClients(Environment environment) {
        return new BlockingClients(BudgetHeader.of(environment));
    }

    @Bean
    @ConditionalOnClient(ClientKind.HTTP)
    @ConditionalOnClass(name = ServiceGroups.REST_CLIENT)
    static FactoryBean<?> timerWheelRestClientGroups(BlockingClients clients) {
        return clients.serviceGroups();
    }

    @Bean
    @ConditionalOnClient(ClientKind.HTTP)
    static HttpSurvey timerWheelHttpSurvey(ConfigurableListableBeanFactory beans) {
        return new HttpSurvey(beans);
    }
}
