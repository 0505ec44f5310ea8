package dev.timerwheel.internal.client;

import com.mongodb.event.CommandListener;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.data.mongo.MongoDataAutoConfiguration;
import org.springframework.boot.autoconfigure.data.redis.RedisAutoConfiguration;
import org.springframework.boot.autoconfigure.mongo.MongoAutoConfiguration;
import org.springframework.boot.autoconfigure.mongo.MongoClientSettingsBuilderCustomizer;
import org.springframework.context.annotation.Bean;

/** What differs between Boot 3 and Boot 4 in the tests of Redis and MongoDB, which both lines share. */
public final class StoresOfThisBoot {

    public static final String MONGO_URI = "spring.data.mongodb.uri";

    private StoresOfThisBoot() {}

    @ImportAutoConfiguration(RedisAutoConfiguration.class)
    public static class Redis {}

    @ImportAutoConfiguration({MongoAutoConfiguration.class, MongoDataAutoConfiguration.class})
    public static class Mongo {

        @Bean
        MongoClientSettingsBuilderCustomizer listening(CommandListener listener) {
            return settings -> settings.addCommandListener(listener);
        }
    }
}
