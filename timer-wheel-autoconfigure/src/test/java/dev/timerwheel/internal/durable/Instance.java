package dev.timerwheel.internal.durable;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import dev.timerwheel.durable.DurableTimers;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.TransactionTemplate;

/** One instance of an application with durable timers. */
record Instance(ConfigurableApplicationContext context) implements AutoCloseable {

    static Instance start(String url, List<Class<?>> beans, String... properties) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        TestPropertyValues.of("spring.datasource.url=" + url, "spring.datasource.hikari.minimum-idle=1")
                .and("spring.datasource.hikari.maximum-pool-size=16", "timer-wheel.durable.initialize-schema=always")
                .and(properties)
                .applyTo(context);
        beans.forEach(context::register);
        context.register(Wiring.class);
        context.refresh();
        return new Instance(context);
    }

    static String newH2() {
        return "jdbc:h2:mem:" + newName();
    }

    static String newName() {
        return "t" + UUID.randomUUID().toString().replace("-", "");
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    DurableTimers timers() {
        return bean(DurableTimers.class);
    }

    JdbcTemplate jdbc() {
        return bean(JdbcTemplate.class);
    }

    void inTransaction(Consumer<TransactionStatus> work) {
        bean(TransactionTemplate.class).executeWithoutResult(work);
    }

    @Override
    public void close() {
        context.close();
    }

    @Configuration(proxyBeanMethods = false)
    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        JdbcTemplateAutoConfiguration.class,
        TransactionAutoConfiguration.class,
        TimerWheelAutoConfiguration.class,
        TimerWheelDurableAutoConfiguration.class
    })
    static class Wiring {}
}
