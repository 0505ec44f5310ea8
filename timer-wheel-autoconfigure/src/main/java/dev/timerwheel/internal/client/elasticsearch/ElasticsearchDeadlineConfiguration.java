package dev.timerwheel.internal.client.elasticsearch;

import dev.timerwheel.internal.Classes;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import dev.timerwheel.internal.client.ConditionalOnClient;
import java.util.Arrays;
import java.util.List;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adapts the low-level client that Boot 3 builds Elasticsearch's others on, and that of Boot 4. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClient(ClientKind.ELASTICSEARCH)
public final class ElasticsearchDeadlineConfiguration {

    private static final String CLIENT = "co.elastic.clients.elasticsearch.ElasticsearchClient";
    private static final String REST = "org.elasticsearch.client.RestClient";
    private static final String REST5 = "co.elastic.clients.transport.rest5_client.low_level.Rest5Client";

    ElasticsearchDeadlineConfiguration() {}

    @Bean
    @ConditionalOnClass(name = REST)
    static ElasticsearchAdapter timerWheelElasticsearchRestAdapter() {
        return new ElasticsearchAdapter(REST, null);
    }

    @Bean
    @ConditionalOnClass(name = REST5)
    static ElasticsearchAdapter timerWheelElasticsearchRest5Adapter() {
        return new ElasticsearchAdapter(
                REST5, "Its cancel does not close a reused connection, so the server is not told to stop");
    }

    /** Lists the clients whose low-level client the application keeps to itself. */
    @Bean
    @ConditionalOnClass(name = CLIENT)
    ClientSurvey timerWheelElasticsearchSurvey(ListableBeanFactory beans, List<ElasticsearchAdapter> adapters) {
        return new ClientSurvey() {
            @Override
            public ClientKind kind() {
                return ClientKind.ELASTICSEARCH;
            }

            @Override
            public List<Client> clients() {
                Class<?> type = Classes.load(CLIENT);
                return Arrays.stream(beans.getBeanNamesForType(type, true, false))
                        .filter(name -> adapters.stream()
                                .allMatch(adapter -> adapter.clients().isEmpty()))
                        .map(name -> new Client(name, false, "Make its RestClient or Rest5Client a bean"))
                        .toList();
            }
        };
    }
}
