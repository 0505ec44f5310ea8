package dev.timerwheel.internal.cleanup;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.springframework.transaction.support.TransactionSynchronizationManager.registerSynchronization;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.Lock;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockingTaskExecutor;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.boot.test.autoconfigure.jdbc.AutoConfigureJdbc;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.integration.jdbc.lock.DefaultLockRepository;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.integration.jdbc.lock.LockRepository;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.test.context.jdbc.Sql;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;
import org.springframework.transaction.support.TransactionSynchronization;

/** With the JDBC adapter on, which refuses SQL after the deadline. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"spring.sql.init.schema-locations=classpath:org/springframework/integration/jdbc/schema-h2.sql"})
@AutoConfigureJdbc
@ImportAutoConfiguration(TimerWheelAutoConfiguration.class)
@Sql(
        executionPhase = Sql.ExecutionPhase.BEFORE_TEST_CLASS,
        statements = "CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP NOT NULL,"
                + " locked_at TIMESTAMP NOT NULL, locked_by VARCHAR(255) NOT NULL)")
class LockReleaseTest {

    @Autowired
    VirtualTime time;

    @Autowired
    TimerTemplate timers;

    @Autowired
    JdbcTemplate jdbc;

    @Autowired
    Billing billing;

    @Autowired
    JdbcLockRegistry registry;

    @Autowired
    ApplicationEventPublisher events;

    private volatile int heldAtTheDeadline;
    private volatile boolean ended;

    @BeforeEach
    void nothingIsLocked() {
        jdbc.update("DELETE FROM INT_LOCK");
        jdbc.update("UPDATE shedlock SET lock_until = DATEADD(DAY, -2, LOCALTIMESTAMP)");
    }

    @Test
    void shedLockOnTheTimedMethod() {
        assertThatThrownBy(() -> billing.timed(this::overrun)).isInstanceOf(WheelTimeoutException.class);
        assertReleased();
    }

    @Test
    void shedLockOnATimedTransaction() {
        assertThatThrownBy(() -> billing.timedTransaction(this::overrun)).isInstanceOf(WheelTimeoutException.class);
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void shedLockInsideTheLimit(TimeoutMode mode) {
        timesOut(mode, () -> billing.locked(this::overrun));
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void anExtendedLockOfATaskExecutorWhoseProviderIsNoBean(TimeoutMode mode, @Autowired LockingTaskExecutor executor) {
        Runnable task = () -> {
            LockExtender.extendActiveLock(ofHours(2), ZERO);
            overrun();
        };
        timesOut(
                mode,
                () -> executor.executeWithLock(task, new LockConfiguration(Instant.now(), "a", ofHours(1), ZERO)));
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void unlockInAFinallyBlock(TimeoutMode mode) {
        timesOut(mode, () -> overrunHolding(registry));
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void executeLocked(TimeoutMode mode) {
        timesOut(mode, () -> registry.executeLocked("order", ofSeconds(60), this::overrun));
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void aRegistryThatIsNoBean(TimeoutMode mode, @Autowired LockRepository repository) {
        timesOut(mode, () -> overrunHolding(new JdbcLockRegistry(repository)));
        assertReleased();
    }

    @ParameterizedTest
    @EnumSource
    void takingALockStaysUnderTheDeadline(TimeoutMode mode) {
        timesOut(mode, () -> {
            overrun();
            registry.obtain("order").lock();
        });
        assertThat(held()).isZero();
    }

    /** The job's query is what meets the deadline. It records its failure in one way, and releases its row in another. */
    @ParameterizedTest
    @EnumSource
    void aJobRecordsItsFailureAndReleasesWhatItHolds(TimeoutMode mode) {
        List.of("running", "row").forEach(this::lockByHand);
        timesOut(mode, () -> {
            try {
                overrun();
                lockByHand("next step");
            } catch (RuntimeException e) {
                jdbc.update("UPDATE INT_LOCK SET LOCK_KEY = 'failed' WHERE LOCK_KEY = 'running'");
                throw e;
            } finally {
                billing.release("row");
            }
        });
        assertThat(jdbc.queryForList("SELECT TRIM(LOCK_KEY) FROM INT_LOCK", String.class))
                .containsExactly("failed");
    }

    @Test
    void theBeansKeepTheirClassesAndALockItsEquality(@Autowired JdbcTemplateLockProvider provider) {
        assertThat(provider).isNotNull();
        assertThat(registry.obtain("order")).isEqualTo(registry.obtain("order")).isNotEqualTo(registry.obtain("other"));
    }

    @ParameterizedTest
    @EnumSource
    void noStaleEntrySurvivesALateChange(TimeoutMode mode, @Autowired CacheManager caches) {
        Cache prices = caches.getCache("prices");
        for (AutoCloseable change : List.<AutoCloseable>of(
                () -> billing.evict("tea", this::overrun),
                () -> billing.evictAll(this::overrun),
                () -> billing.put("tea", this::overrun))) {
            prices.put("tea", "old");
            timesOut(mode, change);
            assertThat(prices.get("tea")).isNull();
        }
    }

    /** The outer deadline passes in the first callback, so the others begin after it. Each kind releases one lock. */
    @ParameterizedTest
    @EnumSource(names = {"INTERRUPT", "COOPERATIVE"})
    void whatFollowsACommitStillReachesTheDatabase(TimeoutMode mode) {
        List.of("commit", "completion", "event").forEach(this::lockByHand);
        timesOut(
                mode,
                () -> billing.inTransaction(() -> {
                    registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void afterCommit() {
                            time.advance(ofSeconds(1));
                            billing.release("commit");
                        }

                        @Override
                        public void afterCompletion(int status) {
                            billing.release("completion");
                        }
                    });
                    events.publishEvent(new Ended("event"));
                }));
        assertThat(held()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"INTERRUPT", "COOPERATIVE"})
    void soDoesWhatFollowsARollback(TimeoutMode mode) {
        List.of("completion", "event").forEach(this::lockByHand);
        Runnable work = () -> {
            registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCompletion(int status) {
                    billing.release(status == STATUS_ROLLED_BACK ? "completion" : "");
                }
            });
            events.publishEvent(new Ended("event"));
            overrun();
        };
        timesOut(mode, () -> billing.inTransaction(work));
        assertThat(held()).isZero();

        List.of("completion", "event").forEach(this::lockByHand);
        assertThatThrownBy(() -> billing.timedTransaction(work)).isInstanceOf(WheelTimeoutException.class);
        assertThat(held()).isZero();
    }

    private void lockByHand(String key) {
        jdbc.update("INSERT INTO INT_LOCK (LOCK_KEY, REGION, CREATED_DATE) VALUES (?, 'test', LOCALTIMESTAMP)", key);
    }

    private void overrunHolding(LockRegistry locks) {
        Lock lock = locks.obtain("order");
        lock.lock();
        try {
            overrun();
        } finally {
            lock.unlock();
        }
    }

    /** Runs out of time, and leaves the interrupt flag as a well-behaved body does. */
    private void overrun() {
        heldAtTheDeadline = held();
        time.advance(ofSeconds(1));
        if (Thread.interrupted()) {
            Thread.currentThread().interrupt();
        }
    }

    private void timesOut(TimeoutMode mode, AutoCloseable body) {
        ended = false;
        assertThatThrownBy(() -> timers.withMode(mode).run(ofSeconds(1), () -> {
                    try {
                        body.close();
                    } finally {
                        ended = true;
                    }
                }))
                .isInstanceOf(WheelTimeoutException.class);
        await().pollInterval(ofMillis(5)).atMost(ofSeconds(60)).until(() -> ended);
        assertThat(Thread.interrupted()).isFalse();
    }

    private void assertReleased() {
        assertThat(heldAtTheDeadline).isOne();
        assertThat(held()).isZero();
    }

    private int held() {
        return jdbc.queryForObject(
                "SELECT (SELECT COUNT(*) FROM INT_LOCK)"
                        + " + (SELECT COUNT(*) FROM shedlock WHERE lock_until > DATEADD(MINUTE, 1, LOCALTIMESTAMP))",
                int.class);
    }

    record Ended(String lock) {}

    static class Billing {

        @Autowired
        JdbcTemplate jdbc;

        @Transactional
        public void inTransaction(Runnable work) {
            work.run();
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void release(String lock) {
            jdbc.update("DELETE FROM INT_LOCK WHERE LOCK_KEY = ?", lock);
        }

        @TransactionalEventListener(phase = TransactionPhase.AFTER_COMPLETION)
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void on(Ended event) {
            release(event.lock());
        }

        @SchedulerLock(name = "timed")
        @WheelTimeout("1s")
        public void timed(Runnable work) {
            work.run();
        }

        @SchedulerLock(name = "transaction")
        @Transactional
        @WheelTimeout("1s")
        public void timedTransaction(Runnable work) {
            work.run();
        }

        @SchedulerLock(name = "locked")
        public void locked(Runnable work) {
            work.run();
        }

        @CacheEvict(cacheNames = "prices", key = "#item")
        public void evict(String item, Runnable work) {
            work.run();
        }

        @CacheEvict(cacheNames = "prices", allEntries = true)
        public void evictAll(Runnable work) {
            work.run();
        }

        @CachePut(cacheNames = "prices", key = "#item")
        public String put(String item, Runnable work) {
            work.run();
            return "new";
        }
    }

    /** A cache that asks a server before each change, as a remote one does. */
    static class RemoteCache extends ConcurrentMapCache {
        private final JdbcTemplate server;

        RemoteCache(JdbcTemplate server) {
            super("prices");
            this.server = server;
        }

        @Override
        public void put(Object key, Object value) {
            server.execute("SELECT 1");
            super.put(key, value);
        }

        @Override
        public void evict(Object key) {
            server.execute("SELECT 1");
            super.evict(key);
        }

        @Override
        public void clear() {
            server.execute("SELECT 1");
            super.clear();
        }
    }

    @Configuration
    @EnableCaching
    @EnableSchedulerLock(defaultLockAtMostFor = "1h")
    @Import({VirtualTime.class, Billing.class})
    static class App {

        @Bean
        JdbcTemplateLockProvider lockProvider(DataSource dataSource) {
            return new JdbcTemplateLockProvider(dataSource);
        }

        @Bean
        LockingTaskExecutor lockingTaskExecutor(DataSource dataSource) {
            return new DefaultLockingTaskExecutor(new JdbcTemplateLockProvider(dataSource));
        }

        @Bean
        @DependsOnDatabaseInitialization
        DefaultLockRepository lockRepository(DataSource dataSource) {
            return new DefaultLockRepository(dataSource);
        }

        /** Its repository is no bean, so only the registry's own advice can help. */
        @Bean
        JdbcLockRegistry lockRegistry(DataSource dataSource, PlatformTransactionManager transactions) {
            DefaultLockRepository repository = new DefaultLockRepository(dataSource);
            repository.setTransactionManager(transactions);
            repository.afterPropertiesSet();
            repository.afterSingletonsInstantiated();
            return new JdbcLockRegistry(repository);
        }

        @Bean
        CacheManager cacheManager(JdbcTemplate jdbc) {
            SimpleCacheManager caches = new SimpleCacheManager();
            caches.setCaches(List.of(new RemoteCache(jdbc)));
            return caches;
        }
    }
}
