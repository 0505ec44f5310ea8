package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.BudgetHeader;
import dev.timerwheel.internal.client.Callbacks;
import dev.timerwheel.internal.client.FinishingBuilder;
import dev.timerwheel.internal.client.PrivateField;
import dev.timerwheel.internal.client.ServiceGroups;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Makes each {@code RestClient} and {@code RestTemplate} that is a bean, or is built by one, heed the deadline. */
final class BlockingClients implements BeanPostProcessor, PriorityOrdered {

    /** Where Boot 3 and Boot 4 have {@code RestTemplateBuilder} and its customizer. */
    private static final List<String> TEMPLATE_PACKAGES =
            List.of("org.springframework.boot.web.client", "org.springframework.boot.restclient");

    private static final String SPRINGS_CLIENT = "org.springframework.web.client.DefaultRestClient";
    private static final PrivateField<ClientHttpRequestFactory> CLIENT_FACTORY =
            new PrivateField<>(SPRINGS_CLIENT, "clientRequestFactory", ClientHttpRequestFactory.class);

    /** The template's getter would return the factory with the interceptors around it. */
    private static final PrivateField<ClientHttpRequestFactory> TEMPLATE_FACTORY = new PrivateField<>(
            "org.springframework.http.client.support.HttpAccessor", "requestFactory", ClientHttpRequestFactory.class);

    private final BudgetHeader header;

    BlockingClients(BudgetHeader header) {
        this.header = header;
    }

    /** Comes before any advice, which would hide the client behind a proxy. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof RestTemplate template) {
            adapt(template);
            return template;
        }
        if (bean instanceof RestClient client) {
            return adapt(client);
        }
        if (bean.getClass().getName().equals(SPRINGS_CLIENT + "Builder")) {
            return FinishingBuilder.around(RestClient.Builder.class, bean, client -> adapt((RestClient) client));
        }
        return isTemplateBuilder(bean.getClass()) ? withCustomizer(bean) : bean;
    }

    /** Returns which rule a {@code RestClient} or {@code RestTemplate} cannot meet, or null if it meets all. */
    static @Nullable String shortfall(Object client) {
        PrivateField<ClientHttpRequestFactory> field =
                client instanceof RestTemplate ? TEMPLATE_FACTORY : CLIENT_FACTORY;
        ClientHttpRequestFactory factory = field.get(client);
        return factory != null
                ? DeadlineRequestFactory.shortfall(factory)
                : Objects.requireNonNullElse(
                        field.whyMissing(),
                        "It is not one of Spring's own clients, so its request factory is out of reach");
    }

    /** The same for the clients that Boot's builders make, given its builder of request factories if there is one. */
    static @Nullable String shortfallOfBuilt(@Nullable Object factoryBuilder) {
        String missing = PrivateField.whyAnyIsMissing(CLIENT_FACTORY, TEMPLATE_FACTORY);
        // A builder of the application's own says nothing of what it builds.
        return missing != null
                        || factoryBuilder == null
                        || Transport.of(factoryBuilder).getClass() == Transport.class
                ? missing
                : Transport.of(factoryBuilder).shortfall();
    }

    static boolean isTemplateBuilder(Class<?> type) {
        return type.getName().endsWith(".RestTemplateBuilder") && TEMPLATE_PACKAGES.contains(type.getPackageName());
    }

    /** Returns the bean for the service groups that use {@code RestClient}. */
    FactoryBean<?> serviceGroups() {
        return new ServiceGroups(ServiceGroups.REST_CLIENT, group -> {
            RestClient.Builder builder = (RestClient.Builder) group;
            adaptedFactory(CLIENT_FACTORY, builder.build()).ifPresent(builder::requestFactory);
        });
    }

    private RestClient adapt(RestClient client) {
        return adaptedFactory(CLIENT_FACTORY, client)
                .map(factory -> client.mutate().requestFactory(factory).build())
                .orElse(client);
    }

    private void adapt(RestTemplate template) {
        adaptedFactory(TEMPLATE_FACTORY, template).ifPresent(template::setRequestFactory);
    }

    /**
     * Empty if the client is adapted already, or its factory is out of reach. A proxy or a mock has none, and the target
     * of a scoped proxy is a bean itself.
     */
    private Optional<ClientHttpRequestFactory> adaptedFactory(
            PrivateField<ClientHttpRequestFactory> field, Object client) {
        ClientHttpRequestFactory own = field.get(client);
        return Optional.ofNullable(own)
                .map(factory -> DeadlineRequestFactory.around(factory, () -> header))
                .filter(adapted -> adapted != own);
    }

    private Object withCustomizer(Object builder) {
        String customizerType = builder.getClass().getPackageName() + ".RestTemplateCustomizer";
        Class<?> type =
                ClassUtils.resolveClassName(customizerType, builder.getClass().getClassLoader());
        Object customizer = Callbacks.of(type, template -> adapt((RestTemplate) template));
        Method add = ClassUtils.getMethod(builder.getClass(), "additionalCustomizers", Collection.class);
        return Objects.requireNonNull(ReflectionUtils.invokeMethod(add, builder, List.of(customizer)));
    }
}
