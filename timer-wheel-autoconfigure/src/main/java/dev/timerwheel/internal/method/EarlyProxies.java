package dev.timerwheel.internal.method;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.util.ClassUtils;

/**
 * Shows post-processors the proxy of a timed bean that is in a circular reference.
 *
 * <p>Spring makes that proxy early, but then passes the raw bean to the post-processors, so {@code @Scheduled} and
 * every kind of listener would call the bean without its limits. {@link WheelTimeoutAdvisor}, as the first of them,
 * swaps the proxy in. This one, as the last, swaps the raw bean back, since Spring insists on getting that.
 */
final class EarlyProxies implements BeanPostProcessor {

    /** Annotations that never make a post-processor call the method on the finished bean. */
    private static final Pattern PASSIVE = Pattern.compile("(kotlin|dev\\.timerwheel)\\.[^.]*"
            + "|(java\\.lang|jakarta\\.(annotation|inject)|kotlin\\.jvm|org\\.springframework\\.(beans|lang))\\..*");

    private final Map<String, Advised> proxies = new ConcurrentHashMap<>();

    void note(String beanName, Advised proxy, ConfigurableBeanFactory beans) {
        proxies.put(beanName, proxy);
        // No order value gets behind the post-processors that Spring itself moves to the end.
        beans.addBeanPostProcessor(this);
    }

    /** Returns the proxy that has been handed out for this very bean, if any. */
    @Nullable
    Advised proxyOf(Object bean, String beanName) {
        Advised proxy = proxies.get(beanName);
        return proxy != null && AopProxyUtils.getSingletonTarget(proxy) == bean ? proxy : null;
    }

    /**
     * Returns an annotated method that the proxy cannot pass on, or null. A post-processor might refuse the proxy for
     * such a method and so stop start-up, where it accepts the raw bean.
     */
    static @Nullable Method findUnproxiedMethod(Advised proxy, Class<?> beanType) {
        return AnnotatedMethod.methodsOf(ClassUtils.getUserClass(beanType)).stream()
                .filter(method -> !Modifier.isStatic(method.getModifiers()) && !isPassedOn(method, proxy))
                .filter(method -> Arrays.stream(method.getAnnotations())
                        .map(Annotation::annotationType)
                        .anyMatch(type -> !PASSIVE.matcher(type.getName()).matches()))
                .findFirst()
                .orElse(null);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        Object raw = proxies.remove(beanName) == bean ? AopProxyUtils.getSingletonTarget(bean) : null;
        return raw != null ? raw : bean;
    }

    private static boolean isPassedOn(Method method, Advised proxy) {
        if (AopUtils.isCglibProxy(proxy)) {
            return !Modifier.isPrivate(method.getModifiers()) && !Modifier.isFinal(method.getModifiers());
        }
        return ClassUtils.hasMethod(proxy.getClass(), method.getName(), method.getParameterTypes());
    }
}
