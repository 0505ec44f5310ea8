package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.VirtualTime;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.tck.TestObservationRegistry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.autoconfigure.scheduling.ScheduledTasksEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.scheduling.ScheduledTasksObservabilityAutoConfiguration;
import org.springframework.boot.actuate.scheduling.ScheduledTasksEndpoint;
import org.springframework.boot.actuate.scheduling.ScheduledTasksEndpoint.TaskDescriptor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.task.TaskExecutionAutoConfiguration;
import org.springframework.boot.autoconfigure.task.TaskSchedulingAutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.scheduling.config.TaskExecutionOutcome;
import org.springframework.util.ClassUtils;

/** Which scheduler gets which job, and what the starter leaves alone. */
class SchedulingWiringTest {

    private static final String ON = "timer-wheel.scheduling.enabled=true";
    private static final String BEAN = "timerWheelTaskScheduler";
    private static final String WHEEL_THREAD = "timer-wheel-callback-";
    private static final String BOOT_THREAD = "scheduling-";

    private static final AutoConfigurations BOOT =
            AutoConfigurations.of(TaskExecutionAutoConfiguration.class, TaskSchedulingAutoConfiguration.class);

    /** Every auto-configuration that the jar declares, so that a new one is held to these promises too. */
    private static final AutoConfigurations STARTER =
            AutoConfigurations.of(ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                    .filter(name -> name.startsWith("dev.timerwheel."))
                    .map(name -> ClassUtils.resolveClassName(name, null))
                    .toArray(Class<?>[]::new));

    private final ApplicationContextRunner boot = new ApplicationContextRunner().withConfiguration(BOOT);
    private final ApplicationContextRunner app = boot.withConfiguration(STARTER);

    @ParameterizedTest
    @CsvSource({"false, false, false", "true, false, false", "true, true, false", "true, false, true"})
    void bootsExecutorAndSchedulerAreTheSameWithAndWithoutTheStarter(
            boolean enableScheduling, boolean onWheel, boolean virtualThreads) {
        List<List<String>> seen = new ArrayList<>();
        for (ApplicationContextRunner runner : List.of(boot, app)) {
            (enableScheduling ? runner.withUserConfiguration(Scheduling.class) : runner)
                    .withPropertyValues(
                            "timer-wheel.scheduling.enabled=" + onWheel,
                            "spring.threads.virtual.enabled=" + virtualThreads)
                    .withBean(Injected.class)
                    .run(context -> {
                        assertThat(context).hasBean("applicationTaskExecutor");
                        assertThat(context.containsBean("taskScheduler")).isEqualTo(enableScheduling);
                        assertThat(context.containsBean(BEAN)).isEqualTo(runner == app);
                        seen.add(describe(context));
                    });
        }
        assertThat(seen.get(1)).isEqualTo(seen.get(0));
    }

    @Test
    void byDefaultOnlyAJobThatNamesTheWheelRunsOnIt() {
        app.withUserConfiguration(Plain.class, NamesWheel.class).run(context -> {
            assertThat(threadOf(context, Plain.class)).startsWith(BOOT_THREAD);
            assertThat(threadOf(context, NamesWheel.class)).startsWith(WHEEL_THREAD);
        });
    }

    @Test
    void byDefaultAnApplicationsExecutorKeepsItsJobsThoughOursIsTheOnlyTaskScheduler() {
        app.withBean(
                        ScheduledExecutorService.class,
                        () -> executor("own"),
                        bean -> bean.setDestroyMethodName("shutdown"))
                .withUserConfiguration(Plain.class, NamesWheel.class)
                .run(context -> {
                    assertThat(context).doesNotHaveBean("taskScheduler");
                    assertThat(threadOf(context, Plain.class)).isEqualTo("own");
                    assertThat(threadOf(context, NamesWheel.class)).startsWith(WHEEL_THREAD);
                });
    }

    @Test
    void byDefaultJobsStayOffTheWheelEvenWithNoOtherScheduler() {
        new ApplicationContextRunner()
                .withConfiguration(STARTER)
                .withUserConfiguration(Plain.class)
                .run(context -> assertThat(threadOf(context, Plain.class)).startsWith("pool-"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "on"})
    void thePropertyMovesPlainJobsButNotThoseThatNameAScheduler(String value) {
        app.withPropertyValues("timer-wheel.scheduling.enabled=" + value)
                .withUserConfiguration(Plain.class, NamesBoots.class)
                .run(context -> {
                    assertThat(threadOf(context, Plain.class)).startsWith(WHEEL_THREAD);
                    assertThat(threadOf(context, NamesBoots.class)).startsWith(BOOT_THREAD);
                });
    }

    @Test
    void aMistypedPropertyStopsStartUp() {
        app.withPropertyValues("timer-wheel.scheduling.enabled=ture")
                .run(context ->
                        assertThat(context).getFailure().hasStackTraceContaining("timer-wheel.scheduling.enabled"));
    }

    @Test
    void anApplicationsConfigurerHasTheLastWord() {
        ScheduledExecutorService own = executor("configured");
        app.withPropertyValues(ON)
                .withBean(SchedulingConfigurer.class, () -> registrar -> registrar.setScheduler(own))
                .withUserConfiguration(Plain.class)
                .run(context -> assertThat(threadOf(context, Plain.class)).isEqualTo("configured"));
        own.shutdown();
    }

    @Test
    void theSchedulerBacksOffForABeanOfItsName() {
        ScheduledExecutorService own = executor("replacement");
        app.withPropertyValues(ON)
                .withBean(BEAN, TaskScheduler.class, () -> new ConcurrentTaskScheduler(own))
                .withUserConfiguration(Plain.class)
                .run(context -> assertThat(threadOf(context, Plain.class)).isEqualTo("replacement"));
        own.shutdown();
    }

    @Test
    void withTheStarterOffJobsStayWithBoot() {
        app.withPropertyValues(ON, "timer-wheel.enabled=false")
                .withUserConfiguration(Plain.class)
                .run(context -> {
                    assertThat(context).doesNotHaveBean(BEAN);
                    assertThat(threadOf(context, Plain.class)).startsWith(BOOT_THREAD);
                });
    }

    @Test
    void onVirtualTimeEachJobsInitialDelayCountsOnItsOwnSchedulersClock() {
        app.withPropertyValues("timer-wheel.scheduling.enabled=false")
                .withUserConfiguration(VirtualTime.class, Delayed.class)
                .run(context -> {
                    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                            .hasSize(2)
                            .allSatisfy(task -> assertThat(task.nextExecution())
                                    .isBetween(
                                            Instant.now().plusSeconds(3_300),
                                            Instant.now().plusSeconds(3_700)));

                    Delayed jobs = context.getBean(Delayed.class);
                    context.getBean(VirtualTime.class).advance(ofHours(1).minusMillis(1));
                    assertThat(jobs.runs).isEmpty();
                    context.getBean(VirtualTime.class).advance(ofMillis(1));
                    assertThat(jobs.runs).containsExactly("wheel");
                });
    }

    @Test
    void jobsSurviveTheContextsStopAndStart() {
        app.withPropertyValues(ON)
                .withUserConfiguration(VirtualTime.class, Hourly.class)
                .run(context -> {
                    VirtualTime time = context.getBean(VirtualTime.class);
                    AtomicInteger runs = context.getBean(Hourly.class).runs;
                    time.advance(ofHours(1));
                    context.stop();
                    time.advance(ofHours(5));
                    assertThat(runs).hasValue(1);

                    context.start();
                    time.advance(ofHours(1));
                    assertThat(runs).hasValue(3);
                });
    }

    @Test
    void theEndpointObservationsAndDecoratorsSeeJobsOnTheWheel() {
        TestObservationRegistry observations = TestObservationRegistry.create();
        AtomicInteger decorated = new AtomicInteger();
        app.withConfiguration(AutoConfigurations.of(
                        ScheduledTasksEndpointAutoConfiguration.class,
                        ScheduledTasksObservabilityAutoConfiguration.class))
                .withPropertyValues(ON, "management.endpoints.web.exposure.include=scheduledtasks")
                .withBean(ObservationRegistry.class, () -> observations)
                .withBean(
                        TaskDecorator.class,
                        () -> task -> () -> {
                            decorated.incrementAndGet();
                            task.run();
                        })
                .withUserConfiguration(VirtualTime.class, Hourly.class)
                .run(context -> {
                    context.getBean(VirtualTime.class).advance(ofHours(2));

                    assertThat(decorated).hasValue(2);
                    assertThat(observations).hasNumberOfObservationsWithNameEqualTo("tasks.scheduled.execution", 2);
                    TaskDescriptor task = context.getBean(ScheduledTasksEndpoint.class)
                            .scheduledTasks()
                            .getCron()
                            .get(0);
                    assertThat(task.getRunnable().getTarget()).endsWith("Hourly.run");
                    assertThat(task.getLastExecution().getStatus()).isEqualTo(TaskExecutionOutcome.Status.SUCCESS);
                    assertThat(task.getNextExecution().getTime())
                            .isAfter(Instant.now().plusSeconds(3_300));
                });
    }

    @Test
    void jobsKeepTheJvmAliveUntilTheContextCloses() {
        List<Thread> before = keepAliveThreads();
        List<Thread> ours = new ArrayList<>();
        app.withPropertyValues(ON).run(context -> assertThat(before).containsAll(keepAliveThreads()));
        app.withPropertyValues(ON).withUserConfiguration(Hourly.class).run(context -> {
            ours.addAll(keepAliveThreads());
            ours.removeAll(before);
            assertThat(ours).hasSize(1).noneMatch(Thread::isDaemon);
        });
        await().until(() -> !ours.get(0).isAlive());
    }

    private static List<Thread> keepAliveThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("timer-wheel-keep-alive"))
                .toList();
    }

    private static List<String> describe(ApplicationContext context) {
        List<String> facts = new ArrayList<>();
        context.getBeansOfType(Executor.class).forEach((name, bean) -> facts.add(name + " " + bean.getClass()));
        context.getBean(Injected.class).schedulers().forEach(bean -> facts.add("injected " + bean.getClass()));
        return facts;
    }

    private static String threadOf(ApplicationContext context, Class<? extends Probe> job) throws Exception {
        return context.getBean(job).thread.get(60, SECONDS);
    }

    private static ScheduledExecutorService executor(String threadName) {
        return Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, threadName));
    }

    record Injected(List<TaskScheduler> schedulers) {}

    @EnableScheduling
    static class Scheduling {}

    @EnableScheduling
    abstract static class Probe {
        final CompletableFuture<String> thread = new CompletableFuture<>();

        void note() {
            thread.complete(Thread.currentThread().getName());
        }
    }

    static class Plain extends Probe {
        @Scheduled(initialDelay = 0)
        void run() {
            note();
        }
    }

    static class NamesWheel extends Probe {
        @Scheduled(initialDelay = 0, scheduler = BEAN)
        void run() {
            note();
        }
    }

    static class NamesBoots extends Probe {
        @Scheduled(initialDelay = 0, scheduler = "taskScheduler")
        void run() {
            note();
        }
    }

    @EnableScheduling
    static class Hourly {
        final AtomicInteger runs = new AtomicInteger();

        @Scheduled(cron = "0 0 * * * *")
        void run() {
            runs.incrementAndGet();
        }
    }

    @EnableScheduling
    static class Delayed {
        final List<String> runs = new ArrayList<>();

        @Scheduled(initialDelay = 1, fixedRate = 1, timeUnit = HOURS, scheduler = BEAN)
        void onTheWheel() {
            runs.add("wheel");
        }

        @Scheduled(initialDelay = 1, fixedDelay = 1, timeUnit = HOURS)
        void withBoot() {
            runs.add("boot");
        }
    }
}
