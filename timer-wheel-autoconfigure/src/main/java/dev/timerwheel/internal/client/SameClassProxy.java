package dev.timerwheel.internal.client;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Wraps a bean so that it can still be injected by its class, and cast to it. */
public final class SameClassProxy {

    /** For each class that can be extended, the fields that other code can read. Connections are wrapped often. */
    private static final ClassValue<List<Field>> OPEN_FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            requireExtensible(type);
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> (field.getModifiers() & (Modifier.STATIC | Modifier.PRIVATE)) == 0
                            && field.trySetAccessible());
            return fields;
        }
    };

    /** These would run on the proxy's own fields. Only the bean itself calls one that is protected. */
    private static final ClassValue<List<String>> FINAL_METHODS = new ClassValue<>() {
        @Override
        protected List<String> computeValue(Class<?> type) {
            int hidden = Modifier.STATIC | Modifier.PRIVATE | Modifier.PROTECTED;
            return Arrays.stream(ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
                    .filter(method -> Modifier.isFinal(method.getModifiers()) && (method.getModifiers() & hidden) == 0)
                    .map(Method::getName)
                    .toList();
        }
    };

    private SameClassProxy() {}

    /**
     * Returns an instance of the bean's class that passes every call through the advice to the bean.
     *
     * @param markers further interfaces for the proxy
     * @throws UnreachableException if no subclass can stand in for the bean
     */
    public static Object of(Object bean, MethodInterceptor advice, Class<?>... markers) {
        return despite(null, bean, advice, markers);
    }

    /** Like {@link #of}, for a bean with one final method, whose effect on the proxy the advice passes on. */
    public static Object despite(
            @Nullable String finalMethod, Object bean, MethodInterceptor advice, Class<?>... markers) {
        Class<?> type = ClassUtils.getUserClass(bean);
        ProxyFactory factory = new ProxyFactory(bean);
        Arrays.stream(markers).forEach(factory::addInterface);
        factory.addAdvice(advice);
        // A package-private method can only be overridden from its class's own loader.
        ClassLoader own = type.getClassLoader();
        ClassLoader loader = own != null && ClassUtils.isVisible(SameClassProxy.class, own)
                ? own
                : SameClassProxy.class.getClassLoader();
        if (type.isHidden() || Proxy.isProxyClass(type)) {
            return factory.getProxy(loader); // no code can name the class of a lambda or of a proxy
        }
        List<Field> fields = OPEN_FIELDS.get(type);
        for (String method : FINAL_METHODS.get(type)) {
            if (!method.equals(finalMethod)) {
                throw unreachable(type, "its method " + method + " is final");
            }
        }
        factory.setProxyTargetClass(true);
        factory.setOptimize(finalMethod != null); // else Spring warns of it
        Object proxy = factory.getProxy(loader);
        // No constructor has run for the proxy.
        fields.forEach(field -> ReflectionUtils.setField(field, proxy, ReflectionUtils.getField(field, bean)));
        return proxy;
    }

    /** Lets the call go on to the bean, from work that may only throw an {@link Exception}. */
    public static @Nullable Object proceed(MethodInvocation call) throws Exception {
        try {
            return call.proceed();
        } catch (Throwable failure) {
            ReflectionUtils.rethrowException(failure);
            throw new AssertionError(failure);
        }
    }

    private static void requireExtensible(Class<?> type) {
        if (Modifier.isFinal(type.getModifiers()) || type.isSealed()) {
            throw unreachable(type, "the class is final or sealed");
        }
        if (Arrays.stream(type.getDeclaredConstructors()).allMatch(made -> Modifier.isPrivate(made.getModifiers()))) {
            throw unreachable(type, "it has only private constructors");
        }
    }

    private static UnreachableException unreachable(Class<?> type, String why) {
        return new UnreachableException("No proxy can extend " + type.getName() + ", because " + why
                + ". Open the class, or make the bean a wrapper around it");
    }
}
