package dev.timerwheel.internal.server.servlet;

import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.reactor.Coroutines;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.CoroutinesUtils;
import org.springframework.core.KotlinDetector;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerAdapter;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.ServletInvocableHandlerMethod;
import reactor.core.publisher.Mono;

/**
 * Starts a timed request's suspending handler in a coroutine context that carries the deadline. Only a subclass of Spring
 * MVC's adapter can choose that context, so these handlers run on a copy of the adapter.
 */
final class SuspendingHandlers implements HandlerAdapter, Ordered {

    private final Supplier<@Nullable RequestMappingHandlerAdapter> original;
    private final Supplier<HandlerAdapter> copy;

    SuspendingHandlers(Supplier<@Nullable RequestMappingHandlerAdapter> original) {
        this.original = original;
        this.copy = SingletonSupplier.of(() -> {
            Adapter adapter = new Adapter();
            ReflectionUtils.shallowCopyFieldState(Objects.requireNonNull(original.get()), adapter);
            return adapter;
        });
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE - 1;
    }

    /** An application that has a subclass of its own keeps it. */
    @Override
    public boolean supports(Object handler) {
        if (!(handler instanceof HandlerMethod method) || !KotlinDetector.isSuspendingFunction(method.getMethod())) {
            return false;
        }
        RequestMappingHandlerAdapter adapter = original.get();
        return CallStack.current() != null
                && adapter != null
                && adapter.getClass() == RequestMappingHandlerAdapter.class;
    }

    @Override
    public @Nullable ModelAndView handle(HttpServletRequest request, HttpServletResponse response, Object handler)
            throws Exception {
        return copy.get().handle(request, response, handler);
    }

    @Override
    @SuppressWarnings("deprecation") // Framework 6 still asks for it
    public long getLastModified(HttpServletRequest request, Object handler) {
        return -1;
    }

    private static final class Adapter extends RequestMappingHandlerAdapter {

        @Override
        protected ServletInvocableHandlerMethod createInvocableHandlerMethod(HandlerMethod handler) {
            return new ServletInvocableHandlerMethod(handler) {
                @Override
                protected Object invokeSuspendingFunction(Method method, Object target, Object[] args) {
                    Object result = CoroutinesUtils.invokeSuspendingFunction(
                            Coroutines.withDeadline(null), method, target, args);
                    return result instanceof Mono<?> mono ? mono.mapNotNull(Adapter::unbox) : result;
                }
            };
        }

        /** Spring answers with what a value class holds. */
        private static @Nullable Object unbox(@Nullable Object value) {
            return value != null && KotlinDetector.isInlineClass(value.getClass())
                    ? unbox(ReflectionUtils.invokeMethod(ClassUtils.getMethod(value.getClass(), "unbox-impl"), value))
                    : value;
        }
    }
}
