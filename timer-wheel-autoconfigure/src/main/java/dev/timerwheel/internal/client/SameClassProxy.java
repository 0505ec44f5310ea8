package dev.timerwheel.internal.client;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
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

    private SameClassProxy() {}

    /**
     * Returns an instance of the bean's class that passes every call through the advice to the bean.
     *
     * @param markers further interfaces for the proxy
     * @throws UnreachableException if no subclass can stand in for the bean
     */
    public static Object of(Object bean, MethodInterceptor advice, Class<?>... markers) {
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
        factory.setProxyTargetClass(true);
        Object proxy = factory.getProxy(loader);
        // No constructor has run for the proxy.
        fields.forEach(field -> ReflectionUtils.setField(field, proxy, ReflectionUtils.getField(field, bean)));
        return proxy;
    }

    private static void requireExtensible(Class<?> type) {
        if (Modifier.isFinal(type.getModifiers()) || type.isSealed()) {
            throw unreachable(type, "the class is final or sealed");
        }
        if (Arrays.stream(type.getDeclaredConstructors()).allMatch(made -> Modifier.isPrivate(made.getModifiers()))) {
            throw unreachable(type, "it has only private constructors");
        }
        for (Method method : ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS)) {
            // It would run on the proxy's own fields. Only the bean itself calls one that is protected.
            int modifiers = method.getModifiers();
            if (Modifier.isFinal(modifiers)
                    && (modifiers & (Modifier.STATIC | Modifier.PRIVATE | Modifier.PROTECTED)) == 0) {
                throw unreachable(type, "its method " + method.getName() + " is final");
            }
        }
    }

    private static UnreachableException unreachable(Class<?> type, String why) {
        return new UnreachableException("No proxy can extend " + type.getName() + ", because " + why
                + ". Open the class, or make the bean a wrapper around it");
    }
}
