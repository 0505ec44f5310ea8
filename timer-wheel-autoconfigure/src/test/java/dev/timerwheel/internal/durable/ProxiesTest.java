package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.durable.DurableTimer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Scope;
import org.springframework.context.annotation.ScopedProxyMode;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The removal commits with the method, however its bean is proxied. */
class ProxiesTest {

    @ParameterizedTest
    @ValueSource(
            classes = {OwnTransaction.class, Scoped.class, Prototype.class, Limited.class, BehindAnInterface.class})
    void theTimerIsGoneWhenTheMethodsTransactionCommits(Class<?> bean) {
        String proxies = "spring.aop.proxy-target-class=" + (bean != BehindAnInterface.class);
        try (Instance app = Instance.start(Instance.newH2(), List.of(Witness.class, bean), proxies)) {
            app.timers().schedule("fire", "a", Duration.ZERO);
            assertThat(app.bean(Witness.class).rowsAtCommit)
                    .succeedsWithin(ofSeconds(60))
                    .isEqualTo(0);
        }
    }

    @Test
    void aTransactionOnAnotherDatabaseDoesNotUndoASchedule() {
        try (Instance app = Instance.start(Instance.newH2(), List.of(VirtualTime.class, Scripted.class))) {
            new TransactionTemplate(new JdbcTransactionManager(new DriverManagerDataSource(Instance.newH2())))
                    .executeWithoutResult(status -> {
                        app.jdbc().execute("select 1");
                        app.timers().schedule("plain", "a", Duration.ZERO);
                        status.setRollbackOnly();
                    });
            app.bean(VirtualTime.class).advance(ofHours(1));
            assertThat(app.bean(Scripted.class).calls("a")).hasSize(1);
        }
    }

    @Test
    void aFinalMethodOfAProxiedBeanStopsStartUp() {
        assertThatThrownBy(() -> Instance.start(Instance.newH2(), List.of(Final.class)))
                .hasMessageContaining("Final.fire is final");
    }

    static class Witness {
        final CompletableFuture<Integer> rowsAtCommit = new CompletableFuture<>();

        @Autowired
        JdbcTemplate jdbc;

        void watch() {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void beforeCommit(boolean readOnly) {
                    rowsAtCommit.complete(jdbc.queryForObject("select count(*) from timer_wheel_timers", int.class));
                }
            });
        }
    }

    static class OwnTransaction {
        @Autowired
        Witness witness;

        @DurableTimer("fire")
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        public void fire(String key) {
            witness.watch();
        }
    }

    @Scope("prototype")
    static class Prototype extends OwnTransaction {}

    @Scope(value = "prototype", proxyMode = ScopedProxyMode.TARGET_CLASS)
    static class Scoped extends OwnTransaction {}

    static class Limited extends OwnTransaction {
        @Override
        @WheelTimeout("1m")
        public void fire(String key) {
            super.fire(key);
        }
    }

    interface Fires {
        void fire(String key);
    }

    static class BehindAnInterface extends OwnTransaction implements Fires {}

    @Transactional
    static class Final {
        @DurableTimer("fire")
        public final void fire(String key) {}
    }
}
