package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.REJECTED;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import io.micrometer.context.ContextRegistry;
import io.micrometer.context.ThreadLocalAccessor;
import io.micrometer.context.integration.Slf4jThreadLocalAccessor;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.MDC;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class AbandonModeTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Work.class)
            .with("timer-wheel.timeouts.mode.Work.overridden=abandon", "timer-wheel.timeouts.abandon-threads=1");

    static class Work {

        @WheelTimeout(value = "100ms", mode = TimeoutMode.ABANDON, fallback = "answer")
        String abandoning(Callable<String> body) throws Exception {
            return body.call();
        }

        String answer(Callable<String> body) {
            return "answer on " + Thread.currentThread().getName();
        }

        @WheelTimeout("100ms")
        String overridden() {
            return Thread.currentThread().getName();
        }
    }

    static class OwnWheel {

        @Bean
        TimerWheel wheel() {
            return TimerWheel.builder().build();
        }
    }

    private static Work work() {
        return app.bean(Work.class);
    }

    @AfterEach
    void clear() {
        MDC.clear();
        TransactionSynchronizationManager.clear();
    }

    @Test
    void callerGetsTheFallbackWhileTheBodyOverrunsAndKeepsItsThread() throws Exception {
        CompletableFuture<String> release = new CompletableFuture<>();
        try {
            String answer = work().abandoning(() -> {
                app.advance(100);
                return release.join();
            });
            assertThat(answer).isEqualTo("answer on " + Thread.currentThread().getName());
            await().until(() -> app.stats("Work.abandoning").overrunning() == 1);
            assertThatExceptionOfType(RejectedExecutionException.class)
                    .isThrownBy(() -> work().abandoning(() -> "no room"))
                    .withMessageContaining("timer-wheel.timeouts.abandon-threads");
            assertThat(app.outcomes()).containsExactly(TIMEOUT, REJECTED);
        } finally {
            release.complete("late");
        }
        await().ignoreException(RejectedExecutionException.class)
                .until(() -> work().abandoning(() -> "room"), "room"::equals);
        assertThat(app.stats("Work.abandoning").overrunning()).isZero();
    }

    @Test
    void bodyHasTheDeadlineAndTheCallersContextAndLeavesNoneBehind() throws Exception {
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(context -> true);
        MDC.put("user", "ada");
        Callable<String> report = () -> MDC.get("user") + " "
                + registry.getCurrentObservation().getContext().getName() + " "
                + Deadline.current().orElseThrow().remaining().toMillis();
        String seen = Observation.createNotStarted("request", registry).observeChecked(() -> work().abandoning(report));
        assertThat(seen).isEqualTo("ada request 100");
        MDC.clear();
        assertThat(work().abandoning(() -> MDC.get("user"))).isNull();
    }

    @Test
    void mdcTravelsWithoutAChangeToTheGlobalRegistry() throws Exception {
        MDC.put("user", "ada");
        assertThat(work().abandoning(() -> MDC.get("user"))).isEqualTo("ada");
        assertThat(ContextRegistry.getInstance().getThreadLocalAccessors())
                .extracting(ThreadLocalAccessor::key)
                .doesNotContain(Slf4jThreadLocalAccessor.KEY);
    }

    @Test
    void checkedExceptionPassesUnchanged() {
        IOException failure = new IOException();
        assertThatThrownBy(() -> work().abandoning(() -> {
                    throw failure;
                }))
                .isSameAs(failure);
    }

    @Test
    void propertyCanChooseTheMode() {
        assertThat(work().overridden()).startsWith("timer-wheel-abandon-");
    }

    @Test
    void templateOnTheUsersWheelKnowsTheMdcAndTransactionsWithTheAspectOff() {
        App.runner(OwnWheel.class)
                .withPropertyValues("timer-wheel.timeouts.enabled=false")
                .run(context -> {
                    TimerTemplate timers = context.getBean(TimerTemplate.class).withMode(TimeoutMode.ABANDON);
                    MDC.put("user", "ada");
                    assertThat(timers.call(ofSeconds(60), () -> MDC.get("user")))
                            .isEqualTo("ada");
                    TransactionSynchronizationManager.setActualTransactionActive(true);
                    assertThatIllegalStateException().isThrownBy(() -> timers.call(ofSeconds(60), () -> "ran"));
                });
    }
}
