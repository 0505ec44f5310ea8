package dev.timerwheel.internal.tx;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Adds savepoints, which Spring's JPA manager does not take. */
abstract class JoinedJdbcContract extends JoinedTransactionContract {

    JoinedJdbcContract(Database database, Class<? extends Bank.Jdbc> manager) {
        super(database, manager);
    }

    @Test
    void nestedTransactionUndoesItsWritesSoTheFallbackAnswers() {
        inOrder(() -> {
            bank.timed(() -> jdbc.queryForList("select * from entries"));
            seen.add(bank.timedNested(() -> {
                bank.transaction(() -> insert(2));
                slowRead();
            }));
            seen.add(bank.timedNested(() -> {
                jdbc.queryForList("select * from entries");
                insert(3);
                jdbc.queryForList("select * from entries");
            }));
        });
        assertThat(seen).containsExactly("fallback", "done", "after commit");
        assertThat(stored()).containsExactly(1, 3, 9);
    }
}
