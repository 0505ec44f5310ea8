package dev.timerwheel.internal.client.mongo;

import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Carries deadlines to MongoDB. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
        name = {"org.springframework.data.mongodb.MongoDatabaseFactory", "com.mongodb.client.MongoDatabase"})
@ConditionalOnClient(ClientKind.MONGO)
public class MongoDeadlineConfiguration {

    @Bean
    static MongoAdapter timerWheelMongoAdapter() {
        return new MongoAdapter();
    }
}
