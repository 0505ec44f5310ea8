package dev.timerwheel.internal.client.feign;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the application's Feign clients. Spring Cloud's types are known by name, as Feign runs without. */
record FeignSurvey(ConfigurableListableBeanFactory beans, Environment environment) implements ClientSurvey {

    private static final String ANNOTATION = "org.springframework.cloud.openfeign.FeignClient";
    private static final String CONTEXTS = "feignContext";

    @Override
    public ClientKind kind() {
        return ClientKind.FEIGN;
    }

    @Override
    public List<Client> clients() {
        List<Client> clients = new ArrayList<>();
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = beans.getType(name, false);
            if (type != null
                    && type.isInterface()
                    && MergedAnnotations.from(type).isPresent(ANNOTATION)) {
                clients.add(
                        new Client(name, shortfall(MergedAnnotations.from(type).get(ANNOTATION))));
            } else if (isFeignProxy(beans.getSingleton(name))) {
                clients.add(
                        new Client(name, false, "It was built with Feign's own builder. Declare it as a @FeignClient"));
            }
        }
        return clients;
    }

    private static boolean isFeignProxy(@Nullable Object bean) {
        return bean != null
                && Proxy.isProxyClass(bean.getClass())
                && Proxy.getInvocationHandler(bean).getClass().getName().startsWith("feign.");
    }

    private @Nullable String shortfall(MergedAnnotation<?> declaration) {
        if (environment.getProperty("spring.cloud.openfeign.circuitbreaker.enabled", Boolean.class, false)) {
            return "A circuit breaker may send the request from a thread of its own, which has no deadline";
        }
        String id = declaration.getString("contextId");
        feign.Client client =
                clientOf(environment.resolvePlaceholders(id.isEmpty() ? declaration.getString("name") : id));
        return DeadlineCapability.shortfall(client == null ? new feign.Client.Default(null, null) : client);
    }

    /** Each declaration has a context of its own, with perhaps its own client, from when it is first injected. */
    private feign.@Nullable Client clientOf(String id) {
        Object contexts = beans.getSingleton(CONTEXTS);
        if (contexts != null) {
            Method names = ClassUtils.getMethod(contexts.getClass(), "getContextNames");
            if (((Set<?>) Objects.requireNonNull(ReflectionUtils.invokeMethod(names, contexts))).contains(id)) {
                Method get = ClassUtils.getMethod(contexts.getClass(), "getInstance", String.class, Class.class);
                return (feign.Client) ReflectionUtils.invokeMethod(get, contexts, id, feign.Client.class);
            }
        }
        for (String name : beans.getBeanNamesForType(feign.Client.class, false, false)) {
            if (beans.getSingleton(name) instanceof feign.Client shared) {
                return shared;
            }
        }
        return null;
    }
}
