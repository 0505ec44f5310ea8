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
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.SpringVersion;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskHolder;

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
