package dev.timerwheel.internal.scheduling;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.WheelInternals;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Delayed;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.TaskUtils;

/**
 * A scheduled task and its future. It has one timer for life, which is armed again only when a run has ended: so it
 * never overlaps itself, and the pending limit cannot end it.
 */
final class Job extends FutureTask<@Nullable Object> implements ScheduledFuture<@Nullable Object> {

    private static final Duration NEVER = ChronoUnit.FOREVER.getDuration();

    private final Jobs jobs;
    private final JobSchedule schedule;
    private final boolean repeats;

    private @Nullable TimerHandle timer; // guarded by the monitor of jobs, because it may fire before it is assigned

    Job(Jobs jobs, Runnable task, JobSchedule schedule, boolean repeats) {
        super(task, null);
        this.jobs = jobs;
        this.schedule = schedule;
        this.repeats = repeats;
    }

    void start(TimerTemplate timers) {
        synchronized (jobs) {
            jobs.checkOpen();
            timer = WheelInternals.schedule(timers, schedule.untilDue(), this::fire, this::dropped);
            jobs.add(this);
        }
    }

    /** Sets the timer for the next run. */
    void arm() {
        armFor(schedule.untilDue());
    }

    /** Keeps the job in the wheel with no run in sight, so that it still hears if the wheel closes. */
    void hold() {
        armFor(NEVER);
    }

    @Override
    public long getDelay(TimeUnit unit) {
        return unit.convert(schedule.untilDue());
    }

    @Override
    public int compareTo(Delayed other) {
        return other == this ? 0 : Long.compare(getDelay(NANOSECONDS), other.getDelay(NANOSECONDS));
    }

    @Override
    protected void done() {
        timer().cancel();
        jobs.remove(this);
    }

    private TimerHandle timer() {
        synchronized (jobs) {
            return Objects.requireNonNull(timer);
        }
    }

    private void armFor(Duration delay) {
        if (!timer().reset(delay)) {
            cancel(false);
        }
    }

    private void fire() {
        if (schedule.untilDue().compareTo(Duration.ZERO) > 0) {
            // The wall clock was set back, or runs slower than the wheel's.
            arm();
            return;
        }
        if (!jobs.enter(this)) {
            return;
        }
        try {
            runOnce();
            for (Job waiting = jobs.next(); waiting != null; waiting = jobs.next()) {
                // An interrupt that one job has left is not meant for the next.
                Thread.interrupted();
                waiting.runOnce();
            }
        } catch (Throwable e) {
            jobs.leave();
            throw e;
        }
    }

    private void runOnce() {
        schedule.begin();
        boolean again = runAndReset() && advance();
        if (isCancelled()) {
            // Not every executor clears the interrupt of cancel(true) before its next task.
            Thread.interrupted();
        }
        if (again) {
            arm();
        }
    }

    private void dropped(Throwable cause) {
        if (cause instanceof CancellationException) {
            cancel(false);
        } else if (!repeats) {
            setException(cause);
        } else {
            // The wheel has logged that its executor refused this run. That is no reason to give up the later ones.
            schedule.begin();
            if (advance()) {
                arm();
            }
        }
    }

    /** Returns whether there is another run, and otherwise completes the future. */
    private boolean advance() {
        try {
            if (schedule.advance()) {
                return true;
            }
            set(null);
        } catch (Throwable e) {
            setException(e);
            TaskUtils.LOG_AND_SUPPRESS_ERROR_HANDLER.handleError(
                    new IllegalStateException("A job's trigger threw, so the job will not run again", e));
        }
        return false;
    }
}
