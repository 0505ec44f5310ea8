package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.JdbcDeadlineProperties;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Makes deadlines reach the database. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(DataSource.class)
@EnableConfigurationProperties(JdbcDeadlineProperties.class)
public class JdbcDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.JDBC)
    static DataSourceAdapter timerWheelDataSourceAdapter(ObjectProvider<TimerWheel> wheel, Environment environment) {
        JdbcDeadlineProperties properties = JdbcDeadlineProperties.of(environment);
        return new DataSourceAdapter(wheel::getObject, properties.grace(), properties.parseCommitGrace());
    }
}
