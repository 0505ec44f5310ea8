package dev.timerwheel.internal.tx;

import static dev.timerwheel.TransactionOutcome.COMMITTED;
import static dev.timerwheel.TransactionOutcome.NONE;
import static dev.timerwheel.TransactionOutcome.ROLLED_BACK;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.transaction.UnexpectedRollbackException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Timeouts inside a caller's transaction, on a real database. Time passes only when a test has got where it should. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class JoinedTransactionContract {

    static final Duration LIMIT = ofMillis(Bank.LIMIT_MILLIS);

    final Database database;
    final List<String> seen = new ArrayList<>();

    ConfigurableApplicationContext context;
    Bank bank;
    TimerTemplate timers;
    JdbcTemplate jdbc;

    /** Past the pool and the adapter. */
    JdbcTemplate admin;

    private final Class<?> manager;

    JoinedTransactionContract(Database database, Class<?> manager) {
        this.database = database;
        this.manager = manager;
    }

    @BeforeAll
    void startApplication() {
        admin = new JdbcTemplate(new SingleConnectionDataSource(database.url(), true));
        admin.execute("drop table if exists entries");
        admin.execute("create table entries (id int primary key, stuck int)");
        context = Bank.start(database, VirtualTime.class, manager);
        bank = context.getBean(Bank.class);
        timers = context.getBean(TimerTemplate.class);
        jdbc = context.getBean(JdbcTemplate.class);
    }

    @BeforeEach
    void clear() {
        seen.clear();
        admin.update("delete from entries");
    }

    @AfterEach
    void everyConnectionIsBack() {
        assertThat(context.getBean(HikariDataSource.class).getHikariPoolMXBean())
                .satisfies(pool -> assertThat(pool == null ? 0 : pool.getActiveConnections())
                        .isZero());
    }

    @AfterAll
    void closeApplication() {
        context.close();
        admin.execute("drop table entries");
        ((SingleConnectionDataSource) admin.getDataSource()).destroy();
    }

    void insert(int id) {
        jdbc.update("insert into entries (id) values (?)", id);
    }

    List<Integer> stored() {
        return admin.queryForList("select id from entries order by id", Integer.class);
    }

    void overrun() {
        context.getBean(VirtualTime.class).advance(LIMIT);
    }

    /** Lets the limit pass once the database is busy with the statement. */
    void stuckIn(Runnable statement) {
        CompletableFuture<Void> deadline = CompletableFuture.runAsync(
                () -> {
                    await().atMost(Duration.ofSeconds(30))
                            .pollInterval(ofMillis(10))
                            .until(() -> admin.queryForObject(database.running(), Integer.class) > 0);
                    overrun();
                },
                task -> new Thread(task).start());
        try {
            statement.run();
        } finally {
            deadline.join();
        }
    }

    void slowRead() {
        stuckIn(() -> jdbc.queryForList(database.slowRead()));
    }

    WheelTimeoutException timeoutOf(Runnable body) {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> timers.run(LIMIT, body::run));
        assertThat(timeout).as("the timeout").isNotNull();
        return timeout;
    }

    /** Runs a transaction that inserts 1 before the body, and 9 after it. */
    void inOrder(Runnable body) {
        bank.transaction(() -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    seen.add("after commit");
                }
            });
            insert(1);
            body.run();
            insert(9);
        });
    }

    void assertFallbackAnswersAndOrderIsStored(Runnable timedBody) {
        clear();
        inOrder(() -> seen.add(bank.timed(timedBody)));
        assertThat(seen).containsExactly("fallback", "after commit");
        assertThat(stored()).containsExactly(1, 9);
    }

    void assertFallbackIsSkippedAndCommitThrows(Runnable timedBody) {
        clear();
        assertThatExceptionOfType(UnexpectedRollbackException.class)
                .isThrownBy(() -> bank.transaction(() -> {
                    insert(1);
                    assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> bank.timed(timedBody));
                }));
        assertThat(stored()).isEmpty();
    }

    @Test
    void callThatHasNotTouchedTheTransactionLeavesItUsable() {
        assertFallbackAnswersAndOrderIsStored(this::overrun);
    }

    @Test
    void cancelledReadLeavesTheTransactionUsable() {
        assertFallbackAnswersAndOrderIsStored(this::slowRead);
        assertFallbackAnswersAndOrderIsStored(() -> bank.readOnly(this::slowRead));
    }

    @Test
    void refusedWriteHasWrittenNothing() {
        assertFallbackAnswersAndOrderIsStored(() -> {
            overrun();
            insert(2);
        });
    }

    @Test
    void timedReadOnlyMethodAndCaughtTimeoutLeaveTheTransactionUsable() {
        inOrder(() -> {
            seen.add(bank.timedReadOnly(this::slowRead));
            insert(2);
            WheelTimeoutException timeout = timeoutOf(this::slowRead);
            assertThat(timeout.getTransactionOutcome()).isEqualTo(NONE);
            assertThat(timeout.mayHaveTakenEffect()).isFalse();
        });
        assertThat(seen).containsExactly("fallback", "after commit");
        assertThat(stored()).containsExactly(1, 2, 9);
    }

    @Test
    void readThatIsTheFirstStatementLeavesTheTransactionUsable() {
        bank.transaction(() -> {
            seen.add(bank.timed(this::slowRead));
            insert(1);
        });
        assertThat(seen).containsExactly("fallback");
        assertThat(stored()).containsExactly(1);
    }

    @Test
    void innerTimeoutKeepsWhatAnOuterCallAndAnEarlierOneHaveWritten() {
        inOrder(() -> timers.run(LIMIT.multipliedBy(10), () -> {
            jdbc.queryForList("select * from entries");
            insert(2);
            bank.timed(() -> insert(3));
            seen.add(bank.timed(this::slowRead));
            insert(4);
        }));
        assertThat(seen).containsExactly("fallback", "after commit");
        assertThat(stored()).containsExactly(1, 2, 3, 4, 9);
    }

    @Test
    void writeDoomsTheTransaction() {
        assertFallbackIsSkippedAndCommitThrows(() -> {
            insert(2);
            overrun();
        });
        assertFallbackIsSkippedAndCommitThrows(() -> {
            insert(2);
            slowRead();
        });
        assertFallbackIsSkippedAndCommitThrows(() -> {
            jdbc.batchUpdate("insert into entries (id) values (2)", "insert into entries (id) values (3)");
            overrun();
        });
    }

    @Test
    void writeOfAnInnerCallThatEndedInTimeCountsForTheOuterOne() {
        assertFallbackIsSkippedAndCommitThrows(() -> {
            timers.run(LIMIT, () -> insert(2));
            overrun();
        });
    }

    @Test
    void writeThroughAQueryIsAWrite() {
        String insert = "insert into entries (id) values (2)";
        assertFallbackIsSkippedAndCommitThrows(() -> {
            jdbc.queryForList(
                    database.url().startsWith("jdbc:h2")
                            ? "select id from final table (" + insert + ")"
                            : insert + " returning id");
            overrun();
        });
    }

    @Test
    void writeThatIsTheFirstStatementDoomsTheTransaction() {
        assertThatExceptionOfType(UnexpectedRollbackException.class)
                .isThrownBy(() -> bank.transaction(() -> timeoutOf(() -> {
                    insert(2);
                    overrun();
                })));
        assertThat(stored()).isEmpty();
    }

    @Test
    void readWriteTransactionalMethodDoomsTheTransaction() {
        assertFallbackIsSkippedAndCommitThrows(() -> {
            bank.transaction(() -> {});
            overrun();
        });
    }

    @Test
    void eventOrCallbackThatWaitsForTheCommitDoomsTheTransaction() {
        assertFallbackIsSkippedAndCommitThrows(() -> {
            context.publishEvent(new Bank.Paid(() -> seen.add("listener")));
            overrun();
        });
        assertThat(seen).isEmpty();
        assertFallbackIsSkippedAndCommitThrows(() -> {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {});
            overrun();
        });

        inOrder(() -> {
            context.publishEvent(new Bank.Paid(() -> seen.add("listener")));
            seen.add(bank.timed(this::overrun));
        });
        assertThat(seen).containsExactly("fallback", "after commit", "listener");
    }

    @Test
    void transactionOfItsOwnDoesNotDoomTheCallers() {
        assertFallbackAnswersAndOrderIsStored(() -> bank.newTransaction(() -> {
            insert(2);
            slowRead();
        }));
    }

    @Test
    void futureThatHasWrittenDoomsTheTransactionFromAnotherThread() {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> inOrder(() -> {
                    CompletableFuture<String> answer = bank.neverEnding(() -> insert(2));
                    CompletableFuture.runAsync(this::overrun).join();
                    assertThatThrownBy(answer::join).hasCauseInstanceOf(WheelTimeoutException.class);
                }));
        assertThat(seen).isEmpty();
        assertThat(stored()).isEmpty();
    }

    @Test
    void futureThatHasOnlyReadGetsItsFallback() {
        inOrder(() -> {
            CompletableFuture<String> answer = bank.neverEnding(() -> jdbc.queryForList("select * from entries"));
            overrun();
            seen.add(answer.join());
            seen.add(bank.neverEnding(this::slowRead).join());
        });
        assertThat(seen).containsExactly("fallback", "fallback", "after commit");
        assertThat(stored()).containsExactly(1, 9);
    }

    @Test
    void streamThatWritesOnTheTransactionsThreadDoomsIt() {
        assertThatThrownBy(() -> inOrder(() -> {
                    CompletableFuture<String> untouched =
                            bank.neverEndingStream(() -> {}).toFuture();
                    overrun();
                    seen.add(untouched.join());
                    CompletableFuture<String> written =
                            bank.neverEndingStream(() -> insert(2)).toFuture();
                    overrun();
                    seen.add(written.exceptionally(timeout -> "caught").join());
                }))
                .hasRootCauseInstanceOf(WheelTimeoutException.class);
        assertThat(seen).containsExactly("fallback", "caught");
        assertThat(stored()).isEmpty();
    }

    @Test
    void transactionByHandIsUsableAfterAReadAndDoomedByAWrite() throws SQLException {
        try (Connection connection = context.getBean(HikariDataSource.class).getConnection()) {
            JdbcTemplate own = new JdbcTemplate(new SingleConnectionDataSource(connection, true));
            connection.setAutoCommit(false);
            own.update("insert into entries (id) values (1)");
            assertThat(bank.timed(() -> stuckIn(() -> own.queryForList(database.slowRead()))))
                    .isEqualTo("fallback");
            connection.commit();

            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> bank.timed(() -> {
                        own.update("insert into entries (id) values (2)");
                        overrun();
                    }));
            assertThatExceptionOfType(SQLException.class).isThrownBy(connection::commit);

            own.update("insert into entries (id) values (3)");
            connection.commit();
        }
        assertThat(stored()).containsExactly(1, 3);
    }

    @Test
    void lockedRowEndsAtTheLimitAndRollsBack() {
        insert(5);
        admin.execute("begin");
        admin.update("update entries set stuck = 0 where id = 5");
        // In a transaction PostgreSQL shows the other sessions as they were at the first look.
        JdbcTemplate holder = admin;
        admin = new JdbcTemplate(new SingleConnectionDataSource(database.url(), true));
        try {
            WheelTimeoutException timeout = catchThrowableOfType(
                    WheelTimeoutException.class,
                    () -> bank.timedTransaction(() -> {
                        insert(1);
                        stuckIn(() -> jdbc.update("update entries set stuck = 1 where id = 5"));
                    }));
            assertThat(timeout.getTransactionOutcome()).isEqualTo(ROLLED_BACK);
            assertThat(timeout.mayHaveTakenEffect()).isFalse();
        } finally {
            ((SingleConnectionDataSource) holder.getDataSource()).destroy();
        }
        assertThat(stored()).containsExactly(5);
    }

    @Test
    void outcomeIgnoresAReadOnlyTransaction() {
        WheelTimeoutException timeout = timeoutOf(() -> {
            bank.readOnly(() -> jdbc.queryForList("select * from entries"));
            bank.transaction(() -> {
                insert(1);
                overrun();
            });
        });
        assertThat(timeout.getTransactionOutcome()).isEqualTo(ROLLED_BACK);
        assertThat(timeout.mayHaveTakenEffect()).isFalse();
        assertThat(stored()).isEmpty();
    }

    @Test
    void autoCommittedWriteMayHaveTakenEffectAndAReadHasNot() {
        WheelTimeoutException timeout = timeoutOf(() -> {
            insert(1);
            overrun();
        });
        assertThat(timeout.getTransactionOutcome()).isEqualTo(NONE);
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
        assertThat(timeoutOf(this::slowRead).mayHaveTakenEffect()).isFalse();
    }

    @Test
    void statementThatMayCommitByItselfMayHaveTakenEffect() {
        WheelTimeoutException timeout = timeoutOf(() -> bank.transaction(() -> {
            jdbc.execute("truncate table entries");
            overrun();
        }));
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
    }

    @Test
    void retryOfATransactionWhoseCommitWasRefusedIsNoCleanUp() {
        WheelTimeoutException timeout = timeoutOf(() -> {
            for (int attempt = 1; attempt <= 2; attempt++) {
                try {
                    bank.transaction(() -> {
                        insert(1);
                        overrun();
                    });
                } catch (RuntimeException failure) {
                    seen.add("failed");
                }
            }
        });
        assertThat(seen).containsExactly("failed", "failed");
        assertThat(stored()).isEmpty();
        assertThat(timeout.mayHaveTakenEffect()).isFalse();
    }

    @Test
    void transactionThatBeginsInCleanUpCommitsAndOneOpenAtTheDeadlineDoesNot() {
        WheelTimeoutException timeout = timeoutOf(() -> {
            assertThatThrownBy(() -> bank.transaction(() -> {
                        insert(1);
                        overrun();
                        assertThatExceptionOfType(DataAccessException.class).isThrownBy(() -> insert(2));
                        insert(3);
                    }))
                    .isInstanceOf(WheelTimeoutException.class);
            bank.transaction(() -> jdbc.update("insert into entries (id, stuck) values (4, 0)"));
            Deadline.current().orElseThrow().check();
        });
        assertThat(stored()).containsExactly(4);
        assertThat(timeout.getTransactionOutcome()).isEqualTo(COMMITTED);
        assertThat(timeout.mayHaveTakenEffect()).isTrue();
    }
}
