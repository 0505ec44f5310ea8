package dev.timerwheel.internal.method;

import java.lang.reflect.Method;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;

/** One piece of our advice for one method. */
@SuppressWarnings("serial") // never serialized
final class MethodAdvisor extends StaticMethodMatcherPointcutAdvisor {

    final Role role;

    private final Predicate<Method> reached;

    MethodAdvisor(Role role, Predicate<Method> reached, MethodInterceptor advice) {
        super(advice);
        this.role = role;
        this.reached = reached;
    }

    MethodAdvisor(AnnotatedMethod method, MethodInterceptor advice) {
        this(Role.OTHER, method::isReachedBy, advice);
    }

    @Override
    public boolean matches(Method invoked, Class<?> targetClass) {
        return reached.test(invoked);
    }

    enum Role {
        CLOCK,
        WAIT,
        OTHER
    }
}
