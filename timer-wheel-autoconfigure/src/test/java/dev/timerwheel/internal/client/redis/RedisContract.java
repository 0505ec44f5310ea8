package dev.timerwheel.internal.client.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.AdditionalAnswers.delegatesTo;
import static org.mockito.Mockito.mock;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientContract;
import dev.timerwheel.internal.client.StoreApplication;
import dev.timerwheel.internal.client.StoresOfThisBoot;
import dev.timerwheel.support.Relay;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.redis.cache.BatchStrategy;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnection;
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
                StoresOfThisBoot.Redis.class,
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
    protected boolean hangingCallMayTakeEffect() {
        return true;
    }

    @Override
    protected int connectionsKeptFor(int threads) {
        return poolSize() + 1;
    }

    @Override
    protected TimedRun<?> beginWorkThatOutlivesItsCall() {
        Cursor<String> keys = redis.scan(ScanOptions.scanOptions().count(1).build());
        return () -> assertThat(keys.stream()).contains("greeting"); // which closes the cursor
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
        timesOutInAPop(caller, this::hangingCall);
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
    @SuppressWarnings({"deprecation", "removal"}) // Boot 4 has renamed clean
    void lockingCacheWriterReleasesItsLockAfterTheDeadline(Caller caller) {
        BatchStrategy slow = (connection, name, pattern) -> {
            awaitDeadline();
            return connection.keyCommands().keys(pattern).size();
        };
        // On Boot 4 the writer would use Lettuce's reactive side, if it saw one.
        RedisConnectionFactory blocking = mock(RedisConnectionFactory.class, delegatesTo(factory()));
        RedisCacheWriter writer = RedisCacheWriter.lockingRedisCacheWriter(blocking, slow);
        caller.timesOut(timers(), LIMIT.multipliedBy(2), () -> writer.clean("prices", "prices*".getBytes(UTF_8)));
        assertThat(observer.exists("prices~lock")).isFalse();
    }

    @Test
    void cursorThatIsStoppedLeavesThePoolWhole() throws Exception {
        observer.mset(IntStream.range(0, 200).mapToObj(i -> "filler" + i).toArray(String[]::new));
        try {
            timeoutOf(() -> {
                try (Cursor<String> keys =
                        redis.scan(ScanOptions.scanOptions().count(1).build())) {
                    relay.fallSilent();
                    keys.forEachRemaining(key -> {});
                }
            });
        } finally {
            relay.comeBack();
        }
        AutoCloseable all = exhaustPool();
        if (all != null) {
            all.close();
        }
        quickCall();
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
    void onlyAWriteThatWasSentMayHaveTakenEffect() {
        assertThat(effectOf(this::quickCall)).isFalse();
        assertThat(effectOf(() -> redis.opsForHash().entries("none"))).isFalse();
        assertThat(effectOf(() -> redis.opsForValue().increment("visits"))).isTrue();
        assertThat(effectOf(() -> redis.opsForValue().getAndDelete("visits"))).isTrue();
        assertThat(effectOf(() -> Deadline.detached(() -> redis.delete("visits"))))
                .isTrue();
        assertThat(effectOf(() -> redis.execute(transaction("whole", () -> {}))))
                .isTrue();
        assertThat(timeoutOf(() -> redis.execute(transaction("half", ClientContract::awaitDeadline)))
                        .mayHaveTakenEffect())
                .isFalse();
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void cleanUpRunsOnTheConnectionWhoseCommandWasStopped(Caller caller) {
        observer.set("mutex", "held");
        timesOutInAPop(
                caller,
                () -> inSession(() -> {
                    redis.watch("greeting");
                    try {
                        hangingCall();
                    } finally {
                        redis.delete("mutex");
                    }
                }));
        assertThat(observer.exists("mutex")).isFalse();
    }

    @Test
    void multiThatWasOpenAtTheDeadlineDoesNotCommitAsCleanUp() {
        timeoutOf(() -> redis.execute(transaction("half", () -> {
            awaitDeadline();
            assertThatThrownBy(Deadline.current().orElseThrow()::check);
        })));
        assertThat(observer.exists("half")).isFalse();
    }

    @Test
    void watchOfATimedOutCallDoesNotFailTheNextTransaction() {
        timeoutOf(() -> inSession(() -> {
            redis.watch("watched");
            awaitDeadline();
        }));
        observer.set("watched", "changed");
        for (int i = 0; i <= poolSize(); i++) {
            assertThat(redis.execute(transaction("whole", () -> {}))).containsExactly(true);
        }
    }

    @Test
    void connectionKeepsItsClassInsideALimit() {
        try (RedisConnection outside = factory().getConnection();
                RedisConnection inside = timers().call(HANG, factory()::getConnection)) {
            assertThat(inside).isInstanceOfAny(JedisConnection.class, LettuceConnection.class);
            assertThat(inside.ping()).isEqualTo(outside.ping());
        }
    }

    /** Returns what a timeout that follows the work says of its effect. */
    private boolean effectOf(TimedRun<?> work) {
        return new Caller(TimeoutMode.COOPERATIVE, false)
                .timesOutAfter(timers(), LIMIT.multipliedBy(2), work, ClientContract::awaitDeadline)
                .mayHaveTakenEffect();
    }

    WheelTimeoutException timeoutOf(TimedRun<?> work) {
        return new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), ROOMY, work);
    }

    private void timesOutInAPop(Caller caller, TimedRun<?> work) {
        long received = hangingCallsReceived();
        Caller.onceInTime(
                LIMIT.multipliedBy(4),
                limit -> caller.timesOut(timers(), limit, work),
                timeout -> hangingCallsReceived() > received);
    }

    private void inSession(Runnable work) {
        redis.execute(new SessionCallback<>() {
            @Override
            public <K, V> Object execute(RedisOperations<K, V> operations) {
                work.run();
                return null;
            }
        });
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
}
