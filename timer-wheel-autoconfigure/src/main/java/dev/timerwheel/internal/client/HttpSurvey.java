package dev.timerwheel.internal.client;

import dev.timerwheel.internal.client.http.BlockingClients;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Internal. Finds the beans that are HTTP clients, and those of the application that build one for themselves. */
public final class HttpSurvey implements ClientSurvey {

    private final ConfigurableListableBeanFactory beans;

    public HttpSurvey(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public ClientKind kind() {
        return ClientKind.HTTP;
    }

    @Override
    public List<Client> clients() {
        List<Client> clients = new ArrayList<>();
        for (String name : beans.getBeanDefinitionNames()) {
            if (!ScopedProxyUtils.isScopedTarget(name)) {
                asClient(name).or(() -> asOwnerOfOne(name)).ifPresent(clients::add);
            }
        }
        return clients;
    }

    private Optional<Client> asClient(String name) {
        Class<?> type = beans.getType(name, false);
        if (type == null) {
            return Optional.empty();
        }
        if (RestClient.class.isAssignableFrom(type) || RestTemplate.class.isAssignableFrom(type)) {
            Object client = beneathAdvice(beans.getSingleton(name));
            return Optional.of(new Client(
                    name, client == null || client instanceof FactoryBean ? null : BlockingClients.shortfall(client)));
        }
        return Optional.empty();
    }

    /** Boot always has its builders, so they count only where a bean has asked for one. */
    private Optional<Client> asBuilder(String name) {
        Class<?> type = beans.getType(name, false);
        if (type == null) {
            return Optional.empty();
        }
        if (RestClient.Builder.class.isAssignableFrom(type) || BlockingClients.isTemplateBuilder(type)) {
            return Optional.of(new Client(name, shortfallOfBootsFactory()));
        }
        return Optional.empty();
    }

    private Optional<Client> asOwnerOfOne(String name) {
        Object bean = beans.getSingleton(name);
        if (!isServiceProxy(bean)) {
            boolean applications = bean != null && !bean.getClass().getName().startsWith("org.springframework.");
            return applications && asBuilder(name).isEmpty()
                    ? builtFrom(name, dependencies(name).map(this::asBuilder))
                    : Optional.empty();
        }
        if (isInServiceGroup(name, Objects.requireNonNull(bean))) {
            return Optional.of(new Client(name, shortfallOfBootsFactory()));
        }
        return builtFrom(name, dependencies(name).map(source -> asClient(source).or(() -> asBuilder(source))))
                .or(() -> Optional.of(new Client(
                        name,
                        "Its @Bean method takes no client or builder, so its client may be out of reach."
                                + " Give it Boot's RestClient.Builder or WebClient.Builder as a parameter")));
    }

    private static Optional<Client> builtFrom(String name, Stream<Optional<Client>> candidates) {
        List<Client> sources = candidates.flatMap(Optional::stream).toList();
        Optional<String> shortfall =
                sources.stream().map(Client::shortfall).filter(Objects::nonNull).findFirst();
        return sources.isEmpty() ? Optional.empty() : Optional.of(new Client(name, shortfall.orElse(null)));
    }

    private Stream<String> dependencies(String name) {
        return Arrays.stream(beans.getDependenciesForBean(name)).filter(beans::containsBeanDefinition);
    }

    private @Nullable String shortfallOfBootsFactory() {
        Object builder = beans.getSingleton("clientHttpRequestFactoryBuilder");
        return BlockingClients.shortfallOfBuilt(builder);
    }

    /** Spring names these "group#interface". Nothing else marks them once they are compiled ahead of time. */
    private static boolean isInServiceGroup(String name, Object proxy) {
        return name.contains("#") && is(proxy.getClass(), name.substring(name.lastIndexOf('#') + 1));
    }

    private static boolean isServiceProxy(@Nullable Object bean) {
        return beneathAdvice(bean) instanceof Advised proxy
                && Arrays.stream(proxy.getAdvisors())
                        .anyMatch(advisor ->
                                advisor.getAdvice().getClass().getName().endsWith("$HttpServiceMethodInterceptor"));
    }

    private static @Nullable Object beneathAdvice(@Nullable Object bean) {
        Object target = bean == null ? null : AopProxyUtils.getSingletonTarget(bean);
        return target == null ? bean : beneathAdvice(target);
    }

    /** By name, for types that the application may lack. */
    private static boolean is(Class<?> type, String name) {
        return type.getName().equals(name)
                || ClassUtils.getAllInterfacesForClassAsSet(type).stream()
                        .anyMatch(implemented -> implemented.getName().equals(name));
    }
}
