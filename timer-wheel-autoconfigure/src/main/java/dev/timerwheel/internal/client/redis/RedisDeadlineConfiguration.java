package dev.timerwheel.internal.client.redis;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.AdvisingPostProcessor;
import dev.timerwheel.internal.client.BeanSurvey;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ClientSurvey;
import dev.timerwheel.internal.client.ConditionalOnClient;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Carries deadlines to Redis. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
public class RedisDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.REDIS)
    static AdvisingPostProcessor<RedisConnectionFactory> timerWheelRedisPostProcessor(
            ObjectProvider<TimerWheel> wheel) {
        return new AdvisingPostProcessor<>(
                RedisConnectionFactory.class,
                factory -> new RedisFactoryAdvice(factory, new TimerTemplate(wheel.getObject())));
    }

    @Bean
    ClientSurvey timerWheelRedisSurvey(ConfigurableListableBeanFactory beans) {
        return new BeanSurvey<>(ClientKind.REDIS, beans, RedisConnectionFactory.class, RedisFactoryAdvice::shortfall);
    }
}
