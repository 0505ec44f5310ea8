package dev.timerwheel.internal.cleanup;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.autoconfigure.data.redis.DataRedisTest;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** With the Redis adapter on, which refuses commands after the deadline. */
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_REDIS_URL", matches = ".+")
@DataRedisTest(properties = {"test.with=redis", "spring.data.redis.url=${TIMERWHEEL_TEST_REDIS_URL}"})
class RedisLockReleaseTest {

    private final String id = UUID.randomUUID().toString();

    @Autowired
    VirtualTime time;

    @Autowired
    TimerTemplate timers;

    @Autowired
    StringRedisTemplate redis;

    @ParameterizedTest
    @EnumSource
    void aLockIsReleased(TimeoutMode mode, @Autowired RedisLockRegistry registry) {
        AtomicBoolean wasHeld = new AtomicBoolean();
        timesOut(mode, () -> {
            Lock lock = registry.obtain(id);
            lock.lock();
            try {
                wasHeld.set(redis.hasKey("locks:" + id));
                time.advance(ofSeconds(30));
            } finally {
                lock.unlock();
            }
        });
        assertThat(wasHeld).isTrue();
        awaitGone("locks:" + id);
    }

    @ParameterizedTest
    @EnumSource
    void anEntryIsEvicted(TimeoutMode mode, @Autowired Prices prices) {
        redis.opsForValue().set("prices::" + id, "old");
        timesOut(mode, () -> prices.change(id, () -> time.advance(ofSeconds(30))));
        awaitGone("prices::" + id);
    }

    /** Older versions of the registry also unlock on the caller's thread. */
    @ParameterizedTest
    @EnumSource
    void aHomeMadeLockIsReleasedAndLetsNoOtherWorkThrough(TimeoutMode mode) {
        CompletableFuture<Throwable> next = new CompletableFuture<>();
        redis.opsForValue().set(id, "held");
        timesOut(mode, () -> {
            time.advance(ofSeconds(30));
            unlock();
            next.complete(catchThrowable(() -> redis.opsForValue().set(id, "written")));
        });
        assertThat(next).succeedsWithin(ofSeconds(30)).isInstanceOf(WheelTimeoutException.class);
        assertThat(redis.hasKey(id)).isFalse();
    }

    private void unlock() {
        redis.delete(id);
    }

    private void timesOut(TimeoutMode mode, Runnable body) {
        assertThatThrownBy(() -> timers.withMode(mode).run(ofSeconds(30), body::run))
                .isInstanceOf(WheelTimeoutException.class);
    }

    private void awaitGone(String key) {
        await().pollInterval(ofMillis(5)).atMost(ofSeconds(30)).until(() -> !redis.hasKey(key));
    }

    static class Prices {
        @CacheEvict(cacheNames = "prices", key = "#item")
        public void change(String item, Runnable work) {
            work.run();
        }
    }

    @Configuration
    @EnableCaching
    @AutoConfigurationPackage
    @Import({VirtualTime.class, Prices.class})
    static class App {
        @Bean
        RedisLockRegistry registry(RedisConnectionFactory connections) {
            return new RedisLockRegistry(connections, "locks", 3_600_000);
        }

        @Bean
        RedisCacheManager cacheManager(RedisConnectionFactory connections) {
            return RedisCacheManager.create(connections);
        }
    }
}
