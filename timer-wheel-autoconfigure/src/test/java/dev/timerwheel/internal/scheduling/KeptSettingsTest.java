package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.is;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerBuilder;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;

/** What an application has configured on Boot's scheduler still holds on the wheel, or is warned of. */
@ExtendWith(OutputCaptureExtension.class)
@SuppressWarnings("FutureReturnValueIgnored") // the jobs are watched by what they do
class KeptSettingsTest {

    private static final String WARNING = "Jobs on the wheel run without";

    private final List<String> events = new CopyOnWriteArrayList<>();
    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(
                    LifecycleAutoConfiguration.class,
                    TaskSchedulingAutoConfiguration.class,
                    TimerWheelAutoConfiguration.class))
            .withPropertyValues("timer-wheel.scheduling.enabled=true")
            .withUserConfiguration(Scheduling.class);

    @Test
    void theErrorHandlerRunsInsideEachDecoratorOnce(CapturedOutput output) {
        customized(scheduler -> {
                    scheduler.setErrorHandler(failure -> events.add(failure.getMessage()));
                    scheduler.setTaskDecorator(noting("customized"));
                })
                .withBean(TaskDecorator.class, () -> noting("bean"))
                .withUserConfiguration(VirtualTime.class, Failing.class)
                .run(context -> context.getBean(VirtualTime.class).advance(ofHours(2)));

        List<String> run = List.of("customized", "bean", "no report", "/bean", "/customized");
        assertThat(events).hasSize(10).startsWith(run.toArray(String[]::new)).endsWith(run.toArray(String[]::new));
        assertThat(output).doesNotContain(WARNING);
    }

    @Test
    void aDecoratorBeanThatBootAppliesTooRunsOnce() {
        app.withBean(TaskDecorator.class, () -> noting("bean"))
                .withUserConfiguration(VirtualTime.class, Failing.class)
                .run(context -> context.getBean(VirtualTime.class).advance(ofHours(1)));
        assertThat(events).containsExactly("bean", "/bean");
    }

    @Test
    void anApplicationsOwnSchedulerIsReadTooAlsoForAJobThatNamesTheWheel() {
        ThreadPoolTaskScheduler own = new ThreadPoolTaskScheduler();
        own.setErrorHandler(failure -> events.add(failure.getMessage()));
        own.setPhase(7);
        app.withPropertyValues("timer-wheel.scheduling.enabled=false")
                .withBean("jobs", ThreadPoolTaskScheduler.class, () -> own)
                .withUserConfiguration(VirtualTime.class, FailingByName.class)
                .run(context -> {
                    context.getBean(VirtualTime.class).advance(ofHours(1));
                    assertThat(events).containsExactly("no report");
                    assertThat(wheelOf(context).getPhase()).isEqualTo(7);
                });
    }

    @Test
    void aJobOfTheSchedulerForVirtualThreadsOutlivesAHandlerThatThrows() {
        SimpleAsyncTaskScheduler own = new SimpleAsyncTaskScheduler();
        own.setErrorHandler(failure -> {
            events.add(failure.getMessage());
            throw new IllegalStateException(failure);
        });
        app.withBean(SimpleAsyncTaskScheduler.class, () -> own)
                .withUserConfiguration(VirtualTime.class, Failing.class)
                .run(context -> context.getBean(VirtualTime.class).advance(ofHours(2)));
        assertThat(events).containsExactly("no report", "no report");
    }

    @Test
    void aJobsThreadHasTheNameAndPriorityForItsRunOnly() {
        customized(scheduler -> scheduler.setThreadPriority(3))
                .withPropertyValues("spring.task.scheduling.thread-name-prefix=nightly-")
                .withUserConfiguration(VirtualTime.class)
                .run(context -> {
                    String before = describeThread();
                    wheelOf(context).schedule(() -> events.add(describeThread()), Instant.EPOCH);
                    context.getBean(VirtualTime.class).advance(ofMillis(1));
                    assertThat(events).singleElement().asString().matches("nightly-\\d+ 3");
                    assertThat(describeThread()).isEqualTo(before);
                });
    }

    @Test
    void onVirtualTimeCronKeepsTheZoneOfTheClock() {
        customized(scheduler -> scheduler.setClock(Clock.system(ZoneId.of("Asia/Kolkata"))))
                .withBean(TaskDecorator.class, () -> noting("run"))
                .withUserConfiguration(VirtualTime.class, Failing.class)
                .run(context -> {
                    context.getBean(VirtualTime.class).advance(ofHours(1).dividedBy(2));
                    assertThat(events).containsExactly("run", "/run");
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aClockOfAnotherDayMovesInstantsButNoInitialDelay(boolean fixed) {
        Clock ahead = Clock.offset(Clock.systemUTC(), ofDays(400));
        Clock clock = fixed ? Clock.fixed(ahead.instant(), ahead.getZone()) : ahead;
        customized(scheduler -> scheduler.setClock(clock))
                .withUserConfiguration(Delayed.class)
                .run(context -> {
                    wheelOf(context)
                            .schedule(() -> {}, clock.instant().plusMillis(20))
                            .get(60, SECONDS);
                    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                            .singleElement()
                            .satisfies(task -> assertThat(task.nextExecution())
                                    .isBetween(
                                            Instant.now().plusSeconds(3_300),
                                            Instant.now().plusSeconds(3_700)));
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"pool.size", "simple.concurrency-limit"})
    void noMoreJobsRunAtOnceThanConfigured(String property) {
        (property.startsWith("simple") ? app.withUserConfiguration(Simple.class) : app)
                .withPropertyValues("spring.task.scheduling." + property + "=2")
                .run(context -> {
                    Semaphore finish = new Semaphore(0);
                    AtomicInteger begun = new AtomicInteger();
                    for (int i = 0; i < 5; i++) {
                        wheelOf(context)
                                .schedule(
                                        () -> {
                                            begun.incrementAndGet();
                                            finish.acquireUninterruptibly();
                                        },
                                        Instant.EPOCH);
                    }
                    for (int expected = 2; expected <= 5; expected++) {
                        await().pollInterval(ofMillis(5)).untilAtomic(begun, is(expected));
                        context.getBean(TimerTemplate.class).after(ofMillis(20)).get(60, SECONDS);
                        assertThat(begun).hasValue(expected);
                        finish.release();
                    }
                    finish.release();
                });
    }

    @Test
    void onOneThreadAJobThatIsAlwaysDueStarvesNoOther() {
        app.withPropertyValues("spring.task.scheduling.pool.size=1").run(context -> {
            AtomicInteger running = new AtomicInteger();
            List<CountDownLatch> runs = List.of(new CountDownLatch(20), new CountDownLatch(20), new CountDownLatch(20));
            for (CountDownLatch job : runs) {
                Runnable slow = () -> {
                    if (running.incrementAndGet() > 1) {
                        events.add("overlap");
                    }
                    context.getBean(TimerTemplate.class).after(ofMillis(2)).join();
                    running.decrementAndGet();
                    job.countDown();
                };
                wheelOf(context).scheduleAtFixedRate(slow, ofMillis(1));
            }
            for (CountDownLatch job : runs) {
                assertThat(job.await(60, SECONDS)).isTrue();
            }
        });
        assertThat(events).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theTerminationPeriodOutlastsThePhaseAndKeepsTheWheelRunning(boolean simple) {
        awaiting(simple ? app.withUserConfiguration(Simple.class) : app, "1h", "1ms")
                .run(context -> {
                    WheelTaskScheduler scheduler = wheelOf(context);
                    TimerTemplate timers = context.getBean(TimerTemplate.class);
                    start(scheduler, () -> {
                        await().pollInterval(ofMillis(5)).until(() -> !scheduler.isRunning());
                        timers.after(ofMillis(100)).get();
                    });
                    context.close();
                    assertThat(events).containsExactly("finished");
                });
    }

    @Test
    void theTerminationPeriodAlsoBoundsTheWait() {
        awaiting(app.withUserConfiguration(Simple.class), "50ms", "1h").run(context -> {
            start(wheelOf(context), new CountDownLatch(1)::await);
            context.close();
            await().until(() -> events.contains("interrupted"));
        });
    }

    @Test
    void aPeriodAloneWaitsForTheInterruptedJob() {
        awaiting(app, "1h", "1ms")
                .withPropertyValues("spring.task.scheduling.shutdown.await-termination=false")
                .run(context -> {
                    start(wheelOf(context), () -> {
                        try {
                            new CountDownLatch(1).await();
                        } finally {
                            new CompletableFuture<>()
                                    .completeOnTimeout("tidied up", 100, MILLISECONDS)
                                    .join();
                        }
                    });
                    context.close();
                    assertThat(events).containsExactly("interrupted");
                });
    }

    @Test
    void whatCannotApplyIsNamedOnceAndOnlyIfAJobMoves(CapturedOutput output) {
        ApplicationContextRunner odd = customized(scheduler -> {
                    scheduler.setThreadFactory(Thread::new);
                    scheduler.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
                    scheduler.setAcceptTasksAfterContextClose(true);
                })
                .withUserConfiguration(Delayed.class, Failing.class);
        odd.withPropertyValues("timer-wheel.scheduling.enabled=false")
                .run(context -> assertThat(output).doesNotContain(WARNING));
        odd.run(context -> assertThat(output.getAll())
                .containsOnlyOnce(WARNING)
                .contains("threadFactory, rejectedExecutionHandler, acceptTasksAfterContextClose."));
    }

    @Test
    void anExecutorThatHadTheJobsIsNamed(CapturedOutput output) {
        app.withBean(ScheduledExecutorService.class, () -> Executors.newScheduledThreadPool(2))
                .withUserConfiguration(Delayed.class)
                .run(context -> assertThat(output).contains(WARNING, "ScheduledThreadPoolExecutor"));
    }

    private ApplicationContextRunner customized(ThreadPoolTaskSchedulerCustomizer customizer) {
        return app.withBean(ThreadPoolTaskSchedulerCustomizer.class, () -> customizer);
    }

    private static ApplicationContextRunner awaiting(ApplicationContextRunner app, String period, String phase) {
        return app.withPropertyValues(
                "spring.task.scheduling.shutdown.await-termination=true",
                "spring.task.scheduling.shutdown.await-termination-period=" + period,
                "spring.lifecycle.timeout-per-shutdown-phase=" + phase);
    }

    /** Returns once the job is running. */
    private void start(WheelTaskScheduler scheduler, AutoCloseable job) throws InterruptedException {
        CountDownLatch begun = new CountDownLatch(1);
        Runnable noted = () -> {
            begun.countDown();
            try {
                job.close();
                events.add("finished");
            } catch (Exception e) {
                events.add("interrupted");
            }
        };
        scheduler.schedule(noted, Instant.EPOCH);
        assertThat(begun.await(60, SECONDS)).isTrue();
    }

    private TaskDecorator noting(String name) {
        return task -> () -> {
            events.add(name);
            try {
                task.run();
            } finally {
                events.add("/" + name);
            }
        };
    }

    private static WheelTaskScheduler wheelOf(ApplicationContext context) {
        return context.getBean(ScheduledRouting.SCHEDULER_BEAN, WheelTaskScheduler.class);
    }

    private static String describeThread() {
        return Thread.currentThread().getName() + " " + Thread.currentThread().getPriority();
    }

    @EnableScheduling
    static class Scheduling {}

    /** What Boot makes for virtual threads, here on any Java. */
    static class Simple {
        @Bean
        SimpleAsyncTaskScheduler taskScheduler(SimpleAsyncTaskSchedulerBuilder builder) {
            return builder.build();
        }
    }

    static class Failing {
        @Scheduled(cron = "0 0 * * * *")
        void report() {
            throw new IllegalStateException("no report");
        }
    }

    static class FailingByName {
        @Scheduled(cron = "0 0 * * * *", scheduler = ScheduledRouting.SCHEDULER_BEAN)
        void report() {
            throw new IllegalStateException("no report");
        }
    }

    static class Delayed {
        @Scheduled(initialDelay = 1, timeUnit = HOURS)
        void later() {}
    }
}
