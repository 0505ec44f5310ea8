package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofMillis;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.Lifecycle;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;

/** Jobs that block, on real threads. */
class RunningJobsTest {

    // So long that a shutdown which waited for anything it should not would fail the test's own waits.
    private final ApplicationContextRunner app = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(LifecycleAutoConfiguration.class, TimerWheelAutoConfiguration.class))
            .withPropertyValues("timer-wheel.scheduling.enabled=true", "spring.lifecycle.timeout-per-shutdown-phase=1h")
            .withUserConfiguration(Work.class);

    @Test
    void aBlockedJobDelaysNoOtherAndNeverOverlapsItself() {
        app.run(context -> {
            Work work = blocked(context);
            int before = work.quickRuns.get();
            await().until(() -> work.quickRuns.get() > before + 20);
            assertThat(work.blockedRuns).hasValue(1);

            work.release.countDown();
            await().until(() -> work.blockedRuns.get() > 1);
        });
    }

    @Test
    void shutdownWaitsForARunningJobButStartsNoneAndIgnoresADistantOne() {
        app.run(context -> {
            Work work = blocked(context);
            TimerTemplate timers = context.getBean(TimerTemplate.class);
            TaskScheduler scheduler = context.getBean("timerWheelTaskScheduler", TaskScheduler.class);
            Future<?> distant = scheduler.schedule(() -> {}, Instant.now().plus(ofDays(1)));

            CompletableFuture<Void> closed =
                    CompletableFuture.runAsync(context::close, task -> new Thread(task).start());
            await().until(() -> !((Lifecycle) scheduler).isRunning());
            // The wheel outlasts the scheduler, so a job that is finishing keeps its timeouts.
            timers.after(ofMillis(50)).get(30, SECONDS);
            assertThat(closed).isNotDone();

            work.release.countDown();
            closed.get(30, SECONDS);
            assertThat(work.ending).isCompletedWithValue("finished");
            assertThat(work.blockedRuns).hasValue(1);
            assertThat(distant).isCancelled();
        });
    }

    @Test
    void aJobThatOutlastsTheGracePeriodIsInterrupted() {
        app.withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=50ms")
                .run(context -> {
                    Work work = blocked(context);
                    context.close();
                    assertThat(work.ending.get(30, SECONDS)).isEqualTo("interrupted");
                });
    }

    private static Work blocked(ApplicationContext context) {
        Work work = context.getBean(Work.class);
        await().until(() -> work.blockedRuns.get() > 0);
        return work;
    }

    @EnableScheduling
    static class Work {
        final AtomicInteger blockedRuns = new AtomicInteger();
        final AtomicInteger quickRuns = new AtomicInteger();
        final CountDownLatch release = new CountDownLatch(1);
        final CompletableFuture<String> ending = new CompletableFuture<>();

        @Scheduled(fixedRate = 1)
        void blocked() {
            blockedRuns.incrementAndGet();
            try {
                release.await();
                ending.complete("finished");
            } catch (InterruptedException e) {
                ending.complete("interrupted");
            }
        }

        @Scheduled(fixedDelay = 1)
        void quick() {
            quickRuns.incrementAndGet();
        }
    }
}
