package dev.timerwheel.internal.client.okhttp;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.ClientAdapter;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.UnreachableException;
import okhttp3.OkHttpClient;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Adds a {@link DeadlineInterceptor} to each {@link OkHttpClient} bean, and to the clients of Spring AI's models. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "okhttp3.OkHttpClient")
@ConditionalOnClient(ClientKind.OKHTTP)
public class OkHttpDeadlineConfiguration {

    @Bean
    static ClientAdapter<OkHttpClient> timerWheelOkHttpAdapter(Environment environment) {
        BudgetHeader header = BudgetHeader.of(environment);
        return new ClientAdapter<>(ClientKind.OKHTTP, OkHttpClient.class) {
            @Override
            protected Object adapt(OkHttpClient client) {
                if (client.getClass() != OkHttpClient.class) {
                    throw new UnreachableException("It is a subclass of OkHttpClient, which a copy would not be");
                }
                return DeadlineInterceptor.addTo(client, header);
            }
        };
    }

    @Bean
    @ConditionalOnClass(name = ModelClients.OPENAI)
    static ModelClients timerWheelOpenAiClients(ConfigurableListableBeanFactory beans) {
        return new ModelClients(ModelClients.OPENAI, beans);
    }

    @Bean
    @ConditionalOnClass(name = ModelClients.ANTHROPIC)
    static ModelClients timerWheelAnthropicClients(ConfigurableListableBeanFactory beans) {
        return new ModelClients(ModelClients.ANTHROPIC, beans);
    }
}
