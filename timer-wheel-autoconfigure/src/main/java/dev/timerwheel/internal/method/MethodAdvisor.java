package dev.timerwheel.internal.method;

import java.lang.reflect.Method;
import java.util.function.Predicate;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;

/** One piece of our advice for one method. */
final class MethodAdvisor extends StaticMethodMatcherPointcut implements PointcutAdvisor {

    final Role role;

    private final Predicate<Method> reached;
    private final MethodInterceptor advice;

    MethodAdvisor(Role role, Predicate<Method> reached, MethodInterceptor advice) {
        this.role = role;
        this.reached = reached;
        this.advice = advice;
    }

    MethodAdvisor(AnnotatedMethod method, MethodInterceptor advice) {
        this(Role.OTHER, method::isReachedBy, advice);
    }

    @Override
    public boolean matches(Method invoked, Class<?> targetClass) {
        return reached.test(invoked);
    }

    @Override
    public Pointcut getPointcut() {
        return this;
    }

    @Override
    public Advice getAdvice() {
        return advice;
    }

    enum Role {
        CLOCK,
        WAIT,
        OTHER
    }
}
