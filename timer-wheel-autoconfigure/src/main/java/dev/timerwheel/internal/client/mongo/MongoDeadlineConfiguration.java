package dev.timerwheel.internal.client.mongo;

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
import org.springframework.data.mongodb.MongoDatabaseFactory;

/** Carries deadlines to MongoDB. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
        name = {"org.springframework.data.mongodb.MongoDatabaseFactory", "com.mongodb.client.MongoDatabase"})
public class MongoDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.MONGO)
    static AdvisingPostProcessor<MongoDatabaseFactory> timerWheelMongoPostProcessor(ObjectProvider<TimerWheel> wheel) {
        return new AdvisingPostProcessor<>(
                MongoDatabaseFactory.class,
                factory -> new DatabaseFactoryAdvice(factory, new TimerTemplate(wheel.getObject())));
    }

    @Bean
    ClientSurvey timerWheelMongoSurvey(ConfigurableListableBeanFactory beans) {
        return new BeanSurvey<>(
                ClientKind.MONGO, beans, MongoDatabaseFactory.class, factory -> DatabaseFactoryAdvice.SHORTFALL);
    }
}
