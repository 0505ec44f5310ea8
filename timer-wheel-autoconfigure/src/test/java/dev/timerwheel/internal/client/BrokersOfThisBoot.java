package dev.timerwheel.internal.client;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.amqp.RabbitAutoConfiguration;
import org.springframework.boot.autoconfigure.elasticsearch.ElasticsearchClientAutoConfiguration;
import org.springframework.boot.autoconfigure.elasticsearch.ElasticsearchRestClientAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration;
import org.springframework.boot.autoconfigure.jms.activemq.ActiveMQAutoConfiguration;
import org.springframework.boot.autoconfigure.kafka.KafkaAutoConfiguration;

/** What differs between Boot 3 and Boot 4 in the tests of the brokers and of Elasticsearch, which both lines share. */
public final class BrokersOfThisBoot {

    private BrokersOfThisBoot() {}

    @ImportAutoConfiguration(KafkaAutoConfiguration.class)
    public static class Kafka {}

    @ImportAutoConfiguration(RabbitAutoConfiguration.class)
    public static class Rabbit {}

    @ImportAutoConfiguration({ActiveMQAutoConfiguration.class, JmsAutoConfiguration.class})
    public static class ActiveMq {}

    @ImportAutoConfiguration({ElasticsearchRestClientAutoConfiguration.class, ElasticsearchClientAutoConfiguration.class
    })
    public static class Elasticsearch {}
}
