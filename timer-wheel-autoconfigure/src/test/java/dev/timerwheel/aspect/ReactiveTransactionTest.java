package dev.timerwheel.aspect;

import static dev.timerwheel.internal.guard.Outcome.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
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
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.test.StepVerifier;

/** The aspect beside Spring's reactive transaction advice, over a manager that only notes what it is asked to do. */
class ReactiveTransactionTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, SlowCommits.class, Orders.class);

    private static final List<String> ends = new ArrayList<>();

    @EnableTransactionManagement
    @SuppressWarnings("serial")
    static class SlowCommits extends AbstractReactiveTransactionManager {

        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return new Object();
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.fromRunnable(() -> {
                app.advance(500);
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
        @WheelTimeout(value = "100ms", idle = "50ms")
        Flux<String> many(Flux<String> work) {
            return work;
        }
    }

    @BeforeEach
    void clear() {
        ends.clear();
    }

    @Test
    void timeoutRollsBack() {
        StepVerifier.create(app.bean(Orders.class).one(Mono.never()))
                .then(() -> app.advance(100))
                .verifyError(WheelTimeoutException.class);
        assertThat(ends).containsExactly("rollback");
    }

    @Test
    void deadlineThatPassesDuringTheCommitIsNoTimeout() {
        assertThat(app.bean(Orders.class).one(Mono.just("placed")).block()).isEqualTo("placed");
        assertThat(app.bean(Orders.class).many(Flux.just("a", "b")).blockLast()).isEqualTo("b");
        assertThat(ends).containsExactly("commit", "commit");
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS);
    }
}
