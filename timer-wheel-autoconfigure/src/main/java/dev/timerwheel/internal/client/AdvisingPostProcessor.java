package dev.timerwheel.internal.client;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.function.Function;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ClassUtils;

/** Internal. Puts an adapter's advice around every bean of one type. */
public final class AdvisingPostProcessor<T> implements BeanPostProcessor {

    private final Class<T> type;
    private final Function<T, MethodInterceptor> advice;

    public AdvisingPostProcessor(Class<T> type, Function<T, MethodInterceptor> advice) {
        this.type = type;
        this.advice = advice;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (!type.isInstance(bean)) {
            return bean;
        }
        ProxyFactory proxy = new ProxyFactory(bean);
        // Applications inject these beans by their class, and Boot finds a pool's meters by it.
        proxy.setProxyTargetClass(isExtensible(ClassUtils.getUserClass(bean)));
        proxy.addAdvice(advice.apply(type.cast(bean)));
        return proxy.getProxy();
    }

    /** A subclass cannot pass a final method on to the bean. */
    private static boolean isExtensible(Class<?> type) {
        boolean hasFinalMethod = Arrays.stream(type.getMethods())
                .anyMatch(method ->
                        method.getDeclaringClass() != Object.class && Modifier.isFinal(method.getModifiers()));
        boolean onlyPrivateConstructors = Arrays.stream(type.getDeclaredConstructors())
                .allMatch(constructor -> Modifier.isPrivate(constructor.getModifiers()));
        return !(Modifier.isFinal(type.getModifiers()) || hasFinalMethod || onlyPrivateConstructors);
    }
}
