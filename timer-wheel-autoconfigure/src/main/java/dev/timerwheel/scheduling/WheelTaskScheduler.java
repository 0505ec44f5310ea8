package dev.timerwheel.scheduling;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.support.TaskUtils;

/**
 * Internal: the bean {@code timerWheelTaskScheduler}, public only for wiring. Use it as a {@link TaskScheduler}.
 *
 * <p>Jobs run on the wheel's callback executor. Stopping holds back new runs and waits for those under way; destruction
 * cancels every job.
 */
public final class WheelTaskScheduler implements TaskScheduler, SmartLifecycle, DisposableBean {

    private final WheelInternals wheel;
    private final TimerTemplate timers;
    private final TaskDecorator decorator;
    private final Clock clock;
    private final Jobs jobs = new Jobs();
    private final KeepAlive keepAlive = new KeepAlive();

    public WheelTaskScheduler(TimerWheel wheel, TaskDecorator decorator) {
        this(wheel, decorator, WheelInternals.of(wheel).clock());
    }

    WheelTaskScheduler(TimerWheel wheel, TaskDecorator decorator, Clock clock) {
        this.wheel = WheelInternals.of(wheel);
        this.timers = new TimerTemplate(wheel);
        this.decorator = decorator;
        this.clock = clock;
    }

    @Override
    public Clock getClock() {
        return clock;
    }

    @Override
    public @Nullable ScheduledFuture<?> schedule(Runnable task, Trigger trigger) {
        Objects.requireNonNull(task, "task");
        Cadence cadence = TriggerCadence.of(Objects.requireNonNull(trigger, "trigger"), clock);
        return cadence == null ? null : submit(task, cadence, true);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        return submit(task, TriggerCadence.once(Objects.requireNonNull(startTime, "startTime"), clock), false);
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
        jobs.pause(callback);
    }

    @Override
    public boolean isRunning() {
        return !jobs.isPaused();
    }

    /** With Spring's own schedulers: after the web server has drained, and while the wheel still enforces timeouts. */
    @Override
    public int getPhase() {
        return ExecutorConfigurationSupport.DEFAULT_PHASE;
    }

    @Override
    public void destroy() {
        jobs.close();
        keepAlive.release();
    }

    private ScheduledFuture<?> repeat(Runnable task, Duration initialDelay, Duration interval, boolean fixedRate) {
        return submit(task, new IntervalCadence(wheel::nowNanos, initialDelay, interval, fixedRate), true);
    }

    private ScheduledFuture<?> submit(Runnable task, Cadence cadence, boolean repeats) {
        Objects.requireNonNull(task, "task");
        // A decorator that carries thread state over to the job must not find the caller's deadline there.
        Runnable decorated = Deadline.detached(() -> decorator.decorate(task));
        Job job = new Job(jobs, TaskUtils.decorateTaskWithErrorHandler(decorated, null, repeats), cadence, repeats);
        try {
            job.start(timers);
        } catch (RejectedExecutionException e) {
            throw new TaskRejectedException("Cannot schedule " + task + ": " + e.getMessage(), e);
        }
        if (!wheel.isVirtual()) {
            keepAlive.hold();
        }
        return job;
    }

    private Duration until(Instant startTime) {
        return Duration.between(clock.instant(), Objects.requireNonNull(startTime, "startTime"));
    }

    private static Duration positive(Duration interval, String argument) {
        if (Objects.requireNonNull(interval, argument).compareTo(Duration.ZERO) <= 0) {
            throw new IllegalArgumentException(argument + " must be positive, but is " + interval);
        }
        return interval;
    }
}
