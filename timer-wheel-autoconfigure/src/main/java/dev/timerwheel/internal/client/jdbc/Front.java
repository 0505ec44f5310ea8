package dev.timerwheel.internal.client.jdbc;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.Statement;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.springframework.cglib.core.SpringNamingPolicy;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.MethodInterceptor;
import org.springframework.cglib.proxy.NoOp;

/**
 * Stands before a JDBC object that every query uses, where reflection would cost a good part of a short query. A subclass
 * writes out the commonest methods. A generated one passes what stays in the driver straight on, and all else to a {@link
 * JdbcProxy}. The subclasses are public, so that their methods can be called by reflection.
 */
abstract class Front {

    // Indexes into the callbacks.
    private static final int WRITTEN_OUT = 0;
    private static final int STRAIGHT_ON = 1;
    private static final int TO_THE_PROXY = 2;

    final JdbcProxy handler;

    Front(JdbcProxy handler) {
        this.handler = handler;
    }

    /** Returns the constructor of the generated subclass, for {@link #make}. */
    static Constructor<?> generate(Class<? extends Front> type) {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(type);
        // Wrappers often make their proxy from the interfaces that the class itself names.
        enhancer.setInterfaces(type.getInterfaces());
        enhancer.setNamingPolicy(SpringNamingPolicy.INSTANCE);
        enhancer.setCallbackTypes(new Class<?>[] {NoOp.class, Dispatcher.class, MethodInterceptor.class});
        enhancer.setCallbackFilter(Front::callbackFor);
        Class<?> subclass = enhancer.createClass();
        Constructor<?> constructor = subclass.getDeclaredConstructors()[0];
        constructor.setAccessible(true);
        return constructor;
    }

    static Front make(Constructor<?> generated, JdbcProxy handler) {
        Object front;
        try {
            front = generated.newInstance(handler);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        ((Factory) front).setCallbacks(new Callback[] {NoOp.INSTANCE, handler, handler});
        return (Front) front;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Front front
                ? handler.target.equals(front.handler.target)
                : handler.target.equals(other);
    }

    @Override
    public int hashCode() {
        return handler.target.hashCode();
    }

    @Override
    public String toString() {
        return handler.target.toString();
    }

    private static int callbackFor(Method method) {
        if (!method.getDeclaringClass().isInterface()) {
            return WRITTEN_OUT;
        }
        Class<?> result = method.getReturnType();
        boolean mayPassAProxy = result == Statement.class
                || result == Connection.class
                || Arrays.stream(method.getParameterTypes())
                        .anyMatch(type -> type == Object.class || type.isInterface());
        return Rule.of(method) == Rule.LOCAL && !mayPassAProxy ? STRAIGHT_ON : TO_THE_PROXY;
    }
}
