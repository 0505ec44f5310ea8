package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.REJECTED;
import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import java.sql.Connection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.SyncTaskExecutor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The aspect beside {@code @Transactional}, on H2 behind a pool of two connections. */
class TransactionalTimeoutTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Database.class, Orders.class);

    private void overrun() {
        app.advance(100);
        assertThat(Thread.interrupted()).isTrue();
    }

    private void slowCommit() {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                app.advance(50);
                app.advance(50);
                assertThat(Thread.currentThread().isInterrupted()).isFalse();
            }
        });
    }

    @EnableAsync
    @EnableTransactionManagement
    static class Database {

        /** Inline, so that a transaction is over when the call returns. */
        @Bean
        SyncTaskExecutor taskExecutor() {
            return new SyncTaskExecutor();
        }

        @Bean
        HikariDataSource dataSource() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:transactional-timeout");
            pool.setMaximumPoolSize(2);
            return pool;
        }

        @Bean
        JdbcTemplate jdbc(DataSource pool) {
            JdbcTemplate jdbc = new JdbcTemplate(pool);
            jdbc.execute("create table orders (id int)");
            return jdbc;
        }

        @Bean
        JdbcTransactionManager transactionManager(DataSource pool) {
            return new JdbcTransactionManager(pool);
        }
    }

    static class Orders {

        @Autowired
        private JdbcTemplate jdbc;

        @Transactional
        @WheelTimeout("100ms")
        String place(Runnable then) {
            return insert(then);
        }

        @Transactional
        @WheelTimeout(value = "100ms", fallback = "answer")
        String placeOrAnswer(Runnable then) {
            return insert(then);
        }

        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @WheelTimeout(value = "100ms", fallback = "answer")
        String placeApart(Runnable then) {
            return insert(then);
        }

        @WheelTimeout(value = "100ms", fallback = "answer")
        String lookUp(Runnable then) {
            then.run();
            return "found";
        }

        String answer(Runnable then) {
            return "answer, in a transaction: " + TransactionSynchronizationManager.isActualTransactionActive();
        }

        @Transactional
        @WheelTimeout("100ms")
        CompletableFuture<String> placeAndNotify(Runnable then, CompletableFuture<String> notified) {
            insert(then);
            return notified;
        }

        @Async
        @Transactional
        @WheelTimeout("100ms")
        CompletableFuture<String> placeLater(Runnable then) {
            return completedFuture(insert(then));
        }

        @WheelTimeout(value = "100ms", mode = TimeoutMode.ABANDON)
        String abandoning() {
            return "ran";
        }

        @Transactional
        String inTransaction(Supplier<String> body) {
            return body.get();
        }

        private String insert(Runnable then) {
            jdbc.update("insert into orders values (1)");
            then.run();
            return "placed";
        }
    }

    private static Orders orders() {
        return app.bean(Orders.class);
    }

    private static int rows() {
        return app.bean(JdbcTemplate.class).queryForObject("select count(*) from orders", Integer.class);
    }

    @AfterEach
    void clear() {
        assertThat(Thread.interrupted()).isFalse();
        assertThat(app.pending()).isZero();
        app.bean(JdbcTemplate.class).update("delete from orders");
    }

    @Test
    void bodyThatSwallowsTheInterruptAndReturnsLeavesNoRows() {
        assertThatThrownBy(() -> orders().place(this::overrun))
                .isInstanceOf(WheelTimeoutException.class)
                .hasNoCause();
        assertThat(rows()).isZero();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void fallbackRunsAfterTheRollback() {
        assertThat(orders().placeOrAnswer(this::overrun)).isEqualTo("answer, in a transaction: false");
        assertThat(rows()).isZero();
    }

    @Test
    void deadlineThatPassesDuringTheCommitIsNoTimeout() {
        assertThat(orders().place(this::slowCommit)).isEqualTo("placed");
        assertThat(rows()).isOne();
        assertThat(app.outcomes()).containsExactly(SUCCESS);
    }

    @Test
    @SuppressWarnings("try") // the connections are only held
    void waitForAConnectionEndsAtTheLimit() throws Exception {
        HikariDataSource pool = app.bean(HikariDataSource.class);
        try (Connection first = pool.getConnection();
                Connection second = pool.getConnection()) {
            FutureTask<String> call = new FutureTask<>(() -> orders().place(() -> {}));
            new Thread(call).start();
            await().until(() -> pool.getHikariPoolMXBean().getThreadsAwaitingConnection() == 1);
            app.advance(100);
            assertThatThrownBy(() -> call.get(20, TimeUnit.SECONDS))
                    .cause()
                    .isInstanceOf(WheelTimeoutException.class)
                    .hasCauseInstanceOf(CannotCreateTransactionException.class);
        }
    }

    @Test
    void fallbackIsSkippedWhenTheMethodJoinedItsCallersTransaction() {
        TransactionTemplate template = new TransactionTemplate(app.bean(JdbcTransactionManager.class));
        assertThatThrownBy(() -> orders().inTransaction(() -> orders().placeOrAnswer(this::overrun)))
                .isInstanceOf(WheelTimeoutException.class);
        assertThatThrownBy(() -> template.execute(status -> orders().placeOrAnswer(this::overrun)))
                .isInstanceOf(WheelTimeoutException.class);
        assertThat(rows()).isZero();
    }

    @Test
    void fallbackAnswersInsideATransactionThatTheTimeoutDidNotDoom() {
        assertThat(orders().inTransaction(() -> orders().placeApart(this::overrun)))
                .startsWith("answer");
        assertThat(orders().inTransaction(() -> orders().lookUp(this::overrun))).startsWith("answer");
        assertThat(rows()).isZero();
    }

    @Test
    void transactionThatWasAlreadyDoomedSkipsTheFallbackOnlyOfAMethodThatJoinsIt() {
        orders().inTransaction(() -> {
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            assertThat(orders().placeApart(this::overrun)).startsWith("answer");
            assertThat(orders().lookUp(this::overrun)).startsWith("answer");
            assertThatThrownBy(() -> orders().placeOrAnswer(this::overrun)).isInstanceOf(WheelTimeoutException.class);
            return "rolled back";
        });
    }

    @Test
    void fallbackIsSkippedWhenACallInTheBodyJoinedAndDoomedTheCallersTransaction() {
        Runnable interruptedQuery = () -> orders().inTransaction(() -> {
            overrun();
            throw new IllegalStateException("interrupted");
        });
        assertThatThrownBy(() -> orders().inTransaction(() -> orders().lookUp(interruptedQuery)))
                .isInstanceOf(WheelTimeoutException.class);
    }

    @Test
    void outerLimitRollsBackAnInnerTransaction() {
        assertThatThrownBy(() -> app.bean(TimerTemplate.class)
                        .named("outer")
                        .call(ofMillis(30), () -> orders().placeOrAnswer(() -> app.advance(30))))
                .hasMessageStartingWith("'outer'");
        assertThat(rows()).isZero();
    }

    @Test
    void methodThatReturnsItsFutureLateLeavesNoRows() {
        CompletableFuture<String> notified = new CompletableFuture<>();
        assertThatThrownBy(orders().placeAndNotify(this::overrun, notified)::join)
                .hasCauseInstanceOf(WheelTimeoutException.class);
        assertThat(notified).isCancelled();
        assertThat(rows()).isZero();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void slowCommitDoesNotFailAFinishedFuture() {
        assertThat(orders().placeAndNotify(this::slowCommit, completedFuture("sent")))
                .isCompletedWithValue("sent");
        assertThat(rows()).isOne();
        assertThat(app.outcomes()).containsExactly(SUCCESS);
    }

    @Test
    void asyncMethodCommitsOnlyIfItsFutureSucceeds() {
        assertThatThrownBy(orders().placeLater(this::overrun)::join).hasCauseInstanceOf(WheelTimeoutException.class);
        assertThat(orders().placeLater(this::slowCommit)).isCompletedWithValue("placed");
        assertThat(rows()).isOne();
        assertThat(app.outcomes()).containsExactly(TIMEOUT, SUCCESS);
    }

    @Test
    void pendingFutureKeepsItsLimitAfterTheCommit() {
        CompletableFuture<String> result = orders().placeAndNotify(() -> {}, new CompletableFuture<>());
        assertThat(rows()).isOne();
        app.advance(100);
        assertThat(result).isCompletedExceptionally();
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void abandonIsRefusedInsideATransaction() {
        assertThatIllegalStateException()
                .isThrownBy(() -> orders().inTransaction(orders()::abandoning))
                .withMessageContaining("'Orders.abandoning' uses TimeoutMode.ABANDON inside a transaction");
        assertThat(app.outcomes()).containsExactly(REJECTED);
    }
}
