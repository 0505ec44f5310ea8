package dev.timerwheel.internal.client;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Stands in for a client's object by its interfaces, whatever methods they have in the application's version. */
public abstract class Forwarder<T> implements InvocationHandler {

    protected final T target;

    protected Forwarder(T target) {
        this.target = target;
    }

    protected abstract @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Exception;

    public final Object proxy(Class<?>... interfaces) {
        return Proxy.newProxyInstance(target.getClass().getClassLoader(), interfaces, this);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public final @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Exception {
        Object[] given = arguments == null ? new Object[0] : arguments;
        if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals") ? (Object) (proxy == given[0]) : forward(method, given);
        }
        return handle(method, given);
    }

    protected final @Nullable Object forward(Method method, @Nullable Object[] arguments) throws Exception {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
            throw e;
        }
    }
}
