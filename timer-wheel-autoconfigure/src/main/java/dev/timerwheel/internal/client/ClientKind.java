package dev.timerwheel.internal.client;

import java.util.List;
import java.util.Locale;

/** The kinds of client that the endpoint lists, with or without an adapter, and that properties can exclude. */
public enum ClientKind {
    JDBC("javax.sql.DataSource"),
    R2DBC("io.r2dbc.spi.ConnectionFactory"),
    HTTP(
            "org.springframework.web.client.RestClient",
            "org.springframework.web.client.RestTemplate",
            "org.springframework.web.reactive.function.client.WebClient"),
    FEIGN("feign.Client"),
    GRPC("org.springframework.grpc.client.GrpcChannelFactory"),
    MONGO("org.springframework.data.mongodb.MongoDatabaseFactory"),
    REDIS("org.springframework.data.redis.connection.RedisConnectionFactory"),
    KAFKA("org.springframework.kafka.core.ProducerFactory"),
    RABBIT("org.springframework.amqp.rabbit.core.RabbitTemplate"),
    MAIL("org.springframework.mail.javamail.JavaMailSender"),
    AWS("software.amazon.awssdk.core.SdkClient"),
    OKHTTP("okhttp3.OkHttpClient"),
    ELASTICSEARCH("co.elastic.clients.elasticsearch.ElasticsearchClient"),
    JMS("jakarta.jms.ConnectionFactory"),
    CASSANDRA("com.datastax.oss.driver.api.core.CqlSession"),
    LDAP("org.springframework.ldap.core.ContextSource"),
    NEO4J("org.neo4j.driver.Driver"),
    // Not Lettuce's factory, which is listed for its blocking side.
    REACTIVE_REDIS("org.springframework.data.redis.core.ReactiveRedisOperations"),
    REACTIVE_MONGO("org.springframework.data.mongodb.ReactiveMongoDatabaseFactory");

    /** The types of this kind's beans, by name, since the application may lack them. */
    @SuppressWarnings("ImmutableEnumChecker") // List.of
    final List<String> beanTypes;

    ClientKind(String... beanTypes) {
        this.beanTypes = List.of(beanTypes);
    }

    /** Returns the name that properties and the endpoint use. */
    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
