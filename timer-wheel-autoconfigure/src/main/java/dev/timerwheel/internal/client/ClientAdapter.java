package dev.timerwheel.internal.client;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedObject;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryAware;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.SmartInstantiationAwareBeanPostProcessor;
import org.springframework.core.Ordered;

/**
 * Carries the deadline to every bean of one type, and lists those beans for the endpoint. A bean that cannot be adapted is
 * left alone with a warning, so that the application starts as it would without us.
 *
 * <p>To add one, give it {@link ConditionalOnClient} and {@code ConditionalOnClass}, and import it in the auto-configuration.
 */
public abstract class ClientAdapter<T>
        implements SmartInstantiationAwareBeanPostProcessor, BeanFactoryAware, Ordered, ClientSurvey {

    private static final Log LOG = LogFactory.getLog(ClientAdapter.class);
    private static final String MADE_EARLY =
            "It was made before Spring's post-processors or outside them, so no deadline applies to it";

    private final ClientKind kind;
    private final Class<T> type;
    private final Map<String, Client> seen = new ConcurrentHashMap<>();
    private final Set<String> adaptedEarly = ConcurrentHashMap.newKeySet();
    private @Nullable ConfigurableListableBeanFactory beans;

    protected ClientAdapter(ClientKind kind, Class<T> type) {
        this.kind = kind;
        this.type = type;
    }

    /**
     * Returns what takes the bean's place: the bean itself, once hooked, or a {@link SameClassProxy} of it.
     *
     * @throws UnreachableException to leave the bean alone
     */
    protected abstract Object adapt(T client);

    /** Returns which rule the bean cannot meet although it is adapted, or null if it meets all. */
    protected @Nullable String shortfall(T client) {
        return null;
    }

    /** Early, so as to get the client itself and not what a tracing or logging library wraps around it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public final void setBeanFactory(BeanFactory beanFactory) {
        beans = (ConfigurableListableBeanFactory) beanFactory;
    }

    /** Spring refuses to start if a bean in a circular reference is wrapped any later. */
    @Override
    public final Object getEarlyBeanReference(Object bean, String name) {
        Object adapted = postProcessAfterInitialization(bean, name);
        if (type.isInstance(bean)) {
            adaptedEarly.add(name);
        }
        return adapted;
    }

    @Override
    public final Object postProcessAfterInitialization(Object bean, String name) {
        // Each target of a scoped proxy comes through here as a bean.
        if (!type.isInstance(bean) || bean instanceof ScopedObject || adaptedEarly.remove(name)) {
            return bean;
        }
        String listed = ScopedProxyUtils.isScopedTarget(name) ? ScopedProxyUtils.getOriginalBeanName(name) : name;
        try {
            Object adapted = adapt(type.cast(bean));
            seen.put(listed, new Client(listed, shortfall(type.cast(bean))));
            return adapted;
        } catch (RuntimeException | LinkageError e) {
            boolean foreseen = e instanceof UnreachableException;
            Client unreached = new Client(listed, false, foreseen ? e.getMessage() : "Its adapter failed with " + e);
            if (!unreached.equals(seen.put(listed, unreached))) {
                LOG.warn(
                        "No deadline reaches the " + kind.label() + " client '" + listed + "', so a call can outlast"
                                + " its limit while it waits for it. " + unreached.shortfall(),
                        foreseen ? null : e);
            }
            return bean;
        }
    }

    @Override
    public final ClientKind kind() {
        return kind;
    }

    @Override
    public List<Client> clients() {
        ConfigurableListableBeanFactory factory = Objects.requireNonNull(beans);
        return ClientReach.beanNames(factory, type)
                .map(name -> seen.getOrDefault(
                        name,
                        // A lazy bean, or a factory's product, is adapted when it is made.
                        type.isInstance(factory.getSingleton(name))
                                ? new Client(name, false, MADE_EARLY)
                                : new Client(name, null)))
                .toList();
    }
}
