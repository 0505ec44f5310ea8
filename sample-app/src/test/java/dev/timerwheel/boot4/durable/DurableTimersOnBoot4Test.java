package dev.timerwheel.boot4.durable;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.durable.DurableTimers;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Durable timers with Spring 7, JPA and the JDBC adapter. */
@SpringBootTest(classes = DurableTimersOnBoot4Test.Application.class)
@DirtiesContext
class DurableTimersOnBoot4Test {

    @Autowired
    VirtualTime time;

    @Autowired
    DurableTimers timers;

    @Autowired
    TransactionTemplate transactions;

    @Autowired
    EntityManager entities;

    @Test
    void timersShareJpasTransactionsAndSurviveARestart(
            @Autowired ConfigurableApplicationContext context, @Autowired MeterRegistry meters) {
        transactions.executeWithoutResult(status -> {
            entities.persist(new Invitation());
            timers.schedule("remind", "ann", ofMinutes(15));
        });
        transactions.executeWithoutResult(status -> {
            assertThat(timers.cancel("remind", "ann")).isTrue();
            status.setRollbackOnly();
        });
        context.stop();
        context.start();

        time.advance(ofMinutes(15).minusMillis(1));
        assertThat(entities.find(Invitation.class, "ann").reminders).isZero();
        time.advance(ofDays(30));
        assertThat(entities.find(Invitation.class, "ann").reminders).isOne();
        assertThat(timers.dueAt("remind", "ann")).isEmpty();
        assertThat(meters.get("timerwheel.durable.runs").timer().count()).isEqualTo(2);
        assertThat(meters.get("timerwheel.durable.failures").counter().count()).isOne();
    }

    @Entity(name = "Invitation")
    static class Invitation {
        @Id
        String id = "ann";

        int reminders;
    }

    static class Reminders {
        private final AtomicBoolean first = new AtomicBoolean(true);

        @Autowired
        EntityManager entities;

        @DurableTimer("remind")
        @WheelTimeout("1s")
        @Transactional
        void remind(String id) throws IOException {
            entities.find(Invitation.class, id).reminders++;
            if (first.getAndSet(false)) {
                throw new IOException("on purpose");
            }
        }
    }

    @EnableAutoConfiguration
    @Import({VirtualTime.class, Reminders.class})
    static class Application {}
}
