package dev.timerwheel.docs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import java.time.Duration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.autoconfigure.jdbc.JdbcTemplateAutoConfiguration;
import org.springframework.boot.autoconfigure.transaction.TransactionAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.core.JdbcTemplate;

/** The example of docs/durable-timers.md. */
@SpringBootTest
@Import(VirtualTime.class)
class SeatHoldsTest {

    @Autowired
    VirtualTime time;

    @Autowired
    SeatHolds holds;

    @BeforeAll
    static void createSeats(@Autowired JdbcTemplate jdbc) {
        jdbc.execute(
                "create table seats (id varchar, state varchar); insert into seats values ('7A', 'free'), ('7B', 'free')");
    }

    @Test
    void aHoldEndsAfterFifteenMinutes() {
        holds.hold("7A");
        time.advance(Duration.ofMinutes(15));
        assertThat(holds.buy("7A")).isFalse();
    }

    @Test
    void holdingAgainExtendsIt() {
        holds.hold("7B");
        time.advance(Duration.ofMinutes(10));
        holds.hold("7B");
        time.advance(Duration.ofMinutes(10));
        assertThat(holds.buy("7B")).isTrue();
    }

    @Configuration(proxyBeanMethods = false)
    @Import(SeatHolds.class)
    @ImportAutoConfiguration({
        AopAutoConfiguration.class,
        DataSourceAutoConfiguration.class,
        DataSourceTransactionManagerAutoConfiguration.class,
        JdbcTemplateAutoConfiguration.class,
        TransactionAutoConfiguration.class,
        TimerWheelAutoConfiguration.class,
        TimerWheelDurableAutoConfiguration.class
    })
    static class App {}
}
