package dev.timerwheel.internal.client.redis;

import dev.timerwheel.internal.client.Caller;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Boot gives Lettuce a pool whenever commons-pool2 is present. */
@EnabledIfEnvironmentVariable(named = RedisContract.VARIABLE, matches = ".+")
class PooledLettuceTest extends RedisContract {

    @Override
    String clientType() {
        return "lettuce";
    }

    @Test
    void selectOfATimedOutCallNeitherReachesTheNextBorrowerNorCostsItsPlace() {
        LettuceConnectionFactory factory = (LettuceConnectionFactory) factory();
        factory.setShareNativeConnection(false);
        try {
            for (int i = 0; i <= poolSize(); i++) {
                timeoutOf(() -> {
                    try (RedisConnection connection = factory.getConnection()) {
                        connection.select(4);
                        awaitDeadline();
                    }
                });
                timers().run(Caller.PATIENCE, this::quickCall);
            }
        } finally {
            factory.setShareNativeConnection(true);
        }
    }
}
