package dev.timerwheel.internal.client.redis;

import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Boot gives Lettuce a pool whenever commons-pool2 is present. */
@EnabledIfEnvironmentVariable(named = RedisContract.VARIABLE, matches = ".+")
class PooledLettuceTest extends RedisContract {

    @Override
    String clientType() {
        return "lettuce";
    }
}
