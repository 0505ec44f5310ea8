package dev.timerwheel.internal.observe;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.timerwheel.Deadline;
import dev.timerwheel.Precision;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.CallerContext;
import dev.timerwheel.internal.call.Ledger;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.call.Policy;
import io.micrometer.core.instrument.Timer;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TimerWheelMetersTest {

    private final VirtualTime time = new VirtualTime();

    @AutoClose
    private final TimerWheel wheel =
            TimerWheel.builder().loops(2).maxPendingPerLoop(3).virtualTime(time).build();

    @AutoClose
    private final LoopWatch watch = LoopWatch.of(wheel, ofSeconds(5));

    @AutoClose
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final TimerTemplate namedBeforeBinding = timers.named("quote");
    private final TimerWheelMeters meters =
            new TimerWheelMeters(watch, new CallHistory(watch.wheel(), List.of(), () -> null));

    @BeforeEach
    void bind() {
        meters.bindTo(registry);
    }

    @Test
    void aScrapeShowsWhatBecameOfEveryTimer() {
        timers.schedule(ofSeconds(5), () -> {
            throw new IllegalStateException("broken callback");
        });
        time.advance(ofSeconds(5));
        timers.schedule(ofSeconds(1), () -> {}).cancel();
        timers.schedule(ofSeconds(1), () -> {}).cancel();
        timers.schedule(ofSeconds(1), () -> {});
        timers.schedule(ofSeconds(1), () -> {});
        timers.withPrecision(Precision.COARSE).schedule(ofSeconds(1), () -> {});
        assertThatExceptionOfType(RejectedExecutionException.class)
                .isThrownBy(() -> timers.schedule(ofSeconds(1), () -> {}));

        assertThat(scrape())
                .contains(
                        "timerwheel_pending{context=\"0\",precision=\"precise\"} 2.0",
                        "timerwheel_pending{context=\"0\",precision=\"coarse\"} 1.0",
                        "timerwheel_pending{context=\"1\",precision=\"precise\"} 0.0",
                        "timerwheel_timers_scheduled_total{context=\"0\"} 6.0",
                        "timerwheel_timers_fired_total{context=\"0\"} 1.0",
                        "timerwheel_timers_cancelled_total{context=\"0\"} 2.0",
                        "timerwheel_timers_rejected_total{context=\"0\"} 1.0",
                        "timerwheel_cascades_total{context=\"0\"} 2.0",
                        "timerwheel_loop_wakeups_total{context=\"0\"} 3.0",
                        "timerwheel_loop_lag_seconds{context=\"0\"} 0.0",
                        "timerwheel_callbacks_failures_total{context=\"0\"} 1.0");
    }

    @Test
    void aCallbackThatWaitsForItsExecutorIsBacklogAndThenLate() {
        List<Runnable> queue = new ArrayList<>();
        timers.withExecutor(queue::add).schedule(ofMillis(100), () -> {});
        time.advance(ofMillis(350));
        assertThat(scrape()).contains("timerwheel_callbacks_backlog{context=\"0\"} 1.0");

        queue.get(0).run();

        assertThat(scrape())
                .contains(
                        "timerwheel_callbacks_backlog{context=\"0\"} 0.0",
                        "timerwheel_lateness_seconds_count 1",
                        "timerwheel_lateness_seconds_max 0.25");
    }

    @Test
    void everyCallIsRecordedOnceUnderItsOutcome() {
        meters.bindTo(registry);
        TimerTemplate quote = namedBeforeBinding;

        quote.run(ofMillis(250), () -> time.advance(ofMillis(40)));
        assertThatIllegalStateException()
                .isThrownBy(() -> quote.run(ofMillis(250), () -> {
                    throw new IllegalStateException();
                }));
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> quote.run(ofMillis(250), () -> time.advance(ofMillis(300))));
        quote.timeout(ofMillis(250), new CompletableFuture<>()).cancel(true);
        for (int i = 0; i < 3; i++) {
            timers.schedule(ofSeconds(1), () -> {});
        }
        assertThatExceptionOfType(RejectedExecutionException.class)
                .isThrownBy(() -> quote.run(ofMillis(250), () -> {}));

        assertThat(scrape())
                .filteredOn(line -> line.startsWith("timerwheel_calls_seconds_count"))
                .containsExactlyInAnyOrder(
                        "timerwheel_calls_seconds_count{name=\"quote\",outcome=\"success\"} 1",
                        "timerwheel_calls_seconds_count{name=\"quote\",outcome=\"error\"} 1",
                        "timerwheel_calls_seconds_count{name=\"quote\",outcome=\"timeout\"} 1",
                        "timerwheel_calls_seconds_count{name=\"quote\",outcome=\"cancelled\"} 1",
                        "timerwheel_calls_seconds_count{name=\"quote\",outcome=\"rejected\"} 1");
        Timer successes =
                registry.get("timerwheel.calls").tag("outcome", "success").timer();
        assertThat(successes.totalTime(MILLISECONDS)).isEqualTo(40);
        assertThat(scrape()).contains("timerwheel_calls_limit_seconds{name=\"quote\"} 0.25");
    }

    @Test
    void aFutureTimesOutAndIsRecordedEvenIfItsCallersContextCannotBeRestored() {
        WheelInternals.of(wheel).guard().callerContext(new CallerContext() {
            @Override
            public Executor capture() {
                return task -> {
                    throw new IllegalStateException("broken accessor");
                };
            }

            @Override
            public boolean inTransaction() {
                return false;
            }
        });
        CompletableFuture<?> result = namedBeforeBinding.timeout(ofMillis(250), new CompletableFuture<>());

        time.advance(ofMillis(250));

        assertThat(result).isCompletedExceptionally();
        assertThat(scrape()).contains("timerwheel_calls_seconds_count{name=\"quote\",outcome=\"timeout\"} 1");
    }

    @Test
    void aNameHasItsSeriesBeforeItsFirstTimeout() {
        timers.named("new \"name\"\n");

        assertThat(scrape())
                .contains(
                        "timerwheel_calls_seconds_count{name=\"new \\\"name\\\"\\n\",outcome=\"timeout\"} 0",
                        "timerwheel_calls_limit_seconds{name=\"new \\\"name\\\"\\n\"} NaN");
    }

    @Test
    void aBodyPastItsDeadlineIsOverrunningUntilItEnds() {
        List<String> during = new ArrayList<>();

        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> namedBeforeBinding.run(ofMillis(250), () -> {
                    time.advance(ofMillis(250));
                    during.addAll(scrape());
                }));

        assertThat(during).contains("timerwheel_calls_overrunning{name=\"quote\"} 1.0");
        assertThat(scrape()).contains("timerwheel_calls_overrunning{name=\"quote\"} 0.0");
    }

    @Test
    void namesMadeFromDataCannotGrowTheMetersWithoutBound() {
        for (int i = 0; i < 1100; i++) {
            timers.named("order-" + i).run(ofSeconds(1), () -> {});
        }

        assertThat(registry.get("timerwheel.calls.overrunning").gauges()).hasSize(1001);
        assertThat(registry.get("timerwheel.calls")
                        .tags("name", "other", "outcome", "success")
                        .timer()
                        .count())
                .isEqualTo(101);
    }

    @Test
    void timeoutsAreToldApartByWhoseLimitItWasAndWhatTheyWaitedOn() {
        timeOut(() -> namedBeforeBinding.run(ofMillis(250), () -> waitOn("http")));
        timeOut(() -> namedBeforeBinding.run(ofMillis(250), () -> waitOn("http")));
        timeOut(() -> namedBeforeBinding.run(ofMillis(250), () -> time.advance(ofMillis(250))));
        timeOut(() -> timers.named("order")
                .run(ofMillis(250), () -> namedBeforeBinding.run(ofSeconds(9), () -> waitOn("jdbc"))));
        WheelInternals.of(wheel).guard().calls().reportOnly(name -> true);
        namedBeforeBinding.run(ofMillis(250), () -> waitOn("redis"));

        assertThat(scrape())
                .filteredOn(line -> line.startsWith("timerwheel_timeouts_total") && !line.endsWith(" 0.0"))
                .containsExactlyInAnyOrder(
                        "timerwheel_timeouts_total{limited_by=\"quote\",name=\"quote\",waiting_on=\"http\"} 2.0",
                        "timerwheel_timeouts_total{limited_by=\"quote\",name=\"quote\",waiting_on=\"unknown\"} 1.0",
                        "timerwheel_timeouts_total{limited_by=\"order\",name=\"quote\",waiting_on=\"jdbc\"} 1.0",
                        "timerwheel_timeouts_total{limited_by=\"order\",name=\"order\",waiting_on=\"jdbc\"} 1.0");
    }

    @Test
    void aCallThatQueuedForMostOfItsLimitIsNotBlamedOnTheClientThatItReachedLast() {
        CallSite site = WheelInternals.of(wheel).guard().named("quote");
        time.advance(ofSeconds(1));

        for (int queuedMillis : new int[] {20, 200}) {
            Call call = site.start(
                    Policy.of(ofMillis(250), TimeoutMode.COOPERATIVE), null, MILLISECONDS.toNanos(queuedMillis));
            Runnable waitEnded = Ledger.waitBegan(call, "jdbc");
            time.advance(ofMillis(250));
            waitEnded.run();
            call.complete(Outcome.ERROR, null);
        }

        assertThat(scrape())
                .contains(
                        "timerwheel_timeouts_total{limited_by=\"quote\",name=\"quote\",waiting_on=\"jdbc\"} 1.0",
                        "timerwheel_timeouts_total{limited_by=\"quote\",name=\"quote\",waiting_on=\"queue\"} 1.0");
    }

    @Test
    void aCallThatSpentMostOfItsLimitOnAPoolIsCountedUnderThat() {
        timeOut(() -> namedBeforeBinding.run(ofMillis(300), () -> {
            waitOn("pool");
            waitOn("jdbc", 50);
        }));

        assertThat(scrape())
                .contains("timerwheel_timeouts_total{limited_by=\"quote\",name=\"quote\",waiting_on=\"pool\"} 1.0");
    }

    @Test
    void clientsNamedFromDataCannotGrowTheMetersWithoutBound() {
        for (int i = 0; i < 100; i++) {
            String client = "host-" + i;
            timeOut(() -> namedBeforeBinding.run(ofMillis(250), () -> waitOn(client)));
        }

        assertThat(registry.get("timerwheel.timeouts").counters()).hasSize(1 + 32 + 1);
        assertThat(scrape())
                .contains("timerwheel_timeouts_total{limited_by=\"other\",name=\"quote\",waiting_on=\"other\"} 68.0");
    }

    private static void timeOut(Runnable call) {
        assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(call::run);
    }

    private void waitOn(String client) {
        waitOn(client, 250);
    }

    private void waitOn(String client, int millis) {
        try (Wait wait = Deadline.waitFor(client)) {
            wait.call(() -> {
                time.advance(ofMillis(millis));
                return "late";
            });
        }
    }

    private List<String> scrape() {
        return registry.scrape().lines().toList();
    }
}
