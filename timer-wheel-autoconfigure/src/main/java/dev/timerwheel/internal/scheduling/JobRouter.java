package dev.timerwheel.internal.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.ScheduledFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/**
 * Spring's router, which honours {@code @Scheduled(scheduler = ...)}, with another default and aware of virtual time.
 *
 * <p>Spring turns an initial delay into an instant by the router's clock, whichever scheduler then gets the job. On
 * virtual time, or with a clock of the application's, the clocks differ, so the instant is moved to the clock of the one that gets it.
 */
final class JobRouter extends TaskSchedulerRouter {

    private final Supplier<@Nullable TaskScheduler> otherDefault;
    private final @Nullable Clock virtualClock;

    /** @param otherDefault gives the scheduler of jobs that name none, or null to leave the choice to Spring */
    JobRouter(Supplier<@Nullable TaskScheduler> otherDefault, @Nullable Clock virtualClock) {
        this.otherDefault = otherDefault;
        this.virtualClock = virtualClock;
    }

    @Override
    public Clock getClock() {
        return virtualClock != null ? virtualClock : super.getClock();
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, Instant startTime) {
        return super.schedule(task, onTargetClock(task, startTime));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, Instant startTime, Duration period) {
        return super.scheduleAtFixedRate(task, onTargetClock(task, startTime), period);
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, Instant startTime, Duration delay) {
        return super.scheduleWithFixedDelay(task, onTargetClock(task, startTime), delay);
    }

    @Override
    protected TaskScheduler determineDefaultScheduler() {
        TaskScheduler other = otherDefault.get();
        return other != null ? other : super.determineDefaultScheduler();
    }

    private Instant onTargetClock(Runnable task, Instant startTime) {
        TaskScheduler target = determineTargetScheduler(task);
        if (virtualClock == null && !(target instanceof WheelTaskScheduler)) {
            return startTime;
        }
        Duration delay = Duration.between(getClock().instant(), startTime);
        return target.getClock().instant().plus(delay);
    }
}
