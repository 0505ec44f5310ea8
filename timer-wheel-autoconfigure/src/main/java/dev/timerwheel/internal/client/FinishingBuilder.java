package dev.timerwheel.internal.client;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/**
 * Stands in for a client's builder, and adapts what it builds. A customizer would come too early: the application sets
 * its own factory and filters afterwards. It is a proxy because each version of Spring adds methods to the builders.
 */
public final class FinishingBuilder implements InvocationHandler {

    private final Class<?> type;
    private final Object builder;
    private final UnaryOperator<Object> finish;

    private FinishingBuilder(Class<?> type, Object builder, UnaryOperator<Object> finish) {
        this.type = type;
        this.builder = builder;
        this.finish = finish;
    }

    public static Object around(Class<?> type, Object builder, UnaryOperator<Object> finish) {
        return Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, new FinishingBuilder(type, builder, finish));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        if (arguments != null && method.getName().equals("equals")) {
            // Customizers saw the builder itself, and Boot's mock servers are looked up by it.
            return proxy == arguments[0] || builder == arguments[0];
        }
        Object result =
                AopUtils.invokeJoinpointUsingReflection(builder, method, arguments == null ? new Object[0] : arguments);
        return switch (method.getName()) {
            case "build" -> finish.apply(Objects.requireNonNull(result));
            case "clone" -> around(type, Objects.requireNonNull(result), finish);
            default -> result == builder ? proxy : result;
        };
    }
}
