package dev.timerwheel.internal.method;

import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/**
 * Has a fallback pass Spring Security's advice as if it were the method. That advice may stand anywhere, inside a retry or
 * the transaction too, so the fallback cannot simply be put inside it. The checks before the call are made again, since a
 * call can time out before it has reached them. Immutable.
 */
final class MethodSecurity {

    private static final String ATTRIBUTE = MethodSecurity.class.getName();

    private final List<Link> checks;

    /** @param skipped the advice that a fallback's answer does not pass by itself, outermost first */
    MethodSecurity(List<Link> skipped) {
        this.checks = skipped.stream()
                .filter(link ->
                        link.advice() instanceof MethodInterceptor advice && isSpringSecuritys(advice.getClass()))
                .toList();
    }

    /** Returns advice in which {@link #check} applies these checks. */
    MethodInterceptor guarding(MethodInterceptor answer) {
        return checks.isEmpty()
                ? answer
                : invocation -> {
                    ((ProxyMethodInvocation) invocation).setUserAttribute(ATTRIBUTE, this);
                    return answer.invoke(invocation);
                };
    }

    /** Runs the fallback in the place of the invoked method, inside that method's checks. */
    static @Nullable Object check(MethodInvocation invocation, MethodInterceptor fallback) throws Throwable {
        return ((ProxyMethodInvocation) invocation).getUserAttribute(ATTRIBUTE) instanceof MethodSecurity security
                ? security.proceed(0, invocation, fallback)
                : fallback.invoke(invocation);
    }

    /** Each check gets the target of its own proxy, since that is where it looks for its annotation. */
    private @Nullable Object proceed(int index, MethodInvocation call, MethodInterceptor fallback) throws Throwable {
        if (index == checks.size()) {
            return fallback.invoke(call);
        }
        Link check = checks.get(index);
        Object target = AopProxyUtils.getSingletonTarget(check.proxy());
        MethodInterceptor rest = checked -> proceed(index + 1, checked, fallback);
        return new ReflectiveMethodInvocation(
                check.proxy(),
                target != null ? target : call.getThis(),
                call.getMethod(),
                call.getArguments(),
                check.proxy().getTargetClass(),
                List.of(check.advice(), rest)) {}.proceed();
    }

    private static boolean isSpringSecuritys(@Nullable Class<?> type) {
        return type != null
                && (type.getName().startsWith("org.springframework.security.")
                        || isSpringSecuritys(type.getSuperclass())
                        || Stream.of(type.getInterfaces()).anyMatch(MethodSecurity::isSpringSecuritys));
    }
}
