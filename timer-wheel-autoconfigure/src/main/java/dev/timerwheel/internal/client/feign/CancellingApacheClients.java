package dev.timerwheel.internal.client.feign;

import org.springframework.beans.factory.config.BeanPostProcessor;

/** Internal. Lets Feign's requests be cancelled on each of Apache's clients that is a bean, as Spring Cloud's is. */
public final class CancellingApacheClients implements BeanPostProcessor {

    // Both by name, so that an application without Apache's client loads neither. The first is package-private, so
    // nobody can have injected the bean by that type.
    private static final String APACHES = "org.apache.hc.client5.http.impl.classic.InternalHttpClient";
    private static final String OURS = "dev.timerwheel.internal.client.feign.CancellingApacheClient";

    /** Returns whether this client would hand over its requests, as a bean. */
    public static boolean covers(Object client) {
        return isCancelling(client) || client.getClass().getName().equals(APACHES);
    }

    static boolean isCancelling(Object client) {
        return client.getClass().getName().equals(OURS);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean.getClass().getName().equals(APACHES) ? CancellingApacheClient.around(bean) : bean;
    }
}
