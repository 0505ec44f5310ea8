package dev.timerwheel.aspect;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Pointcut;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.util.ClassUtils;

/**
 * Internal. Makes Spring's auto-proxy creator give each annotated bean a proxy, early enough for circular references and
 * for post-processors that register listeners. It only holds a place: {@link WheelTimeoutPostProcessor} replaces it.
 */
public final class WheelTimeoutAdvisor implements PointcutAdvisor {

    private static final MethodInterceptor PASS = MethodInvocation::proceed;

    private final Map<Class<?>, List<AnnotatedMethod>> byType = new ConcurrentHashMap<>();
    private final StaticMethodMatcherPointcut pointcut = new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> targetClass) {
            return true;
        }
    };

    public WheelTimeoutAdvisor() {
        pointcut.setClassFilter(type -> !methodsOf(type).isEmpty());
    }

    @Override
    public Pointcut getPointcut() {
        return pointcut;
    }

    @Override
    public Advice getAdvice() {
        return PASS;
    }

    List<AnnotatedMethod> methodsOf(Class<?> type) {
        return byType.computeIfAbsent(ClassUtils.getUserClass(type), AnnotatedMethod::allOf);
    }
}
