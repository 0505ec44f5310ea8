package dev.timerwheel.internal.client.jdbc;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.client.ClientKind;
import dev.timerwheel.internal.client.ConditionalOnClient;
import dev.timerwheel.internal.client.JdbcSurvey;
import java.util.Objects;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Makes deadlines reach the database. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(DataSource.class)
@EnableConfigurationProperties(JdbcDeadlineProperties.class)
public class JdbcDeadlineConfiguration {

    @Bean
    @ConditionalOnClient(ClientKind.JDBC)
    @ConditionalOnMissingBean
    static DeadlineDataSourcePostProcessor timerWheelDataSourcePostProcessor(
            ObjectProvider<TimerWheel> wheel, ApplicationContext context) {
        // Bound here, since a bean that a post-processor asks for is made too early.
        JdbcDeadlineProperties properties = Binder.get(context.getEnvironment())
                .bindOrCreate(JdbcDeadlineProperties.PREFIX, JdbcDeadlineProperties.class);
        return new DeadlineDataSourcePostProcessor(
                wheel::getObject,
                properties.grace(),
                properties.commitGrace(),
                Objects.requireNonNull(context.getClassLoader()));
    }

    @Bean
    JdbcSurvey timerWheelJdbcSurvey(
            ConfigurableListableBeanFactory beans, ObjectProvider<DeadlineDataSourcePostProcessor> adapter) {
        return new JdbcSurvey(beans, adapter.getIfAvailable());
    }
}
