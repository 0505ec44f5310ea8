package dev.timerwheel.internal.client.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.support.Relay;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.cache.BatchStrategy;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.Cursor;
import org.springframework.data.redis.core.RedisCallback;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.ScanOptions;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import redis.clients.jedis.Jedis;

/** What holds for Boot's {@code StringRedisTemplate} on either driver. */
abstract class RedisContract extends ClientContract {

    static final String VARIABLE = "TIMERWHEEL_TEST_REDIS_URL";

    private static final Pattern POPS = Pattern.compile("cmdstat_blpop:calls=(\\d+)");

    ConfigurableApplicationContext context;
    StringRedisTemplate redis;
    Jedis observer;
    private Relay relay;

    abstract String clientType();

    boolean isPooled() {
        return true;
    }

    @BeforeAll
    void start() {
        String url = System.getenv(VARIABLE) + "/3";
        observer = new Jedis(URI.create(url), (int) HANG.toMillis());
        observer.flushDB();
        observer.set("greeting", "hello");
        relay = Relay.to(url);
        context = StoreApplication.start(
                Application.class,
                "spring.data.redis.url=" + relay.inPlaceOf(url),
                "spring.data.redis.client-type=" + clientType(),
                "spring.data.redis.client-name=" + getClass().getSimpleName(),
                "spring.data.redis.timeout=90s",
                "spring.data.redis.lettuce.pool.enabled=" + isPooled(),
                // Lettuce's shared connection has a place in the pool too.
                "spring.data.redis.lettuce.pool.max-active=" + (poolSize() + 1),
                "spring.data.redis.jedis.pool.max-active=" + poolSize());
        redis = context.getBean(StringRedisTemplate.class);
    }

    @AfterAll
    void stop() {
        context.close();
        relay.close();
        observer.close();
    }

    @Override
    protected TimerTemplate timers() {
        return context.getBean(TimerTemplate.class);
    }

    @Override
    protected Relay relay() {
        return relay;
    }

    @Override
    protected void quickCall() {
        assertThat(redis.opsForValue().get("greeting")).isEqualTo("hello");
    }

    @Override
    protected void hangingCall() {
        redis.opsForList().leftPop("empty", HANG);
    }

    @Override
    protected long hangingCallsReceived() {
        Matcher calls = POPS.matcher(observer.info("commandstats"));
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }

    @Override
    protected long hangingCallsRunning() {
        return ownConnections().stream()
                .filter(line -> line.contains("flags=b"))
                .count();
    }

    List<String> ownConnections() {
        return observer.clientList()
                .lines()
                .filter(line -> line.contains("name=" + getClass().getSimpleName() + " "))
                .toList();
    }

    @Override
    protected void assertSettingsApply() {
        String name = redis.execute((RedisCallback<String>)
                connection -> connection.serverCommands().getClientName());
        assertThat(name).isEqualTo(getClass().getSimpleName());
    }

    @Override
    protected AutoCloseable exhaustPool() {
        if (!isPooled()) {
            return null;
        }
        List<RedisConnection> all = new ArrayList<>();
        for (int i = 0; i < poolSize(); i++) {
            RedisConnection connection = timers().call(HANG, factory()::getConnection);
            connection.openPipeline();
            connection.keyCommands().exists("greeting".getBytes(UTF_8));
            assertThat(connection.closePipeline()).containsExactly(true);
            all.add(connection);
        }
        return () -> all.forEach(RedisConnection::close);
    }

    @Override
    protected Map<String, TimedRun<?>> otherWaits() {
        return Map.of(
                "a pipeline",
                () -> redis.executePipelined((RedisCallback<?>) connection -> {
                    connection.listCommands().bLPop((int) HANG.toSeconds(), "empty".getBytes(UTF_8));
                    return null;
                }));
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void timedOutPopTakesNoElementThatComesLater(Caller caller) {
        caller.timesOut(timers(), LIMIT, this::hangingCall);
        eventually().until(() -> hangingCallsRunning() == 0);
        observer.rpush("empty", "job");
        assertThat(redis.opsForList().leftPop("empty", Duration.ofSeconds(5))).isEqualTo("job");
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void multiThatIsCutShortWritesNothingAndSpoilsNoConnection(Caller caller) throws Exception {
        caller.timesOut(timers(), LIMIT, () -> redis.execute(transaction("half", ClientContract::awaitDeadline)));
        assertThat(observer.exists("half")).isFalse();
        assertThat(timers().call(HANG, () -> redis.execute(transaction("whole", () -> {}))))
                .containsExactly(true);
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void lockingCacheWriterReleasesItsLockAfterTheDeadline(Caller caller) {
        BatchStrategy slow = (connection, name, pattern) -> {
            awaitDeadline();
            return connection.keyCommands().keys(pattern).size();
        };
        RedisCacheWriter writer = RedisCacheWriter.lockingRedisCacheWriter(factory(), slow);
        caller.timesOut(timers(), LIMIT.multipliedBy(2), () -> writer.clean("prices", "prices*".getBytes(UTF_8)));
        assertThat(observer.exists("prices~lock")).isFalse();
    }

    @Test
    void cursorWorksInsideALimit() {
        List<String> keys = timers().call(HANG, () -> {
            try (Cursor<String> cursor = redis.scan(
                    ScanOptions.scanOptions().match("greet*").count(1).build())) {
                return cursor.stream().toList();
            }
        });
        assertThat(keys).containsExactly("greeting");
    }

    @Test
    void deadlinesThatFallAtAnyMomentHarmNoOtherCall() throws Exception {
        for (int i = 0; i < 300; i++) {
            try {
                timers().run(Duration.ofNanos(50_000 + i % 50 * 20_000L), this::quickCall);
            } catch (WheelTimeoutException expected) {
                quickCall();
            }
        }
        AutoCloseable all = exhaustPool();
        if (all != null) {
            all.close();
        }
    }

    RedisConnectionFactory factory() {
        return context.getBean(RedisConnectionFactory.class);
    }

    private SessionCallback<List<Object>> transaction(String key, Runnable beforeExec) {
        return new SessionCallback<>() {
            @Override
            public <K, V> List<Object> execute(RedisOperations<K, V> operations) {
                redis.multi();
                redis.opsForValue().set(key, "written");
                beforeExec.run();
                return redis.exec();
            }
        };
    }

    @ImportAutoConfiguration(RedisAutoConfiguration.class)
    static class Application {}
}
