package dev.timerwheel.sample;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.VirtualTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.task.SimpleAsyncTaskSchedulerCustomizer;
import org.springframework.boot.task.ThreadPoolTaskSchedulerCustomizer;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.SpringVersion;
import org.springframework.core.task.TaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.util.ErrorHandler;

/** The scheduler is compiled against Spring Framework 6, and runs here on 7. */
class SchedulingOnBoot4Test {

    private final ApplicationContextRunner app = new ApplicationContextRunner().withUserConfiguration(App.class);

    @Test
    void everyKindOfJobRunsOnTheWheelAndSurvivesAPause() {
        assertThat(SpringVersion.getVersion()).startsWith("7.");
        app.withPropertyValues("timer-wheel.scheduling.enabled=true")
                .withUserConfiguration(VirtualTime.class, Hourly.class)
                .run(context -> {
                    VirtualTime time = context.getBean(VirtualTime.class);
                    List<String> runs = context.getBean(Hourly.class).runs;
                    time.advance(ofDays(7));
                    assertThat(List.of("cron", "rate", "delay", "once"))
                            .map(kind -> Collections.frequency(runs, kind))
                            .containsExactly(168, 168, 168, 1);
                    assertThat(context.getBean(ScheduledTaskHolder.class).getScheduledTasks())
                            .filteredOn(task -> task.nextExecution() != null)
                            .hasSize(3);

                    runs.clear();
                    ConfigurableApplicationContext source = context.getSourceApplicationContext();
                    source.pause();
                    time.advance(ofHours(2));
                    assertThat(runs).isEmpty();
                    source.restart();
                    time.advance(ofHours(0));
                    assertThat(runs).containsExactlyInAnyOrder("cron", "rate", "rate", "delay");
                });
    }

    @Test
    void byDefaultBootKeepsItsBeansAndPlainJobs() {
        app.withUserConfiguration(Probes.class).run(context -> {
            assertThat(context).hasBean("applicationTaskExecutor");
            assertThat(context.getBean(TaskScheduler.class)).isInstanceOf(ThreadPoolTaskScheduler.class);
            Probes probes = context.getBean(Probes.class);
            assertThat(probes.plain.get(30, SECONDS)).startsWith("scheduling-");
            assertThat(probes.named.get(30, SECONDS)).startsWith("timer-wheel-callback-");
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @ExtendWith(OutputCaptureExtension.class)
    void theSettingsOfEitherOfBootsSchedulersAreKept(boolean virtualThreads, CapturedOutput output) {
        List<String> events = new ArrayList<>();
        ErrorHandler handler = failure -> events.add(Thread.currentThread().getName());
        app.withPropertyValues(
                        "spring.threads.virtual.enabled=" + virtualThreads,
                        "spring.task.scheduling.thread-name-prefix=nightly-")
                .withBean(ThreadPoolTaskSchedulerCustomizer.class, () -> pool -> pool.setErrorHandler(handler))
                .withBean(SimpleAsyncTaskSchedulerCustomizer.class, () -> simple -> simple.setErrorHandler(handler))
                .withBean("first", TaskDecorator.class, () -> noting(events, "first"))
                .withBean("second", TaskDecorator.class, () -> noting(events, "second"))
                .withUserConfiguration(VirtualTime.class, Failing.class)
                .run(context -> context.getBean(VirtualTime.class).advance(ofHours(1)));

        assertThat(events)
                .hasSize(3)
                .startsWith("second", "first")
                .last()
                .asString()
                .startsWith("nightly-");
        assertThat(output).doesNotContain("Jobs on the wheel run without");
    }

    private static TaskDecorator noting(List<String> events, String name) {
        return task -> () -> {
            events.add(name);
            task.run();
        };
    }

    static class Failing {
        @Scheduled(cron = "0 0 * * * *")
        void report() {
            throw new IllegalStateException("no report");
        }
    }

    @EnableAutoConfiguration
    @EnableScheduling
    static class App {}

    static class Hourly {
        final List<String> runs = new ArrayList<>();

        @Scheduled(cron = "0 0 * * * *")
        void cron() {
            runs.add("cron");
        }

        @Scheduled(initialDelay = 1, fixedRate = 1, timeUnit = HOURS)
        void rate() {
            runs.add("rate");
        }

        @Scheduled(initialDelay = 1, fixedDelay = 1, timeUnit = HOURS)
        void delay() {
            runs.add("delay");
        }

        @Scheduled(initialDelay = 1, timeUnit = HOURS)
        void once() {
            runs.add("once");
        }
    }

    static class Probes {
        final CompletableFuture<String> plain = new CompletableFuture<>();
        final CompletableFuture<String> named = new CompletableFuture<>();

        @Scheduled(initialDelay = 0)
        void plain() {
            plain.complete(Thread.currentThread().getName());
        }

        @Scheduled(initialDelay = 0, scheduler = "timerWheelTaskScheduler")
        void named() {
            named.complete(Thread.currentThread().getName());
        }
    }
}
