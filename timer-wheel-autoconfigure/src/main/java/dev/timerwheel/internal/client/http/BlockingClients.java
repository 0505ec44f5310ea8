package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.Callbacks;
import dev.timerwheel.internal.client.FinishingBuilder;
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
import org.springframework.http.client.AbstractClientHttpRequestFactoryWrapper;
import org.springframework.http.client.BufferingClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Internal. Makes each {@code RestClient} and {@code RestTemplate} that is a bean, or is built by one, heed the deadline. */
public final class BlockingClients implements BeanPostProcessor, PriorityOrdered {

    static final String SIMPLE_SHORTFALL = "HttpURLConnection cannot be closed during a read of the body, so that"
            + " read can outlast the deadline. Use another request factory, such as JdkClientHttpRequestFactory";

    /** Where Boot 3 and Boot 4 have {@code RestTemplateBuilder} and its customizer. */
    static final List<String> TEMPLATE_PACKAGES =
            List.of("org.springframework.boot.web.client", "org.springframework.boot.restclient");

    private static final String SPRINGS_BUILDER = "org.springframework.web.client.DefaultRestClientBuilder";

    private final BudgetHeader header;

    /** Takes the name of the header that carries the budget, or null to send none. */
    public BlockingClients(@Nullable String header) {
        this.header = new BudgetHeader(header);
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
        if (SpringField.CLIENT_FACTORY.isDeclaredBy(bean)) {
            return adapt((RestClient) bean);
        }
        if (bean.getClass().getName().equals(SPRINGS_BUILDER)) {
            return FinishingBuilder.around(RestClient.Builder.class, bean, client -> adapt((RestClient) client));
        }
        return isTemplateBuilder(bean.getClass()) ? withCustomizer(bean) : bean;
    }

    public static boolean isTemplateBuilder(Class<?> type) {
        return type.getName().endsWith(".RestTemplateBuilder") && TEMPLATE_PACKAGES.contains(type.getPackageName());
    }

    /** Returns which rule a {@code RestClient} or {@code RestTemplate} cannot meet, or null if it meets all. */
    public static @Nullable String shortfall(Object client) {
        SpringField field = client instanceof RestTemplate ? SpringField.TEMPLATE_FACTORY : SpringField.CLIENT_FACTORY;
        ClientHttpRequestFactory factory = field.read(client, ClientHttpRequestFactory.class);
        if (factory == null) {
            return Objects.requireNonNullElse(
                    SpringField.shortfall(field),
                    "It is not one of Spring's own clients, so its request factory is out of reach");
        }
        String hidden = null;
        while (factory instanceof DeadlineRequestFactory || factory instanceof BufferingClientHttpRequestFactory) {
            if (factory instanceof BufferingClientHttpRequestFactory) {
                hidden = SpringField.shortfall(SpringField.BUFFERED_REQUEST, SpringField.BUFFERED_RESPONSE);
            }
            factory = ((AbstractClientHttpRequestFactoryWrapper) factory).getDelegate();
        }
        if (Transport.of(factory) == Transport.UNKNOWN) {
            return "A late request is refused, but one that is under way may not be stopped on "
                    + factory.getClass().getName();
        }
        return hidden != null ? hidden : shortfallOf(Transport.of(factory));
    }

    /** The same for the clients that Boot's builders make, given its builder of request factories if there is one. */
    public static @Nullable String shortfallOfBuilt(@Nullable Object factoryBuilder) {
        String hidden = SpringField.shortfall(SpringField.CLIENT_FACTORY, SpringField.TEMPLATE_FACTORY);
        return hidden != null || factoryBuilder == null ? hidden : shortfallOf(Transport.of(factoryBuilder));
    }

    /** Returns the bean for the service groups that use {@code RestClient}. */
    public FactoryBean<?> serviceGroups() {
        return new ServiceGroups(ServiceGroups.REST_CLIENT, group -> {
            RestClient.Builder builder = (RestClient.Builder) group;
            adaptedFactory(SpringField.CLIENT_FACTORY, builder.build()).ifPresent(builder::requestFactory);
        });
    }

    private static @Nullable String shortfallOf(Transport transport) {
        String hidden = transport.whyHidden();
        return hidden == null && transport == Transport.SIMPLE ? SIMPLE_SHORTFALL : hidden;
    }

    private RestClient adapt(RestClient client) {
        return adaptedFactory(SpringField.CLIENT_FACTORY, client)
                .map(factory -> client.mutate().requestFactory(factory).build())
                .orElse(client);
    }

    /** The template's getter would return the factory with the interceptors around it. */
    private void adapt(RestTemplate template) {
        adaptedFactory(SpringField.TEMPLATE_FACTORY, template).ifPresent(template::setRequestFactory);
    }

    /**
     * Empty if the client is adapted already, or its factory is out of reach. A proxy or a mock has none, and the target
     * of a scoped proxy is a bean itself.
     */
    private Optional<ClientHttpRequestFactory> adaptedFactory(SpringField field, Object client) {
        ClientHttpRequestFactory own = field.read(client, ClientHttpRequestFactory.class);
        return Optional.ofNullable(own)
                .map(factory -> DeadlineRequestFactory.around(factory, header))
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
