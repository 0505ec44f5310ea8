package dev.timerwheel.internal.client;

import dev.timerwheel.internal.Classes;
import java.lang.reflect.Method;
import java.util.function.Consumer;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ReflectionUtils;

/** Internal. Makes the configurer that reaches the groups of {@code @ImportHttpServices}, which Spring 7 added. */
public final class ServiceGroups implements FactoryBean<Object> {

    public static final String REST_CLIENT =
            "org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer";
    public static final String WEB_CLIENT =
            "org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer";

    private static final String GROUPS = "org.springframework.web.service.registry.HttpServiceGroupConfigurer$Groups";
    private static final String CALLBACK =
            "org.springframework.web.service.registry.HttpServiceGroupConfigurer$ClientCallback";

    private final Class<?> configurer;
    private final Consumer<Object> adaptBuilder;

    public ServiceGroups(String configurer, Consumer<Object> adaptBuilder) {
        this.configurer = Classes.load(configurer);
        this.adaptBuilder = adaptBuilder;
    }

    @Override
    public Object getObject() throws NoSuchMethodException {
        Class<?> callback = Classes.load(CALLBACK);
        Method forEachClient = Classes.load(GROUPS).getMethod("forEachClient", callback);
        return Callbacks.of(
                configurer,
                groups -> ReflectionUtils.invokeMethod(forEachClient, groups, Callbacks.of(callback, adaptBuilder)));
    }

    @Override
    public Class<?> getObjectType() {
        return configurer;
    }
}
