package dev.timerwheel.internal.client;

import com.mongodb.event.CommandListener;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.data.mongodb.autoconfigure.DataMongoAutoConfiguration;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.mongodb.autoconfigure.MongoAutoConfiguration;
import org.springframework.boot.mongodb.autoconfigure.MongoClientSettingsBuilderCustomizer;
import org.springframework.context.annotation.Bean;

/** What differs between Boot 3 and Boot 4 in the tests of Redis and MongoDB, which both lines share. */
public final class StoresOfThisBoot {

    public static final String MONGO_URI = "spring.mongodb.uri";

    private StoresOfThisBoot() {}

    @ImportAutoConfiguration(DataRedisAutoConfiguration.class)
    public static class Redis {}

    @ImportAutoConfiguration({MongoAutoConfiguration.class, DataMongoAutoConfiguration.class})
    public static class Mongo {

        @Bean
        MongoClientSettingsBuilderCustomizer listening(CommandListener listener) {
            return settings -> settings.addCommandListener(listener);
        }
    }
}
