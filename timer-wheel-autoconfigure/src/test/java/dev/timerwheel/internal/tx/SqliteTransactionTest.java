package dev.timerwheel.internal.tx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.UnexpectedRollbackException;

/** The cancel of a write makes SQLite roll everything back, and commit each later write by itself. */
class SqliteTransactionTest {

    private static final Duration LIMIT = Duration.ofSeconds(1);
    private static final String ENDLESS =
            "select count(*) from (with recursive n(i) as (select 1 union all select i + 1 from n) select i from n)";

    @Test
    void cancelledWriteLetsNothingCommitAndACancelledReadLosesNothing(@TempDir Path directory) {
        Database sqlite = new Database("jdbc:sqlite:" + directory.resolve("bank.db"), ENDLESS, "");
        try (ConfigurableApplicationContext context = Bank.start(sqlite, Bank.Jdbc.class)) {
            Bank bank = context.getBean(Bank.class);
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            jdbc.execute("create table entries (id int)");

            bank.transaction(() -> {
                jdbc.update("insert into entries values (1)");
                assertThatExceptionOfType(WheelTimeoutException.class)
                        .isThrownBy(() -> timers.run(LIMIT, () -> jdbc.queryForList(ENDLESS)));
            });
            assertThatExceptionOfType(UnexpectedRollbackException.class)
                    .isThrownBy(() -> bank.transaction(() -> {
                        jdbc.update("insert into entries values (2)");
                        assertThatExceptionOfType(WheelTimeoutException.class)
                                .isThrownBy(
                                        () -> timers.run(LIMIT, () -> jdbc.update("insert into entries " + ENDLESS)));
                        assertThatExceptionOfType(DataAccessException.class)
                                .isThrownBy(() -> jdbc.update("insert into entries values (3)"));
                    }));
            bank.transaction(() -> jdbc.update("insert into entries values (4)"));

            assertThat(jdbc.queryForList("select id from entries order by id", Integer.class))
                    .containsExactly(1, 4);
        }
    }
}
