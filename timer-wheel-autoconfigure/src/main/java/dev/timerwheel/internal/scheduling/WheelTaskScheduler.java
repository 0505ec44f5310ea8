package dev.timerwheel.internal.scheduling;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;

/**
 * The bean {@code timerWheelTaskScheduler}.
 *
 * <p>Jobs run on the wheel's callback executor. Stopping holds back new runs and waits for those under way; destruction
 * cancels every job.
 */
final class WheelTaskScheduler implements TaskScheduler, SmartLifecycle, DisposableBean {

    private static final Log LOG = LogFactory.getLog(WheelTaskScheduler.class);

    private final WheelInternals wheel;
    private final TimerTemplate timers;
    private final List<TaskDecorator> decorators;
    private final Jobs jobs = new Jobs();
    private final KeepAlive keepAlive = new KeepAlive();

    /** The former scheduler's settings that cannot apply, until the first job makes them worth a warning. */
    private final AtomicReference<List<String>> ignored = new AtomicReference<>(List.of());

    private volatile JobSettings settings; // replaced once, before Spring hands over the annotated jobs

    WheelTaskScheduler(TimerWheel wheel, List<TaskDecorator> decorators) {
        this(wheel, decorators, WheelInternals.of(wheel).clock());
    }

    WheelTaskScheduler(TimerWheel wheel, List<TaskDecorator> decorators, Clock clock) {
        this.wheel = WheelInternals.of(wheel);
        this.timers = new TimerTemplate(wheel);
        this.decorators = decorators;
        this.settings = new JobSettings(decorators, clock);
    }

    /** Takes over the settings of the scheduler that would have run the jobs. */
    void inheritSettingsFrom(TaskScheduler former, Environment environment) {
        JobSettings inherited = new JobSettings(decorators, wheel.clock());
        ignored.set(SchedulerSettingsReader.copy(former, environment, inherited, wheel.isVirtual()));
        jobs.limit(inherited.concurrency);
        settings = inherited;
    }

    /** The same for an executor, none of whose settings can apply. */
    void inheritSettingsFrom(ScheduledExecutorService former) {
        ignored.set(List.of("all of its " + former.getClass().getName()));
    }

    @Override
    public Clock getClock() {
        return settings.clock;
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        Objects.requireNonNull(task, "task");
        JobSchedule schedule = TriggerSchedule.of(Objects.requireNonNull(trigger, "trigger"), getClock());
        return schedule == null ? null : submit(task, schedule, true);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        return submit(task, TriggerSchedule.once(Objects.requireNonNull(startTime, "startTime"), getClock()), false);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return repeat(task, until(startTime), positive(period, "period"), true);
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Duration period) {
        return repeat(task, Duration.ZERO, positive(period, "period"), true);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return repeat(task, until(startTime), positive(delay, "delay"), false);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Duration delay) {
        return repeat(task, Duration.ZERO, positive(delay, "delay"), false);
    }

    @Override
    public void start() {
        jobs.resume();
    }

    @Override
    public void stop() {
        stop(() -> {});
    }

    @Override
    public void stop(Runnable callback) {
        Duration wait = settings.waitBeforeInterrupt;
        if (wait.isZero()) {
            jobs.pause(callback);
        } else {
            // Waiting here, and not at destruction as Spring's schedulers do, keeps the jobs' timeouts in force.
            awaitRunningJobs(wait);
            callback.run();
        }
    }

    @Override
    public boolean isRunning() {
        return !jobs.isPaused();
    }

    @Override
    public int getPhase() {
        return settings.phase;
    }

    @Override
    public void destroy() {
        jobs.close();
        if (!settings.waitAfterInterrupt.isZero()) {
            awaitRunningJobs(settings.waitAfterInterrupt);
        }
        keepAlive.release();
    }

    private void awaitRunningJobs(Duration wait) {
        CountDownLatch idle = new CountDownLatch(1);
        jobs.pause(idle::countDown);
        try {
            if (!idle.await(wait.toMillis(), TimeUnit.MILLISECONDS)) {
                LOG.warn("A scheduled job is still running after the termination period of " + wait.toMillis() + " ms");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private ScheduledFuture<?> repeat(Runnable task, Duration initialDelay, Duration interval, boolean fixedRate) {
        return submit(task, new IntervalSchedule(wheel::nowNanos, initialDelay, interval, fixedRate), true);
    }

    private ScheduledFuture<?> submit(Runnable task, JobSchedule schedule, boolean repeats) {
        Objects.requireNonNull(task, "task");
        Job job = new Job(jobs, settings.wrap(task, repeats), schedule, repeats);
        try {
            job.start(timers);
        } catch (RejectedExecutionException e) {
            throw new TaskRejectedException("Cannot schedule " + task + ": " + e.getMessage(), e);
        }
        if (!wheel.isVirtual() && settings.keepsJvmAlive) {
            keepAlive.hold();
        }
        List<String> unapplied = ignored.getAndSet(List.of());
        if (!unapplied.isEmpty()) {
            LOG.warn("Jobs on the wheel run without these settings of the application's scheduler: "
                    + String.join(", ", unapplied) + ". To keep them for a job, give it that scheduler's name: "
                    + "@Scheduled(scheduler = \"taskScheduler\").");
        }
        return job;
    }

    private Duration until(Instant startTime) {
        return Duration.between(getClock().instant(), Objects.requireNonNull(startTime, "startTime"));
    }

    private static Duration positive(Duration interval, String argument) {
        if (Objects.requireNonNull(interval, argument).compareTo(Duration.ZERO) <= 0) {
            throw new IllegalArgumentException(argument + " must be positive, but is " + interval);
        }
        return interval;
    }
}
