package dev.timerwheel.internal.method;

import static dev.timerwheel.internal.call.Outcome.SUCCESS;
import static dev.timerwheel.internal.call.Outcome.TIMEOUT;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.call.CallStack;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.method.Shaped.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.ContextPropagatingTaskDecorator;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.web.context.request.RequestAttributes;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import reactor.core.publisher.Flux;
import reactor.test.subscriber.TestSubscriber;

/** What holds for a timed call whatever its shape. */
class EveryShapeTest {

    @RegisterExtension
    static final App app = new App(VirtualTime.class, Shaped.class, Decorators.class);

    private static final Duration PATIENCE = ofSeconds(30);
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    static class Decorators {

        @Bean
        TaskDecorator tenant() {
            return task -> {
                String tenant = TENANT.get();
                return () -> {
                    TENANT.set(tenant);
                    try {
                        task.run();
                    } finally {
                        TENANT.remove();
                    }
                };
            };
        }

        @Bean
        TaskDecorator failsOutsideARequest() {
            return task -> {
                RequestContextHolder.currentRequestAttributes();
                return task;
            };
        }

        @Bean
        TaskDecorator deadlines() {
            return Deadline::propagating;
        }

        @Bean
        TaskDecorator registered() {
            return new ContextPropagatingTaskDecorator();
        }
    }

    private static Shaped bean() {
        return app.bean(Shaped.class);
    }

    /** Work that takes so long, and heeds nothing. */
    private static CompletableFuture<String> taking(long millis) {
        app.advance(millis);
        return completedFuture("done");
    }

    private static void adjust(Kind kind, UnaryOperator<Policy> change) {
        app.stats(kind.timeoutName()).adjust(change);
    }

    private static UnaryOperator<Policy> limit(Duration limit, boolean reportOnly) {
        return policy -> new Policy(limit, null, policy.mode(), "test", reportOnly);
    }

    @AfterEach
    void leavesNothingBehind() {
        clearThread();
        for (Kind kind : Kind.values()) {
            adjust(kind, null);
            await().pollDelay(Duration.ZERO)
                    .until(() -> app.stats(kind.timeoutName()).overrunning() == 0);
        }
        await().pollDelay(Duration.ZERO).until(() -> app.pending() == 0);
        assertThat(Thread.interrupted()).isFalse();
        assertThat(Deadline.current()).isEmpty();
    }

    private static void clearThread() {
        TENANT.remove();
        LocaleContextHolder.resetLocaleContext();
        RequestContextHolder.resetRequestAttributes();
    }

    @ParameterizedTest
    @EnumSource
    void workWinsOneTickBeforeItsLimitAndLosesAtIt(Kind kind) {
        assertThat(kind.call(bean(), deadline -> taking(99), () -> "answer")).isCompletedWithValue("done");
        assertThat(kind.call(bean(), deadline -> taking(100), () -> "answer")).isCompletedWithValue("answer");
        assertThat(app.outcomes()).containsExactly(SUCCESS, TIMEOUT);
    }

    @ParameterizedTest
    @EnumSource
    void hookRunsAtTheDeadlineAndOnlyThen(Kind kind) {
        for (long millis : List.of(99L, 100L)) {
            assertThat(kind.call(
                            bean(),
                            deadline -> {
                                deadline.orElseThrow().onExpiry(() -> seen.add(millis));
                                return taking(millis);
                            },
                            () -> "answer"))
                    .isCompleted();
        }
        await().pollDelay(Duration.ZERO).until(() -> !seen.isEmpty());
        assertThat(seen).containsExactly(100L);
    }

    @ParameterizedTest
    @EnumSource
    void outerLimitEndsTheCallIsNamedAndGetsNoFallback(Kind kind) {
        assertThatThrownBy(() -> app.bean(TimerTemplate.class)
                        .named("outer")
                        .run(ofMillis(30), () -> seen.add(kind.call(bean(), deadline -> taking(30), () -> "answer"))))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat((CompletableFuture<?>) seen.get(0))
                .failsWithin(Duration.ZERO)
                .withThrowableThat()
                .withMessageContaining("'outer' exceeded");
        assertThat(app.outcomes()).containsExactly(TIMEOUT, TIMEOUT);
    }

    @ParameterizedTest
    @EnumSource
    void callKeepsThePolicyThatItStartedWithAndTheNextGetsTheNewOne(Kind kind) {
        assertThat(kind.call(
                        bean(),
                        deadline -> {
                            adjust(kind, limit(ofMillis(500), false));
                            return taking(100);
                        },
                        () -> "answer"))
                .isCompletedWithValue("answer");
        await().pollDelay(Duration.ZERO)
                .until(() -> app.stats(kind.timeoutName()).overrunning() == 0);

        assertThat(kind.call(bean(), deadline -> taking(499), () -> "answer")).isCompletedWithValue("done");
        adjust(kind, limit(null, false));
        assertThat(kind.call(bean(), deadline -> taking(5000), () -> "answer")).isCompletedWithValue("done");
    }

    @ParameterizedTest
    @EnumSource
    void reportOnlyLimitIsCountedAndHasNoOtherEffect(Kind kind) {
        adjust(kind, limit(ofMillis(100), true));
        CallStats stats = app.stats(kind.timeoutName());
        long before = stats.exceeded();
        Thread caller = Thread.currentThread();

        assertThat(kind.call(bean(), deadline -> taking(99), () -> "answer")).isCompletedWithValue("done");
        assertThat(kind.call(
                        bean(),
                        deadline -> {
                            app.advance(100);
                            seen.addAll(List.of(
                                    deadline, Thread.currentThread(), caller.isInterrupted(), stats.overrunning()));
                            return taking(100);
                        },
                        () -> "answer"))
                .isCompletedWithValue("done");

        assertThat(seen).containsExactly(Optional.empty(), caller, false, 0);
        assertThat(stats.exceeded() - before).isOne();
        assertThat(app.outcomes()).containsExactly(SUCCESS, SUCCESS);
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE", "MONO", "FLUX", "IDLE"})
    void fallbackHasTheCallersLocaleRequestAndDecoratorsButNoDeadline(Kind kind) {
        MockHttpServletRequest request = enterRequest();
        ServletRequestAttributes attributes = (ServletRequestAttributes) RequestContextHolder.getRequestAttributes();
        CompletableFuture<String> result = app.bean(TimerTemplate.class)
                .call(
                        ofSeconds(5),
                        () -> kind.call(
                                bean(), deadline -> new CompletableFuture<>(), () -> context() + Deadline.current()));
        // As Spring MVC does with a handler's future.
        request.startAsync();
        attributes.requestCompleted();
        clearThread();

        app.advance(100);

        assertThat(result).isCompletedWithValue("de acme 42 Optional.empty");
        assertThat(RequestContextHolder.getRequestAttributes()).isNull();
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE", "MONO", "FLUX", "IDLE"})
    void fallbackDoesNotGetARequestThatIsOver(Kind kind) {
        for (boolean async : List.of(false, true)) {
            MockHttpServletRequest request = enterRequest();
            CompletableFuture<String> result =
                    kind.call(bean(), deadline -> new CompletableFuture<>(), EveryShapeTest::context);
            if (async) {
                request.startAsync();
            }
            ((ServletRequestAttributes) RequestContextHolder.getRequestAttributes()).requestCompleted();
            if (async) {
                request.getAsyncContext().complete();
            }
            clearThread();

            app.advance(100);

            assertThat(result).isCompletedWithValue("de acme none ");
        }
    }

    @Test
    void callersStagesDoNotGetTheDeadlineOfTheTaskThatCompletesTheFuture() {
        List<Runnable> tasks = new ArrayList<>();
        Executor executor = Deadline.propagating((Executor) tasks::add);
        CompletableFuture<List<Object>> dependent = Kind.FUTURE
                .call(bean(), deadline -> CompletableFuture.supplyAsync(() -> "done", executor), () -> "answer")
                .thenApply(value -> {
                    app.advance(200);
                    return List.of(
                            value, Deadline.current(), Thread.currentThread().isInterrupted());
                });

        tasks.get(0).run();

        assertThat(dependent).isCompletedWithValue(List.of("done", Optional.empty(), false));
    }

    @Test
    void closingTheWheelEndsAnIdleStreamThatIsNotAskedForElements() {
        App.runner(Shaped.class).run(context -> {
            TestSubscriber<String> subscriber =
                    TestSubscriber.builder().initialRequest(1).build();
            context.getBean(Shaped.class)
                    .idle(Flux.just("one").concatWith(Flux.never()), () -> "answer")
                    .subscribe(subscriber);
            context.getBean(VirtualTime.class).advance(ofMillis(200));

            context.getBean(TimerWheel.class).close();

            assertThat(subscriber.expectTerminalError()).isInstanceOf(CancellationException.class);
        });
    }

    @Test
    void abandonedBodyHasTheCallersLocaleRequestAndDecorators() {
        enterRequest();

        assertThat(Kind.ABANDONED.call(bean(), deadline -> completedFuture(context()), () -> "answer"))
                .isCompletedWithValue("de acme 42 ");
    }

    @ParameterizedTest
    @EnumSource(names = {"FUTURE", "MONO", "FLUX", "IDLE"})
    void closingTheWheelEndsACallThatWaits(Kind kind) {
        App.runner(Shaped.class).run(context -> {
            CompletableFuture<String> work = new CompletableFuture<>();
            CompletableFuture<String> result =
                    kind.call(context.getBean(Shaped.class), deadline -> work, () -> "answer");

            context.getBean(TimerWheel.class).close();

            assertThat(result).isCompletedExceptionally();
            assertThatThrownBy(result::join).isInstanceOf(CancellationException.class);
            assertThat(work).isCancelled();
        });
    }

    @ParameterizedTest
    @EnumSource(names = {"BLOCKING", "ABANDONED"})
    void bodyInsideACooperativeLimitIsNotInterruptedBeforeItsOwn(Kind kind) {
        CompletableFuture<Void> over = new CompletableFuture<>();

        assertThatThrownBy(() -> app.bean(TimerTemplate.class)
                        .withMode(TimeoutMode.COOPERATIVE)
                        .run(
                                ofMillis(30),
                                () -> seen.add(kind.call(
                                        bean(),
                                        deadline -> {
                                            app.advance(99);
                                            boolean early =
                                                    Thread.currentThread().isInterrupted();
                                            app.advance(1);
                                            seen.add(List.of(
                                                    early,
                                                    Thread.currentThread().isInterrupted()));
                                            over.complete(null);
                                            return completedFuture("late");
                                        },
                                        () -> "answer"))))
                .isInstanceOf(WheelTimeoutException.class);

        assertThat(over).succeedsWithin(PATIENCE);
        assertThat(seen).contains(List.of(false, true));
    }

    @ParameterizedTest
    @EnumSource
    void waitsAreNotedInTheCallAndInThoseAroundIt(Kind kind) {
        app.bean(TimerTemplate.class).run(ofSeconds(5), () -> {
            seen.add(kind.call(
                            bean(),
                            deadline -> {
                                Deadline.Registration first =
                                        deadline.orElseThrow().waitingOn("http");
                                app.advance(10);
                                Deadline.Registration overlapping =
                                        deadline.orElseThrow().waitingOn("http");
                                app.advance(10);
                                first.close();
                                first.close();
                                app.advance(10);
                                overlapping.close();
                                return taking(10);
                            },
                            () -> "answer")
                    .join());
            Deadline.blockedOn("jdbc");
            app.advance(5);
            seen.addAll(List.of(
                    CallStack.current().ledger().spent(),
                    CallStack.current().ledger().waitingOn()));
        });

        assertThat(seen).containsExactly("done", Map.of("http", ofMillis(30), "jdbc", ofMillis(5)), "jdbc");
    }

    private static MockHttpServletRequest enterRequest() {
        MockHttpServletRequest request = new MockHttpServletRequest();
        request.setAsyncSupported(true);
        request.setAttribute("order", 42);
        RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request));
        LocaleContextHolder.setLocale(Locale.GERMAN);
        TENANT.set("acme");
        return request;
    }

    private static String context() {
        RequestAttributes request = RequestContextHolder.getRequestAttributes();
        return LocaleContextHolder.getLocale() + " " + TENANT.get() + " "
                + (request == null ? "none" : request.getAttribute("order", RequestAttributes.SCOPE_REQUEST)) + " ";
    }
}
