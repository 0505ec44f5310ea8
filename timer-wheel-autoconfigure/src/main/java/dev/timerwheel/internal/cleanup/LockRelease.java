package dev.timerwheel.internal.cleanup;

import dev.timerwheel.internal.call.CleanUp;
import dev.timerwheel.internal.client.SameClassProxy;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;

/**
 * Advice for a source of locks and for each lock that it hands out: releasing is {@link CleanUp}, and taking stays
 * under the deadline. It goes by the methods' names, so it needs none of the libraries' classes.
 */
final class LockRelease implements MethodInterceptor {

    /** A job of Spring Batch whose end is not recorded can never be started again, so its status is a lock too. */
    private static final Set<String> RELEASING = Set.of("unlock", "delete", "update", "updateExecutionContext");

    private static final Set<String> HANDING_OUT = Set.of("lock", "extend", "obtain");

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        String name = invocation.getMethod().getName();
        if (RELEASING.contains(name)) {
            return CleanUp.runUnrefused(CleanUp.PATIENCE, () -> SameClassProxy.proceed(invocation));
        }
        if (name.equals("executeLocked")) {
            return executeLocked((ProxyMethodInvocation) invocation);
        }
        Object result = invocation.proceed();
        if (result == null || !HANDING_OUT.contains(name)) {
            return result;
        }
        return result instanceof Optional<?> lock ? lock.map(this::advise) : advise(result);
    }

    /** Returns the lock, or the source of locks, behind a proxy of its interfaces. */
    Object advise(Object target) {
        ProxyFactory proxy = new ProxyFactory(target);
        if (target instanceof ReentrantLock || proxy.getProxiedInterfaces().length == 0) {
            return target;
        }
        proxy.addAdvice(this);
        return proxy.getProxy(target.getClass().getClassLoader());
    }

    /** On the registry itself, this default method would obtain its lock without passing the proxy. */
    private static @Nullable Object executeLocked(ProxyMethodInvocation invocation) throws Throwable {
        Class<?> registry = Objects.requireNonNull(invocation.getThis()).getClass();
        Method method = AopUtils.getMostSpecificMethod(invocation.getMethod(), registry);
        if (!method.isDefault()) {
            return invocation.proceed();
        }
        return MethodHandles.privateLookupIn(method.getDeclaringClass(), MethodHandles.lookup())
                .unreflectSpecial(method, method.getDeclaringClass())
                .bindTo(invocation.getProxy())
                .invokeWithArguments(invocation.getArguments());
    }
}
