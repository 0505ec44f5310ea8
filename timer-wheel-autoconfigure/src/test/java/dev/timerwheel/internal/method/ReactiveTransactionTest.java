package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.tx.WatchedResource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.support.ResourceHolderSupport;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The aspect beside Spring's reactive transaction advice, over a manager that only notes what it is asked to do. */
class ReactiveTransactionTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Commits.class, Orders.class);

    private static final List<String> ends = new ArrayList<>();
    private static Runnable duringCommit;
    private static Object resource;

    @EnableTransactionManagement
    @SuppressWarnings("serial")
    static class Commits extends AbstractReactiveTransactionManager {

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return manager.hasResource(resource) ? manager.getResource(resource) : new ResourceHolderSupport() {};
        }

        @Override
        protected boolean isExistingTransaction(Object transaction) {
            return ((ResourceHolderSupport) transaction).isSynchronizedWithTransaction();
        }

        @Override
        protected Mono<Void> doSetRollbackOnly(
                TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(((ResourceHolderSupport) status.getTransaction())::setRollbackOnly);
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            ((ResourceHolderSupport) transaction).setSynchronizedWithTransaction(true);
            manager.bindResource(resource, transaction);
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(() -> {
                duringCommit.run();
                ends.add("commit");
            });
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(() -> ends.add("rollback"));
        }
    }

    static class Orders {

        @Transactional
        @WheelTimeout("100ms")
        Mono<String> one(Mono<String> work) {
            return work;
        }

        @Transactional
        Mono<String> inTransaction(Mono<String> work) {
            return work;
        }

        @Transactional
        @WheelTimeout(value = "100ms", fallback = "answer")
        Mono<String> placeOrAnswer(Mono<String> work) {
            return work;
        }

        @WheelTimeout(value = "100ms", fallback = "answer")
        Mono<String> lookUp(Mono<String> work) {
            return work;
        }

        Mono<String> answer(Mono<String> work) {
            return Mono.just("answer");
        }

        @Transactional
        @WheelTimeout(value = "100ms", idle = "50ms")
        Flux<String> many(Flux<String> work) {
            return work;
        }
    }

    @BeforeEach
    void clear() {
        ends.clear();
        resource = new WatchedResource() {};
        duringCommit = () -> {};
    }

    @Test
    void timeoutRollsBack() {
        StepVerifier.create(app.bean(Orders.class).one(Mono.never()))
                .then(() -> app.advance(100))
                .verifyError(WheelTimeoutException.class);
        assertThat(ends).containsExactly("rollback");
    }

    @Test
    void fallbackIsSkippedWhenTheMethodOrItsWorkJoinedItsCallersTransaction() {
        Orders orders = app.bean(Orders.class);
        for (Mono<String> call :
                List.of(orders.placeOrAnswer(Mono.never()), orders.lookUp(orders.inTransaction(Mono.never())))) {
            StepVerifier.create(orders.inTransaction(call))
                    .then(() -> app.advance(100))
                    .verifyError(WheelTimeoutException.class);
        }
        assertThat(ends).containsExactly("rollback", "rollback");
    }

    @Test
    void fallbackAnswersWhenNoTransactionOfTheCallerIsDoomed() {
        Orders orders = app.bean(Orders.class);
        for (Mono<String> call :
                List.of(orders.placeOrAnswer(Mono.never()), orders.inTransaction(orders.lookUp(Mono.never())))) {
            StepVerifier.create(call)
                    .then(() -> app.advance(100))
                    .expectNext("answer")
                    .verifyComplete();
        }
        assertThat(ends).containsExactly("rollback", "commit");
    }

    @Test
    void caughtTimeoutFailsTheCommitIfTheStreamHadJoinedToWrite() {
        Orders orders = app.bean(Orders.class);
        StepVerifier.create(orders.inTransaction(orders.one(Mono.never()).onErrorReturn("caught")))
                .then(() -> app.advance(100))
                .verifyError(WheelTimeoutException.class);
        assertThat(ends).containsExactly("rollback");
    }

    @Test
    void resourceThatNoAdapterWatchesCountsAsWritten() {
        resource = "unknown";
        Orders orders = app.bean(Orders.class);
        StepVerifier.create(orders.inTransaction(orders.lookUp(Mono.never()).onErrorReturn("caught")))
                .then(() -> app.advance(100))
                .verifyError(WheelTimeoutException.class);
        assertThat(ends).containsExactly("rollback");
    }

    @Test
    void deadlineThatPassesDuringTheCommitIsNoTimeout() {
        duringCommit = () -> app.advance(500);
        assertThat(app.bean(Orders.class).one(Mono.just("placed")).block()).isEqualTo("placed");
        assertThat(app.bean(Orders.class).many(Flux.just("a", "b")).blockLast()).isEqualTo("b");
        assertThat(ends).containsExactly("commit", "commit");
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS);
    }
}
