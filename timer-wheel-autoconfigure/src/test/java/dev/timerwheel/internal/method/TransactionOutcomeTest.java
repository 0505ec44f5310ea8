package dev.timerwheel.internal.method;

import static dev.timerwheel.TransactionOutcome.COMMITTED;
import static dev.timerwheel.TransactionOutcome.NONE;
import static dev.timerwheel.TransactionOutcome.ROLLED_BACK;
import static dev.timerwheel.TransactionOutcome.UNKNOWN;
import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TransactionOutcome;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.Policy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.SerializationUtils;

/** Each step of a transaction under a limit, with the JDBC adapter switched on, over a manager that only takes notes. */
class TransactionOutcomeTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Notes.class, Sql.class, Orders.class);

    private static final List<Object> seen = new ArrayList<>();
    private static Runnable duringCommit;

    private TimerTemplate outer;

    @EnableTransactionManagement
    @SuppressWarnings("serial")
    static class Notes extends AbstractPlatformTransactionManager {

        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {}

        @Override
        protected void doCommit(DefaultTransactionStatus status) {
            duringCommit.run();
            seen.add("commit");
        }

        @Override
        protected void doRollback(DefaultTransactionStatus status) {
            seen.add("rollback " + thread());
        }
    }

    static class Sql {

        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:outcomes");
        }
    }

    static class Orders {

        @Transactional
        @WheelTimeout("100ms")
        void place(Runnable body) {
            body.run();
        }

        @Transactional
        @WheelTimeout("100ms")
        CompletableFuture<String> placeAndNotify(Runnable body) {
            body.run();
            return completedFuture("sent");
        }

        @Transactional
        @WheelTimeout("none")
        void unlimited(Runnable body) {
            body.run();
        }

        @Transactional
        void plain(Runnable body) {
            body.run();
        }
    }

    private static Orders orders() {
        return app.bean(Orders.class);
    }

    private static String thread() {
        return (Deadline.current().isPresent() ? "limited" : "free")
                + (Thread.currentThread().isInterrupted() ? " interrupted" : "");
    }

    private static TransactionOutcome outcomeOf(Runnable call) {
        return catchThrowableOfType(WheelTimeoutException.class, call::run).getTransactionOutcome();
    }

    private static void noteCallbacks(Runnable beforeCommit) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                beforeCommit.run();
            }

            @Override
            public void beforeCompletion() {
                seen.add("beforeCompletion " + thread());
            }

            @Override
            public void afterCommit() {
                seen.add("afterCommit " + thread());
            }

            @Override
            public void afterCompletion(int status) {
                seen.add("afterCompletion " + thread());
            }
        });
    }

    @BeforeEach
    void clear() {
        seen.clear();
        outer = app.bean(TimerTemplate.class).named("outer");
        duringCommit = () -> {};
    }

    @AfterEach
    void leavesTheThreadClean() {
        assertThat(thread()).isEqualTo("free");
        assertThat(app.pending()).isZero();
    }

    @Test
    void lateBodyRollsBackAndItsCallbacksRunFree() {
        assertThat(outcomeOf(() -> orders().place(() -> {
                    noteCallbacks(() -> {});
                    app.advance(100);
                })))
                .isEqualTo(ROLLED_BACK);

        assertThat(seen).containsExactly("beforeCompletion free", "rollback limited", "afterCompletion free");
    }

    @Test
    void slowBeforeCommitCallbackIsInterruptedAndRollsBack() {
        assertThat(outcomeOf(() -> orders().place(() -> noteCallbacks(() -> {
                    app.advance(100);
                    seen.add(thread());
                }))))
                .isEqualTo(ROLLED_BACK);

        assertThat(seen)
                .containsExactly(
                        "limited interrupted", "beforeCompletion free", "rollback limited", "afterCompletion free");
        assertThat(app.outcomes()).containsExactly(TIMEOUT);
    }

    @Test
    void commitThatWasSentInTimeStandsAndShowsAsOverrunningMeanwhile() {
        duringCommit = () -> {
            app.advance(100);
            seen.add(thread() + " " + app.stats("Orders.place").overrunning());
        };

        orders().place(() -> noteCallbacks(() -> {}));

        assertThat(seen)
                .containsExactly(
                        "beforeCompletion free", "limited 1", "commit", "afterCommit free", "afterCompletion free");
        assertThat(app.outcomes()).containsExactly(SUCCESS);
        assertThat(app.stats("Orders.place").overrunning()).isZero();
    }

    @Test
    void outerLimitSaysThatTheCommitWasOnItsWay() {
        duringCommit = () -> app.advance(50);

        assertThat(outcomeOf(() -> outer.run(ofMillis(50), () -> orders().place(() -> {}))))
                .isEqualTo(COMMITTED);
    }

    @Test
    void commitThatFailsAfterTheDeadlineIsATimeoutWithAnUnknownOutcome() {
        duringCommit = () -> {
            app.advance(100);
            throw new TransactionSystemException("aborted");
        };

        assertThat(outcomeOf(() -> orders().place(() -> {}))).isEqualTo(UNKNOWN);
    }

    @Test
    void sqlInTheCallSaysNothingOfAnotherResourcesCommit() {
        duringCommit = () -> {
            app.advance(100);
            throw new IllegalStateException("the broker did not answer");
        };

        assertThat(outcomeOf(
                        () -> orders().place(() -> new JdbcTemplate(app.bean(DataSource.class)).execute("select 1"))))
                .isEqualTo(UNKNOWN);
    }

    @Test
    void withoutTheAdapterTheLimitEndsWithTheBody() {
        App.runner(Notes.class, Orders.class)
                .withPropertyValues("timer-wheel.clients.enabled=false")
                .run(context -> context.getBean(Orders.class)
                        .place(() -> noteCallbacks(
                                () -> context.getBean(VirtualTime.class).advance(ofMillis(100)))));

        assertThat(seen).contains("commit");
    }

    @Test
    void futureWhoseWorkGoesOnMayHaveTakenEffect() {
        CompletableFuture<String> limited = outer.timeout(ofMillis(50), new CompletableFuture<>());
        app.advance(50);

        assertThat(catchThrowableOfType(CompletionException.class, limited::join))
                .cause()
                .isInstanceOfSatisfying(
                        WheelTimeoutException.class,
                        timeout -> assertThat(timeout.mayHaveTakenEffect()).isTrue());
        assertThat(catchThrowableOfType(
                        CompletionException.class, orders().placeAndNotify(() -> app.advance(100))::join))
                .cause()
                .isInstanceOfSatisfying(
                        WheelTimeoutException.class,
                        timeout -> assertThat(timeout.mayHaveTakenEffect()).isFalse());
    }

    @Test
    void untimedTransactionThatReachesItsCommitLateRollsBackUnlessDetached() {
        assertThat(outcomeOf(() -> outer.run(ofMillis(50), () -> orders().plain(() -> app.advance(50)))))
                .isEqualTo(ROLLED_BACK);
        assertThat(outcomeOf(() -> outer.run(ofMillis(50), () -> {
                    orders().plain(() -> {});
                    orders().plain(() -> app.advance(50));
                })))
                .isEqualTo(COMMITTED);
        assertThat(outcomeOf(() -> outer.run(
                        ofMillis(50),
                        () -> Deadline.detached(() -> {
                            orders().plain(() -> app.advance(50));
                            return true;
                        }))))
                .isEqualTo(COMMITTED);
    }

    @Test
    void transactionOfTheCallerDoesNotCountAndARunningBodyIsUnknown() {
        CompletableFuture<Void> gate = new CompletableFuture<>();
        // This manager shows nobody what is written, so the timeout dooms its transaction.
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> orders().plain(() ->
                        seen.add(outcomeOf(() -> outer.run(ofMillis(50), () -> app.advance(50))))));
        assertThat(seen).containsExactly(NONE, "rollback free");

        assertThat(outcomeOf(() -> outer.withMode(TimeoutMode.ABANDON).run(ofMillis(50), () -> {
                    app.advance(50);
                    gate.join();
                })))
                .isEqualTo(UNKNOWN);
        gate.complete(null);
    }

    @Test
    void outerLimitThatEndsAFutureMethodCountsAsItsTimeout() {
        assertThat(outcomeOf(() ->
                        outer.run(ofMillis(50), () -> seen.add(orders().placeAndNotify(() -> app.advance(50))))))
                .isEqualTo(ROLLED_BACK);

        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT);
    }

    @Test
    void methodThatIsGivenALimitLaterRollsBackAtIt() {
        orders().unlimited(() -> app.advance(500));
        app.stats("Orders.unlimited").adjust(policy -> Policy.of(ofMillis(50), policy.mode()));

        assertThat(outcomeOf(() -> orders().unlimited(() -> app.advance(50)))).isEqualTo(ROLLED_BACK);
        assertThat(seen).containsExactly("commit", "rollback limited");
    }

    @Test
    void abandonedCallIsAllowedOnceTheTransactionIsOver() {
        Runnable abandon = () -> seen.add(outer.withMode(TimeoutMode.ABANDON).call(ofMillis(50), () -> "ran"));

        orders().plain(() ->
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        abandon.run();
                    }

                    @Override
                    public void afterCompletion(int status) {
                        abandon.run();
                    }
                }));

        assertThat(seen).containsExactly("commit", "ran", "ran");
    }

    @Test
    void interruptThatTheBodyHasConsumedStaysAwayFromTheRollbackWithAndWithoutTheAdapter() {
        for (boolean adapter : List.of(true, false)) {
            App.runner(Notes.class, Orders.class)
                    .withPropertyValues("timer-wheel.clients.enabled=" + adapter)
                    .run(context -> {
                        seen.clear();
                        assertThat(outcomeOf(() -> context.getBean(TimerTemplate.class)
                                        .run(ofMillis(50), () -> {
                                            try {
                                                context.getBean(Orders.class).plain(() -> {
                                                    context.getBean(VirtualTime.class)
                                                            .advance(ofMillis(50));
                                                    throw new IllegalStateException(
                                                            "interrupted: " + Thread.interrupted());
                                                });
                                            } finally {
                                                seen.add(thread());
                                            }
                                        })))
                                .isEqualTo(ROLLED_BACK);
                        assertThat(seen).containsExactly("rollback limited", "limited");
                    });
        }
    }

    @Test
    void deadlineOutlivesATransactionThatSpringEndsWithoutTellingItsListeners() {
        assertThat(outcomeOf(() -> outer.run(ofMillis(50), () -> {
                    assertThatExceptionOfType(TransactionSystemException.class)
                            .isThrownBy(() -> orders().plain(() -> noteCallbacks(() -> {
                                throw new TransactionSystemException("in a callback");
                            })));
                    app.advance(50);
                    seen.add(thread());
                })))
                .isEqualTo(UNKNOWN);

        assertThat(seen).endsWith("afterCompletion free", "limited interrupted");
        assertThat(CallStack.transaction()).isNull();
    }

    @Test
    void outcomeSurvivesSerialization() {
        WheelTimeoutException timeout =
                catchThrowableOfType(WheelTimeoutException.class, () -> orders().place(() -> app.advance(100)));

        assertThat(SerializationUtils.clone(timeout).getTransactionOutcome()).isEqualTo(ROLLED_BACK);
    }
}
