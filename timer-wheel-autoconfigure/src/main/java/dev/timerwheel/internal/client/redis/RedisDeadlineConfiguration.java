package dev.timerwheel.internal.client.redis;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Carries deadlines to Redis. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
@ConditionalOnClient(ClientKind.REDIS)
public class RedisDeadlineConfiguration {

    @Bean
    static RedisAdapter timerWheelRedisAdapter() {
        return new RedisAdapter();
    }
}
