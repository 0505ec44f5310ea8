package dev.timerwheel.internal.client;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Stands in for a client's object by its interfaces, whatever methods they have in the application's version. */
public abstract class Forwarder<T> implements InvocationHandler {

    protected final T target;
    private @Nullable Object proxy; // set before any call

    protected Forwarder(T target) {
        this.target = target;
    }

    /** Returns what handles the calls of this object, or null if that is no proxy of ours. */
    public static @Nullable Forwarder<?> behind(@Nullable Object object) {
        return object instanceof Proxy && Proxy.getInvocationHandler(object) instanceof Forwarder<?> ours ? ours : null;
    }

    protected abstract @Nullable Object handle(Method method, @Nullable Object[] arguments) throws Throwable;

    /** Makes the one proxy whose calls this handles. */
    public final Object proxy(Class<?>... interfaces) {
        proxy = Proxy.newProxyInstance(target.getClass().getClassLoader(), interfaces, this);
        return proxy;
    }

    protected final Object self() {
        return Objects.requireNonNull(proxy);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public final @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        Object[] given = arguments == null ? new Object[0] : arguments;
        if (method.getDeclaringClass() == Object.class) {
            return method.getName().equals("equals") ? (Object) (proxy == given[0]) : forward(method, given);
        }
        return handle(method, given);
    }

    protected final @Nullable Object forward(Method method, @Nullable Object[] arguments) throws Exception {
        ReflectionUtils.makeAccessible(method);
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            ReflectionUtils.rethrowException(e.getTargetException());
            throw e;
        }
    }
}
