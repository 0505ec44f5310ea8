package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabase;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Two instances, each with its own wheel and time, and one database. */
class ShedLockTest {

    private final EmbeddedDatabase database = new EmbeddedDatabaseBuilder()
            .setType(EmbeddedDatabaseType.H2)
            .generateUniqueName(true)
            .build();
    private final JdbcTemplate jdbc = new JdbcTemplate(database);
    private final List<String> billed = new CopyOnWriteArrayList<>();
    private final List<String> unlocked = new CopyOnWriteArrayList<>();

    private final ApplicationContextRunner instance = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(TimerWheelAutoConfiguration.class))
            .withPropertyValues("timer-wheel.scheduling.enabled=true")
            .withBean(DataSource.class, () -> new DelegatingDataSource(database))
            .withBean(Ledger.class, () -> new Ledger(billed, unlocked))
            .withUserConfiguration(VirtualTime.class, Locking.class, Billing.class);

    @BeforeEach
    void createLockTable() {
        jdbc.execute("""
                CREATE TABLE shedlock (
                  name VARCHAR(64) PRIMARY KEY,
                  lock_until TIMESTAMP NOT NULL,
                  locked_at TIMESTAMP NOT NULL,
                  locked_by VARCHAR(255) NOT NULL)
                """);
    }

    @AfterEach
    void closeDatabase() {
        database.shutdown();
    }

    @Test
    void eachRunHappensOnceInTheClusterAndGoesOnWhenAnInstanceLeaves() {
        instance.run(staying -> {
            VirtualTime time = staying.getBean(VirtualTime.class);
            instance.run(leaving -> {
                for (int hour = 0; hour < 12; hour++) {
                    CyclicBarrier together = new CyclicBarrier(2);
                    FutureTask<Void> other = new FutureTask<>(() -> {
                        together.await();
                        leaving.getBean(VirtualTime.class).advance(ofHours(1));
                        return null;
                    });
                    new Thread(other).start();
                    together.await();
                    time.advance(ofHours(1));
                    other.get();
                    letAnHourPassInTheDatabase();
                }
            });
            assertThat(unlocked).hasSize(24);
            time.advance(ofHours(1));
        });

        assertThat(billed)
                .containsExactlyElementsOf(IntStream.rangeClosed(1, 13)
                        .mapToObj("2000-01-01T%02d:00:00Z"::formatted)
                        .toList());
    }

    // The lock goes by the database's clock, which virtual time does not move.
    private void letAnHourPassInTheDatabase() {
        assertThat(jdbc.update("UPDATE shedlock SET lock_until = DATEADD(HOUR, -1, lock_until)"))
                .isOne();
    }

    record Ledger(List<String> billed, List<String> unlocked) {}

    @EnableScheduling
    @EnableSchedulerLock(defaultLockAtMostFor = "10m")
    static class Locking {

        @Bean
        LockProvider lockProvider(DataSource dataSource) {
            return new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                    .withJdbcTemplate(new JdbcTemplate(dataSource))
                    .usingDbTime()
                    .build());
        }
    }

    static class Billing {
        private final Ledger ledger;
        private final Clock clock;

        Billing(Ledger ledger, VirtualTime time) {
            this.ledger = ledger;
            this.clock = time.clock();
        }

        @Scheduled(cron = "0 0 * * * *")
        @SchedulerLock(name = "billing", lockAtLeastFor = "5m")
        public void bill() {
            LockAssert.assertLocked();
            sendInvoices();
        }

        @Scheduled(cron = "0 0 * * * *")
        public void onEveryInstance() {
            ledger.unlocked().add(clock.instant().toString());
        }

        private void sendInvoices() {
            ledger.billed().add(clock.instant().toString());
        }
    }
}
