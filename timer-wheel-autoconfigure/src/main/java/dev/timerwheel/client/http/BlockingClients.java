package dev.timerwheel.client.http;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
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

    public static final String SIMPLE_SHORTFALL =
            "HttpURLConnection cannot be closed during a read of the body, so that"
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
        if (bean instanceof RestTemplate template && isPlain(template)) {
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
        ClientHttpRequestFactory factory;
        if (client instanceof RestTemplate template && isPlain(template)) {
            factory = factoryOf(template);
        } else if (SpringField.CLIENT_FACTORY.isDeclaredBy(client)) {
            factory = factoryOf((RestClient) client);
        } else {
            return "It is not one of Spring's own clients, so its request factory is out of reach";
        }
        while (factory instanceof DeadlineRequestFactory || factory instanceof BufferingClientHttpRequestFactory) {
            factory = ((AbstractClientHttpRequestFactoryWrapper) factory).getDelegate();
        }
        return switch (Transport.of(factory)) {
            case SIMPLE -> SIMPLE_SHORTFALL;
            case UNKNOWN ->
                "A late request is refused, but one that is under way may not be stopped on "
                        + factory.getClass().getName();
            default -> null;
        };
    }

    /** Returns the bean for the service groups that use {@code RestClient}. */
    public FactoryBean<?> serviceGroups() {
        return new ServiceGroups(ServiceGroups.REST_CLIENT, group -> {
            RestClient.Builder builder = (RestClient.Builder) group;
            builder.requestFactory(DeadlineRequestFactory.around(factoryOf(builder.build()), header));
        });
    }

    /** A proxy or a mock was never constructed, and has no factory. The target of a scoped proxy is a bean itself. */
    private static boolean isPlain(RestTemplate template) {
        return SpringField.TEMPLATE_FACTORY.read(template) != null;
    }

    private static ClientHttpRequestFactory factoryOf(RestClient client) {
        return (ClientHttpRequestFactory) SpringField.CLIENT_FACTORY.of(client);
    }

    /** The getter would return the interceptors too. */
    private static ClientHttpRequestFactory factoryOf(RestTemplate template) {
        return (ClientHttpRequestFactory) SpringField.TEMPLATE_FACTORY.of(template);
    }

    private RestClient adapt(RestClient client) {
        ClientHttpRequestFactory own = factoryOf(client);
        ClientHttpRequestFactory adapted = DeadlineRequestFactory.around(own, header);
        return adapted == own ? client : client.mutate().requestFactory(adapted).build();
    }

    private void adapt(RestTemplate template) {
        template.setRequestFactory(DeadlineRequestFactory.around(factoryOf(template), header));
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
