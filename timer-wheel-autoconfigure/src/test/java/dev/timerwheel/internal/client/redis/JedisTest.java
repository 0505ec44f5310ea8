package dev.timerwheel.internal.client.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimeoutMode;
import dev.timerwheel.internal.client.Caller;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey.Client;
import dev.timerwheel.internal.client.StoreApplication;
import java.net.URI;
import java.util.AbstractMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.core.RedisCallback;
import redis.clients.jedis.Jedis;

@EnabledIfEnvironmentVariable(named = RedisContract.VARIABLE, matches = ".+")
class JedisTest extends RedisContract {

    @Override
    String clientType() {
        return "jedis";
    }

    @ParameterizedTest
    @MethodSource(Caller.ALL)
    void callerIsReleasedFromAWriteThatTheServerDoesNotTake(Caller caller) {
        String large = "x".repeat(16 << 20);
        relay().fallSilent();
        try {
            caller.timesOut(
                    timers(), LIMIT.multipliedBy(3), () -> redis.opsForValue().set("large", large));
        } finally {
            relay().comeBack();
        }
    }

    @Test
    void callerDoesNotConnectForThoseWhoWaitForThePool() {
        RedisConnection other = factory().getConnection();
        CompletableFuture<Void> waiter = new CompletableFuture<>();
        try {
            new Caller(TimeoutMode.COOPERATIVE, false).timesOut(timers(), ROOMY, () -> {
                try (RedisConnection last = factory().getConnection()) {
                    relay().fallSilent();
                    new Thread(() -> {
                                quickCall();
                                waiter.complete(null);
                            })
                            .start();
                    last.ping();
                }
            });
        } finally {
            relay().comeBack();
            other.close();
        }
        assertThat(waiter).succeedsWithin(Caller.PATIENCE);
    }

    /** The deadline passes while Jedis is still preparing the command, so it finds its socket closed. */
    @Test
    void commandThatFindsItsSocketClosedDoesNotGoToAnotherDatabase() {
        Map<byte[], byte[]> slow = new AbstractMap<>() {
            @Override
            public int size() {
                return 1;
            }

            @Override
            public Set<Entry<byte[], byte[]>> entrySet() {
                int open = relay().openConnections();
                awaitDeadline();
                eventually().until(() -> relay().openConnections() < open);
                return Map.of("stray".getBytes(UTF_8), new byte[1]).entrySet();
            }
        };
        List<String> before = statisticsOfMset();

        timeoutOf(() -> redis.execute(
                (RedisCallback<?>) connection -> connection.stringCommands().mSet(slow)));

        // A new connection would prove nothing, since the pool may replace the dropped one at any moment.
        assertThat(statisticsOfMset()).isEqualTo(before);
        try (Jedis first = new Jedis(URI.create(System.getenv(VARIABLE)))) {
            assertThat(first.exists("stray")).isFalse();
        }
    }

    /** Redis counts here also what it rejects for want of a password. */
    private List<String> statisticsOfMset() {
        return observer.info("commandstats")
                .lines()
                .filter(line -> line.startsWith("cmdstat_mset:"))
                .toList();
    }

    @Test
    void selectOfATimedOutCallDoesNotReachTheNextBorrower() {
        timeoutOf(() -> {
            try (RedisConnection connection = factory().getConnection()) {
                connection.select(4);
                awaitDeadline();
            }
        });
        quickCall();
    }

    @Test
    void factoryKeepsItsClassAndHasNoShortfall() {
        assertThat(factory()).isInstanceOf(JedisConnectionFactory.class);
        assertThat(StoreApplication.surveyed(context, ClientKind.REDIS))
                .containsExactly(new Client("redisConnectionFactory", null));
    }
}
