package dev.timerwheel.internal.client;

import java.lang.reflect.Proxy;
import java.util.function.Consumer;
import org.springframework.core.Ordered;

/** Implements callback interfaces that we cannot compile against, because they exist in only one line of Boot. */
public final class Callbacks {

    private Callbacks() {}

    /** Returns a callback that passes its last argument to the action. If it has an order, it runs after all others. */
    public static Object of(Class<?> type, Consumer<Object> action) {
        return Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> switch (method.getName()) {
                    case "equals" -> proxy == arguments[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    case "toString" -> "Timer Wheel's " + type.getSimpleName();
                    case "getOrder" -> Ordered.LOWEST_PRECEDENCE;
                    default -> {
                        action.accept(arguments[arguments.length - 1]);
                        yield null;
                    }
                });
    }
}
