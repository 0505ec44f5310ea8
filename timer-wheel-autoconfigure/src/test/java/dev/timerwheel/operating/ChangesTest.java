package dev.timerwheel.operating;

import static dev.timerwheel.operating.Running.SHOP;
import static dev.timerwheel.operating.Running.entry;
import static dev.timerwheel.operating.Running.refresh;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeout;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import dev.timerwheel.operating.Shop.Orders;
import dev.timerwheel.operating.Shop.Reports;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.interceptor.DefaultTransactionAttribute;
import org.springframework.transaction.interceptor.NameMatchTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionAttributeSourceAdvisor;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/** Limits that change while the application runs, through the endpoint or a refresh. */
@ExtendWith(OutputCaptureExtension.class)
class ChangesTest {

    private static final String LIMIT = "timer-wheel.timeouts.limit.";
    private static final String MODE = "timer-wheel.timeouts.mode.";

    @Test
    void overrideBeatsAPropertyWhichBeatsTheAnnotation(CapturedOutput log) {
        SHOP.withPropertyValues(LIMIT + "Orders.place=1s").run(app -> {
            endpoint(app).override("Orders.place", "3s", null, null);
            refresh(app, LIMIT + "Orders.place=2s");
            assertThat(limit(app, "Orders.place")).isEqualTo("3000 endpoint");

            endpoint(app).dropOverride("Orders.place");

            assertThat(limit(app, "Orders.place")).isEqualTo("2000 property");
            assertThat(app.getBean(Orders.class).place(1999)).isEqualTo("placed under a deadline");
            assertThat(log)
                    .contains("A refresh changed the limit of Orders.place from 1s (property, INTERRUPT) to "
                            + "2s (property, INTERRUPT).");
        });
    }

    @Test
    void callInFlightKeepsItsLimit() {
        SHOP.run(app -> {
            Orders orders = app.getBean(Orders.class);
            VirtualTime time = app.getBean(VirtualTime.class);

            assertThat(orders.during(() -> {
                        endpoint(app).override("Orders.during", "10ms", null, null);
                        time.advance(ofMillis(700));
                    }))
                    .isEqualTo("done");
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> orders.during(() -> {
                        endpoint(app).override("Orders.during", "none", null, null);
                        time.advance(ofMillis(10));
                    }));
            assertThat(orders.during(() -> time.advance(ofHours(1)))).isEqualTo("done");
        });
    }

    @Test
    void laterOverrideReplacesTheEarlierOneAndItsTtl() {
        SHOP.run(app -> {
            endpoint(app).override("Orders.place", "2s", "true", "1m");
            endpoint(app).override("Orders.place", "3s", null, null);

            assertThat(app.getBean(TimerWheel.class).pending()).isZero();
            app.getBean(VirtualTime.class).advance(ofMinutes(2));
            assertThat(limit(app, "Orders.place")).isEqualTo("3000 endpoint");
            assertThat(entry(app, "Orders.place").get("reportOnly").booleanValue())
                    .isFalse();
        });
    }

    @Test
    void overrideReachesTemplatesAndLimitsThatWereNone() {
        SHOP.run(app -> {
            TimerTemplate template = app.getBean(TimerTemplate.class).named("export");
            for (String name : List.of("export", "Reports.future", "Reports.mono")) {
                endpoint(app).override(name, "100ms", null, null);
                assertThat(limit(app, name)).isEqualTo("100 endpoint");
            }
            Reports reports = app.getBean(Reports.class);
            List<CompletableFuture<String>> results = List.of(
                    template.timeout(ofHours(1), new CompletableFuture<>()),
                    reports.future(),
                    reports.mono().toFuture());

            app.getBean(VirtualTime.class).advance(ofMillis(100));

            assertThat(results)
                    .allSatisfy(result -> assertThat(result)
                            .failsWithin(Duration.ZERO)
                            .withThrowableThat()
                            .withCauseInstanceOf(WheelTimeoutException.class));
        });
    }

    @Test
    void whatCannotBeBoundedTakesNoLimit(CapturedOutput log) {
        SHOP.run(app -> {
            for (String name : List.of("Reports.lines", "Reports.plainFuture")) {
                assertThatExceptionOfType(InvalidEndpointRequestException.class)
                        .isThrownBy(() -> endpoint(app).override(name, "1s", null, null))
                        .withMessageContaining(name + " cannot bound the return type");
                refresh(app, LIMIT + name + "=1s");
                assertThat(entry(app, name).has("limitMillis")).isFalse();
                assertThat(log).contains("A refresh left the limit and mode of " + name + " unchanged");
            }
            for (int i = 0; i < 1000; i++) {
                app.getBean(TimerTemplate.class).named("name" + i);
            }
            assertThatExceptionOfType(InvalidEndpointRequestException.class)
                    .isThrownBy(() -> endpoint(app).override("other", "1s", null, null))
                    .withMessageStartingWith("'other' cannot be overridden");
        });
    }

    @Test
    void badValueInARefreshIsLoggedAndTheOldOneStaysWhileTheRestApplies(CapturedOutput log) {
        SHOP.withPropertyValues("timer-wheel.timeouts.report-only=Orders.during")
                .run(app -> {
                    refresh(app, LIMIT + "Orders.place=2s");

                    refresh(
                            app,
                            LIMIT + "Orders.place=soon",
                            LIMIT + "Orders.plaec=1s",
                            MODE + "Orders.save=abandon",
                            MODE + "Reports.future=abandon",
                            MODE + "Payments.charge=cooperative",
                            "timer-wheel.timeouts.report-only=true");

                    assertThat(limit(app, "Orders.place")).isEqualTo("2000 property");
                    assertThat(List.of("Orders.save", "Reports.future", "Payments.charge"))
                            .map(name -> entry(app, name).get("mode").textValue())
                            .containsExactly("INTERRUPT", "INTERRUPT", "COOPERATIVE");
                    assertThat(entry(app, "Orders.during").get("reportOnly").booleanValue())
                            .isTrue();
                    assertThat(log)
                            .contains("'soon' from " + LIMIT + "Orders.place, which is not a duration")
                            .contains(LIMIT + "Orders.plaec has no effect")
                            .contains("the method is @Transactional", "for blocking methods only")
                            .contains("A refresh left the report-only names unchanged");
                });
    }

    @Test
    void refreshResolvesAnAnnotationsPlaceholderAgainAndMayChangeTheModeToAbandon() {
        Running.STARTER
                .withUserConfiguration(Probe.class)
                .withPropertyValues("probe.limit=1h")
                .run(app -> {
                    assertThat(app.getBean(Probe.class).thread()).isSameAs(Thread.currentThread());

                    refresh(app, "probe.limit=2h", MODE + "probe=abandon");

                    assertThat(app.getBean(Probe.class).hours()).isEqualTo(2);
                    assertThat(app.getBean(Probe.class).thread()).isNotSameAs(Thread.currentThread());
                });
    }

    @Test
    void changeIsJudgedByTheAdviceThatTheMethodReallyHas(CapturedOutput log) {
        SHOP.withUserConfiguration(Advice.class, Exports.class).run(app -> {
            endpoint(app).override("Exports.start", "1s", null, null);
            refresh(app, MODE + "Exports.store=abandon");

            assertThat(limit(app, "Exports.start")).isEqualTo("1000 endpoint");
            assertThat(entry(app, "Exports.store").get("mode").textValue()).isEqualTo("INTERRUPT");
            assertThat(log).contains("it could commit after its caller had left");
        });
    }

    @Test
    void broadAccessDoesNotMakeLimitsWritable() {
        Running.STARTER
                .withUserConfiguration(Probe.class)
                .withPropertyValues(
                        "management.endpoints.web.exposure.include=timerwheel",
                        "management.endpoints.access.default=UNRESTRICTED")
                .run(app -> assertThatExceptionOfType(InvalidEndpointRequestException.class)
                        .isThrownBy(() -> endpoint(app).override("probe", "1s", null, null))
                        .withMessageContaining("management.endpoint.timerwheel.access=unrestricted"));
    }

    /** Each policy has a limit of its own, and the one of 1 ms is report-only: half of a change would be a timeout. */
    @Test
    void callsThatRaceChangesSeeOneWholePolicyEach() {
        Running.STARTER
                .withUserConfiguration(Probe.class)
                .withPropertyValues(Running.WRITABLE_ENDPOINT)
                .run(app -> {
                    Probe probe = app.getBean(Probe.class);
                    Set<Long> seen = ConcurrentHashMap.newKeySet();
                    AtomicLong calls = new AtomicLong();
                    AtomicBoolean over = new AtomicBoolean();
                    Runnable caller = () -> {
                        while (!over.get()) {
                            seen.add(probe.hours());
                            calls.incrementAndGet();
                        }
                    };
                    ExecutorService threads = Executors.newFixedThreadPool(2);
                    List<Future<?>> callers = List.of(threads.submit(caller), threads.submit(caller));
                    try {
                        for (int round = 0; round < 10; round++) {
                            endpoint(app).override("probe", "1ms", "true", "1h");
                            refresh(app, "probe.limit=" + (round % 2 + 1) + "h");
                            awaitNewCall(calls);
                            endpoint(app).override("probe", "3h", null, null);
                            awaitNewCall(calls);
                            endpoint(app).override("probe", "3h", null, "1ms");
                            endpoint(app).timerWheel();
                            endpoint(app).dropOverride("probe");
                            awaitNewCall(calls);
                        }
                    } finally {
                        over.set(true);
                        threads.shutdown();
                    }
                    for (Future<?> each : callers) {
                        each.get();
                    }

                    assertThat(seen).containsOnly(0L, 1L, 2L, 3L);
                    assertThat(entry(app, "probe").get("calls").longValue()).isEqualTo(calls.get());
                    assertThat(app.getBean(TimerWheel.class).pending()).isZero();
                });
    }

    /** Of three calls that end on two threads, one has begun after now. */
    private static void awaitNewCall(AtomicLong calls) {
        long before = calls.get();
        await().atMost(ofMinutes(1)).pollInterval(ofMillis(1)).until(() -> calls.get() >= before + 3);
    }

    private static TimerWheelEndpoint endpoint(ApplicationContext app) {
        return app.getBean(TimerWheelEndpoint.class);
    }

    private static String limit(ApplicationContext app, String name) {
        return entry(app, name).get("limitMillis") + " "
                + entry(app, name).get("origin").textValue();
    }

    @EnableAsync
    static class Advice {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionAttributeSourceAdvisor transactionsByName() {
            NameMatchTransactionAttributeSource names = new NameMatchTransactionAttributeSource();
            names.addTransactionalMethod("store", new DefaultTransactionAttribute());
            TransactionInterceptor interceptor = new TransactionInterceptor();
            interceptor.setTransactionAttributeSource(names);
            return new TransactionAttributeSourceAdvisor(interceptor);
        }
    }

    static class Exports {

        @Async
        @WheelTimeout("none")
        public Future<String> start() {
            return new CompletableFuture<>();
        }

        @WheelTimeout("1s")
        public void store() {}
    }

    @WheelTimeout(value = "${probe.limit:1h}", name = "probe")
    static class Probe {

        /** Returns the limit that it runs under, or 0. */
        public long hours() {
            return Deadline.current()
                    .map(deadline -> deadline.remaining().plusMinutes(30).toHours())
                    .orElse(0L);
        }

        public Thread thread() {
            return Thread.currentThread();
        }
    }
}
