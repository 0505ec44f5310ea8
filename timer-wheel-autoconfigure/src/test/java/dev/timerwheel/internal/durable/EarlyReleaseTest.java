package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** With a Hibernate that gives its connection back before the transaction's callbacks run. */
@Tag("slow")
@EnabledIfEnvironmentVariable(named = "TIMERWHEEL_TEST_MARIADB_URL", matches = ".+")
class EarlyReleaseTest {

    @Test
    void aTransactionJoinsAndLeavesNoNamedLock() {
        String table = Instance.newName();
        try (Instance app = Instance.start(
                System.getenv("TIMERWHEEL_TEST_MARIADB_URL"),
                List.of(VirtualTime.class, Scripted.class, JpaTimersTest.Jpa.class),
                "timer-wheel.durable.table=" + table,
                "spring.jpa.properties.hibernate.connection.handling_mode=DELAYED_ACQUISITION_AND_RELEASE_AFTER_TRANSACTION")) {
            for (int i = 0; i < 4; i++) {
                String key = "key" + i;
                boolean commit = i % 2 == 0;
                app.inTransaction(status -> {
                    app.timers().schedule("atomic", key, ofHours(1));
                    if (!commit) {
                        status.setRollbackOnly();
                    }
                });
                String lock = "timer-wheel "
                        + UUID.nameUUIDFromBytes((table + " atomic " + key).getBytes(StandardCharsets.UTF_8));
                assertThat(app.jdbc().queryForObject("select is_free_lock(?)", boolean.class, lock))
                        .isTrue();
                assertThat(app.timers().dueAt("atomic", key).isPresent()).isEqualTo(commit);
            }
        }
    }
}
