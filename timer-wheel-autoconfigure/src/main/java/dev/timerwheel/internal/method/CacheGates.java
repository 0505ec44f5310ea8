package dev.timerwheel.internal.method;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.Classes;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.cache.Cache;

/**
 * Keeps callers that have a limit out of an in-memory cache while another loads their entry. Inside it they would wait
 * on a monitor, which nothing ends. Here they wait on a latch. Thread-safe.
 */
final class CacheGates {

    private static final boolean CAFFEINE = Classes.isPresent("com.github.benmanes.caffeine.cache.Cache");

    private final Map<Load, CountDownLatch> loading = new ConcurrentHashMap<>();

    /** Proceeds into the cache's advice when that will not wait. In any other kind of cache the wait is only watched. */
    @Nullable
    Object pass(CacheEntries.@Nullable Entry wanted, AdviceWait wait, MethodInvocation invocation) throws Throwable {
        Cache cache =
                wanted == null ? null : wanted.caches(null).stream().findFirst().orElse(null);
        if (wanted == null || cache == null) {
            return invocation.proceed();
        }
        Map<?, ?> content = contentOf(cache);
        if (content == null) {
            wait.watchInOwnMode();
            return invocation.proceed();
        }
        // A null key is left to the cache's advice, which throws for it.
        Object key = wanted.key(null);
        while (key != null && !content.containsKey(key)) {
            Load entry = new Load(cache.getNativeCache(), key);
            CountDownLatch ours = new CountDownLatch(1);
            CountDownLatch other = loading.putIfAbsent(entry, ours);
            if (other == null) {
                try {
                    return invocation.proceed();
                } finally {
                    loading.remove(entry);
                    ours.countDown();
                }
            }
            if (!wait.isLimited()) {
                break;
            }
            await(other, wait);
        }
        return invocation.proceed();
    }

    /** Like the cache's own wait, this one ignores an interrupt that is not a limit's, and leaves it set. */
    private static void await(CountDownLatch load, AdviceWait wait) {
        boolean foreignInterrupt = false;
        try {
            while (load.getCount() > 0) {
                wait.watch(TimeoutMode.INTERRUPT);
                try {
                    load.await();
                } catch (InterruptedException e) {
                    foreignInterrupt |= !wait.isSpent();
                } finally {
                    wait.unwatch();
                }
            }
        } finally {
            if (foreignInterrupt) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Looking into these counts as neither a hit nor a miss, and never waits. */
    private static @Nullable Map<?, ?> contentOf(Cache cache) {
        Object store = cache.getNativeCache();
        if (store instanceof ConcurrentHashMap<?, ?> map) {
            return map;
        }
        return CAFFEINE && store instanceof com.github.benmanes.caffeine.cache.Cache<?, ?> caffeine
                ? caffeine.asMap()
                : null;
    }

    /**
     * An entry of the store itself, since a manager may hand out a new {@link Cache} for each call. The store is compared
     * by identity, since a map's {@code equals} compares its content.
     */
    private record Load(Object store, Object key) {

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Load load && load.store == store && load.key.equals(key);
        }

        @Override
        public int hashCode() {
            return key.hashCode();
        }
    }
}
