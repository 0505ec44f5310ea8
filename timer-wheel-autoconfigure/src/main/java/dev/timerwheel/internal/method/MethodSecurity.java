package dev.timerwheel.internal.method;

import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ReflectiveMethodInvocation;

/**
 * Has a fallback pass Spring Security's advice as if it were the method. That advice may stand anywhere, inside a retry or
 * the transaction too, so the fallback cannot simply be put inside it. The checks before the call are made again, since a
 * call can time out before it has reached them. Immutable.
 */
final class MethodSecurity {

    private final List<Link> checks;

    /** @param skipped the advice that a fallback's answer does not pass by itself, outermost first */
    MethodSecurity(List<Link> skipped) {
        this.checks = skipped.stream()
                .filter(link ->
                        link.advice() instanceof MethodInterceptor advice && isFromSpringSecurity(advice.getClass()))
                .toList();
    }

    /** Runs the fallback in the place of the invoked method, inside that method's checks. */
    @Nullable
    Object check(MethodInvocation invocation, MethodInterceptor fallback) throws Throwable {
        return proceed(0, invocation, fallback);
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

    private static boolean isFromSpringSecurity(@Nullable Class<?> type) {
        return type != null
                && (type.getName().startsWith("org.springframework.security.")
                        || isFromSpringSecurity(type.getSuperclass())
                        || Stream.of(type.getInterfaces()).anyMatch(MethodSecurity::isFromSpringSecurity));
    }
}
