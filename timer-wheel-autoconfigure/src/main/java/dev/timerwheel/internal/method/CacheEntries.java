package dev.timerwheel.internal.method;

import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.cache.interceptor.CacheOperationSource;
import org.springframework.cache.interceptor.CacheResolver;

/**
 * Works out which cache entries a call concerns, as the application's cache advice will. It is no advice itself: Spring
 * shows that logic only to a subclass. Thread-safe.
 */
final class CacheEntries extends CacheAspectSupport {

    private final CacheAspectSupport advice;

    CacheEntries(CacheAspectSupport advice, BeanFactory beans) {
        this.advice = advice;
        setBeanFactory(beans);
        // The advice finds both only once all singletons exist.
        configure(null, advice::getKeyGenerator, advice::getCacheResolver, null);
    }

    /** Returns the method's cache operations that pass the test. */
    static List<CacheOperation> operations(
            CacheAspectSupport advice, Method method, Class<?> type, Predicate<CacheOperation> test) {
        CacheOperationSource source = advice.getCacheOperationSource();
        Collection<CacheOperation> all = source == null ? null : source.getCacheOperations(method, type);
        return all == null ? List.of() : all.stream().filter(test).toList();
    }

    /** Returns null while the application is starting, when nothing is cached. */
    @Nullable
    Entry of(CacheOperation operation, MethodInvocation invocation) {
        CacheResolver resolver = advice.getCacheResolver();
        if (resolver == null) {
            return null;
        }
        Object target = Objects.requireNonNull(invocation.getThis());
        return new Entry(
                getCacheOperationMetadata(operation, invocation.getMethod(), AopProxyUtils.ultimateTargetClass(target)),
                invocation.getArguments(),
                target);
    }

    /** One operation of one call. */
    final class Entry extends CacheOperationContext {

        private Entry(CacheOperationMetadata metadata, Object[] arguments, Object target) {
            super(metadata, arguments, target);
        }

        /** Returns none if the operation's condition is false. */
        Collection<? extends Cache> caches(@Nullable Object result) {
            return isConditionPassing(result) ? getCaches() : List.of();
        }

        @Nullable
        Object key(@Nullable Object result) {
            return generateKey(result);
        }
    }
}
