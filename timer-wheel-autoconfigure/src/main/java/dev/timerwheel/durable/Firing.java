package dev.timerwheel.durable;

import com.github.kagkarlsson.scheduler.PollingStrategyConfig;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.Waiter;
import com.github.kagkarlsson.scheduler.event.AbstractSchedulerListener;
import com.github.kagkarlsson.scheduler.event.SchedulerListeners;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.Task;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.WheelInternals;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Fires timers from one {@code start} of the application to its {@code stop}, since db-scheduler cannot restart. Its
 * polling loop is never begun: a {@link Lookout} says when to claim and when to look for dead claims.
 */
final class Firing extends Scheduler {

    private static final Log LOG = LogFactory.getLog(Firing.class);
    private static final int HEARTBEATS_TO_MISS = 6;
    private static final Duration NEVER = Duration.ofMillis(Long.MAX_VALUE);

    // Wider than the intake ever goes, so that it alone decides.
    private static final PollingStrategyConfig LOCK_AND_FETCH =
            new PollingStrategyConfig(PollingStrategyConfig.Type.LOCK_AND_FETCH, 0, 2 * Intake.MOST_PER_THREAD);

    private final Intake intake;
    private final Threads threads;
    private final Duration heartbeatInterval;
    private final Clock clock;
    private final Lookout lookout;

    static Firing of(TimerWheel wheel, TimerTable table, DurableSettings settings, List<TimerTask> tasks) {
        Clock clock = WheelInternals.of(wheel).clock();
        Set<String> names = tasks.stream().map(TimerTask::name).collect(Collectors.toSet());
        TaskResolver resolver = new TaskResolver(
                new SchedulerListeners(List.of()),
                clock::instant,
                tasks.stream().<Task<?>>map(TimerTask::asTask).toList());
        SchedulerName instance = new SchedulerName.Hostname();
        Threads threads = WheelInternals.of(wheel).isVirtual() ? Threads.callers() : Threads.pools(settings.threads());
        Intake intake = new Intake(threads.count(), !WheelInternals.of(wheel).isVirtual());
        return new Firing(
                wheel,
                table,
                settings,
                names,
                resolver,
                instance,
                new Claims(table, names, resolver, instance, clock, intake),
                intake,
                threads);
    }

    private Firing(
            TimerWheel wheel,
            TimerTable table,
            DurableSettings settings,
            Set<String> names,
            TaskResolver resolver,
            SchedulerName instance,
            Claims claims,
            Intake intake,
            Threads threads) {
        super(
                WheelInternals.of(wheel).clock()::instant,
                claims,
                claims,
                resolver,
                threads.count(),
                threads.methods(),
                instance,
                new Waiter(settings.pollInterval()),
                settings.recoverAfter().dividedBy(HEARTBEATS_TO_MISS),
                HEARTBEATS_TO_MISS,
                new ArrayList<>(),
                List.of(),
                LOCK_AND_FETCH,
                /* deleteUnresolvedAfter= */ NEVER,
                settings.shutdownWait(),
                LogLevel.OFF,
                /* logStackTrace= */ false,
                List.of(),
                threads.lookout(),
                threads.heartbeats());
        this.intake = intake;
        this.threads = threads;
        this.heartbeatInterval = settings.recoverAfter().dividedBy(HEARTBEATS_TO_MISS);
        this.clock = WheelInternals.of(wheel).clock();
        this.lookout =
                new Lookout(wheel, table, settings, names, threads.lookout(), this::claim, this::detectDeadExecutions);
    }

    @Override
    public void start() {
        registerSchedulerListener(new AbstractSchedulerListener() {
            @Override
            public void onExecutionComplete(ExecutionComplete run) {
                if (intake.ended(System.nanoTime())) {
                    lookout.wakeNow();
                }
            }
        });
        long nanos = heartbeatInterval.toNanos();
        var unused =
                threads.heartbeats().scheduleWithFixedDelay(this::sendHeartbeats, nanos, nanos, TimeUnit.NANOSECONDS);
        lookout.start();
    }

    /** Claims no more from now on. {@link #stop} then waits for the methods that run. */
    void halt() {
        lookout.stop();
    }

    void wakeAt(Instant due) {
        lookout.wakeAt(due);
    }

    private boolean claim() {
        executeDue();
        return intake.hasBacklog();
    }

    private void sendHeartbeats() {
        try {
            getCurrentlyExecuting().forEach(run -> updateHeartbeatForExecution(clock.instant(), run));
        } catch (RuntimeException e) {
            // An exception would end the heartbeats for good.
            LOG.warn("Cannot send the heartbeats of durable timers", e);
        }
    }

    private record Threads(
            int count, ExecutorService methods, ExecutorService lookout, ScheduledExecutorService heartbeats) {

        static Threads pools(int count) {
            return new Threads(
                    count,
                    Executors.newFixedThreadPool(count, named("")),
                    Executors.newSingleThreadExecutor(named("lookout-")),
                    Executors.newSingleThreadScheduledExecutor(named("heartbeat-")));
        }

        /** On virtual time, all runs on the thread that advances it, one timer after another. */
        static Threads callers() {
            return new Threads(
                    1,
                    new CallerRuns(),
                    new CallerRuns(),
                    Executors.newSingleThreadScheduledExecutor(named("heartbeat-")));
        }

        private static ThreadFactory named(String role) {
            // These threads start on whichever thread first needs them, and a wheel's loop has no class loader to hand
            // on.
            ClassLoader application = Thread.currentThread().getContextClassLoader();
            ThreadFactory factory = new CustomizableThreadFactory("timer-wheel-durable-" + role);
            return task -> {
                Thread thread = factory.newThread(task);
                thread.setContextClassLoader(application);
                return thread;
            };
        }
    }

    private static final class CallerRuns extends ThreadPoolExecutor {

        CallerRuns() {
            super(0, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
        }

        @Override
        public void execute(Runnable task) {
            task.run();
        }
    }
}
