package dev.timerwheel.internal.client.http;

import dev.timerwheel.internal.client.FinishingBuilder;
import dev.timerwheel.internal.client.ServiceGroups;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.WebClient;

/** Internal. Makes each {@code WebClient} that is a bean, or is built by one, heed the deadline. */
public final class ReactiveClients implements BeanPostProcessor, PriorityOrdered {

    private static final String SPRINGS_CLIENT = "org.springframework.web.reactive.function.client.DefaultWebClient";

    private static final String SPRINGS_BUILDER = SPRINGS_CLIENT + "Builder";

    private final BudgetHeader header;

    /** Takes the name of the header that carries the budget, or null to send none. */
    public ReactiveClients(@Nullable String header) {
        this.header = new BudgetHeader(header);
        BlockedCaller.install();
    }

    /** Comes before any advice, which would hide the client behind a proxy. */
    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return switch (bean.getClass().getName()) {
            case SPRINGS_CLIENT -> adapt(bean);
            case SPRINGS_BUILDER -> FinishingBuilder.around(WebClient.Builder.class, bean, this::adapt);
            default -> bean;
        };
    }

    /** Returns which rule a {@code WebClient}, or any client on a connector, cannot meet; null if it meets all. */
    public static @Nullable String shortfall(@Nullable Object clientOrConnector) {
        Object connector = clientOrConnector;
        if (connector != null && connector.getClass().getName().equals(SPRINGS_CLIENT)) {
            String hidden = SpringField.shortfall(SpringField.CONNECTOR);
            if (hidden != null) {
                return hidden;
            }
            connector = SpringField.CONNECTOR.read(((WebClient) connector).mutate(), Object.class);
        }
        // Where none is set, Spring and Boot prefer Reactor Netty.
        boolean onNetty = connector == null
                ? ClassUtils.isPresent("reactor.netty.http.client.HttpClient", ReactiveClients.class.getClassLoader())
                : connector.getClass().getName().endsWith(".ReactorClientHttpConnector");
        return onNetty
                ? null
                : "The caller is released, but the connection may stay open, as the JDK's does once the body has"
                        + " begun, and Apache's even before. Use WebClient on Reactor Netty";
    }

    /** Returns the bean for the service groups that use {@code WebClient}. */
    public FactoryBean<?> serviceGroups() {
        return new ServiceGroups(
                ServiceGroups.WEB_CLIENT, builder -> ((WebClient.Builder) builder).filters(this::surround));
    }

    private Object adapt(Object client) {
        return ((WebClient) client).mutate().filters(this::surround).build();
    }

    /** The application's filters may wait, retry or change threads, so one of ours goes on each side of them. */
    private void surround(List<ExchangeFilterFunction> filters) {
        filters.removeIf(filter -> filter instanceof CancelFilter || filter instanceof BudgetFilter);
        filters.add(0, new CancelFilter());
        filters.add(new BudgetFilter(header));
    }
}
