package dev.timerwheel.internal.method;

import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.CleanUp;
import java.util.List;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheEvictOperation;
import org.springframework.cache.interceptor.CacheOperation;
import org.springframework.util.ObjectUtils;

/**
 * Applies {@code @CacheEvict} when a timed body has done all its work, but too late. The cache's own advice sees only
 * the timeout then, and would keep an entry whose data has changed. It stands just inside the clock.
 */
final class LateEviction implements MethodInterceptor {

    private final CacheEntries entries;
    private final List<CacheOperation> evictions;

    LateEviction(CacheEntries entries, List<CacheOperation> evictions) {
        this.entries = entries;
        this.evictions = evictions;
    }

    static boolean evictsAfterInvocation(CacheOperation operation) {
        return operation instanceof CacheEvictOperation eviction && !eviction.isBeforeInvocation();
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        Object result = invocation.proceed();
        // Settled here, or the deadline could still win between this check and the clock's.
        Call call = CallStack.current();
        if (call != null && !call.settle(false)) {
            CleanUp.runUnrefused(CleanUp.PATIENCE, () -> {
                evictions.forEach(eviction -> evict((CacheEvictOperation) eviction, invocation, result));
                return true;
            });
        }
        return result;
    }

    private void evict(CacheEvictOperation eviction, MethodInvocation invocation, @Nullable Object returned) {
        Object result = ObjectUtils.unwrapOptional(returned);
        try {
            CacheEntries.Entry entry = entries.of(eviction, invocation);
            if (entry == null) {
                return;
            }
            for (Cache cache : entry.caches(result)) {
                if (eviction.isCacheWide()) {
                    cache.clear();
                } else {
                    cache.evict(Objects.requireNonNull(entry.key(result), "key"));
                }
            }
        } catch (RuntimeException e) {
            LogFactory.getLog(LateEviction.class).warn("Evicting after a timeout failed: " + eviction, e);
        }
    }
}
