package dev.timerwheel.internal.cleanup;

import dev.timerwheel.Deadline;
import dev.timerwheel.internal.call.CleanUp;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.cache.Cache;
import org.springframework.cache.interceptor.CacheAspectSupport;
import org.springframework.cache.interceptor.CacheErrorHandler;

/**
 * Repeats, as {@link CleanUp}, an eviction that a deadline has refused or cut short, since the cache would
 * otherwise serve the old value of data that has changed. As an error handler it costs other calls nothing, and it
 * reaches every cache manager without wrapping a cache.
 */
final class EvictionRetry implements SmartInitializingSingleton {

    /** Most failed puts follow a plain miss and leave nothing stale, so they are not worth a long wait. */
    private static final Duration AFTER_PUT = Duration.ofSeconds(1);

    private final ListableBeanFactory beans;

    EvictionRetry(ListableBeanFactory beans) {
        this.beans = beans;
    }

    @Override
    public void afterSingletonsInstantiated() {
        beans.getBeansOfType(CacheAspectSupport.class, false, false)
                .values()
                .forEach(aspect -> aspect.setErrorHandler(new Handler(aspect.getErrorHandler())));
    }

    /** Returns whether the deadline is to blame for the failure, and the eviction has now succeeded. */
    private static boolean evictedLate(RuntimeException failure, Duration patience, Runnable eviction) {
        if (Deadline.current().filter(Deadline::isExpired).isEmpty()) {
            return false;
        }
        try {
            return CleanUp.runUnrefused(patience, () -> {
                eviction.run();
                return true;
            });
        } catch (RuntimeException again) {
            if (again != failure) {
                failure.addSuppressed(again);
            }
            return false;
        }
    }

    private record Handler(CacheErrorHandler applications) implements CacheErrorHandler {

        @Override
        public void handleCacheGetError(RuntimeException failure, Cache cache, Object key) {
            applications.handleCacheGetError(failure, cache, key);
        }

        @Override
        public void handleCachePutError(RuntimeException failure, Cache cache, Object key, @Nullable Object value) {
            evictedLate(failure, AFTER_PUT, () -> cache.evict(key));
            applications.handleCachePutError(failure, cache, key, value);
        }

        @Override
        public void handleCacheEvictError(RuntimeException failure, Cache cache, Object key) {
            if (!evictedLate(failure, CleanUp.PATIENCE, () -> cache.evict(key))) {
                applications.handleCacheEvictError(failure, cache, key);
            }
        }

        @Override
        public void handleCacheClearError(RuntimeException failure, Cache cache) {
            if (!evictedLate(failure, CleanUp.PATIENCE, cache::clear)) {
                applications.handleCacheClearError(failure, cache);
            }
        }
    }
}
