package dev.timerwheel.internal.durable;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** With JPA's transaction manager and the JDBC adapter on. */
@Tag("slow")
class JpaTimersTest extends TimersContract {

    @Override
    String url() {
        return Instance.newH2();
    }

    @Override
    List<Class<?>> beans() {
        return List.of(Jpa.class);
    }

    @Test
    void transactionsAreJpas() {
        assertThat(app().bean(PlatformTransactionManager.class)).isInstanceOf(JpaTransactionManager.class);
    }

    @Configuration(proxyBeanMethods = false)
    @AutoConfigurationPackage
    @ImportAutoConfiguration({HibernateJpaAutoConfiguration.class, TimerWheelAutoConfiguration.class})
    static class Jpa {}
}
