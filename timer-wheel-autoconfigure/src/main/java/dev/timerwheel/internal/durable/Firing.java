package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.event.AbstractSchedulerListener;
import com.github.kagkarlsson.scheduler.event.SchedulerListeners;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.Task;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Instant;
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
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * Fires timers from one {@code start} of the application to its {@code stop}, since db-scheduler cannot restart. A
 * {@link Lookout} tells the {@link Runner} when to claim and when to look for dead claims.
 *
 * <p>Spring loads this class in every application, as the type of a bean's field. So it must extend nothing of
 * db-scheduler's.
 */
final class Firing {

    private final Intake intake;
    private final HeartbeatConnection heartbeats;
    private final Runner runner;
    private final Lookout lookout;

    Firing(
            TimerWheel wheel,
            TimerTable table,
            DurableSettings settings,
            List<TimerTask> tasks,
            HeartbeatConnection heartbeats) {
        Clock clock = WheelInternals.of(wheel).clock();
        boolean virtual = WheelInternals.of(wheel).isVirtual();
        Set<String> names = tasks.stream().map(TimerTask::name).collect(Collectors.toSet());
        TaskResolver resolver = new TaskResolver(
                new SchedulerListeners(List.of()),
                clock::instant,
                tasks.stream().<Task<?>>map(TimerTask::asTask).toList());
        SchedulerName instance = new SchedulerName.Hostname();
        Threads threads = virtual ? Threads.callers() : Threads.pools(settings.threads());
        this.intake = new Intake(threads.count(), !virtual);
        this.heartbeats = heartbeats;
        Claims claims = new Claims(table, names, resolver, instance, clock, intake, heartbeats);
        this.runner = new Runner(clock, settings, claims, resolver, instance, threads, (timer, context, chain) -> {
            heartbeats.runBegins();
            return chain.proceed(timer, context);
        });
        this.lookout = new Lookout(wheel, table, settings, names, threads.lookout(), this::claim, runner::recover);
    }

    void start() {
        runner.registerSchedulerListener(new AbstractSchedulerListener() {
            @Override
            public void onExecutionComplete(ExecutionComplete run) {
                heartbeats.runEnded();
                if (intake.ended(System.nanoTime())) {
                    lookout.wakeNow();
                }
            }
        });
        runner.start();
        lookout.start();
    }

    /** Claims no more from now on. */
    void halt() {
        lookout.stop();
    }

    /** Waits for the methods that run. */
    void stop() {
        runner.stop();
    }

    void wakeAt(Instant due) {
        lookout.wakeAt(due);
    }

    private boolean claim() {
        runner.claim();
        return intake.hasBacklog();
    }

    record Threads(int count, ExecutorService methods, ExecutorService lookout, ScheduledExecutorService heartbeats) {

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
            // These threads start on whichever thread first needs them, and a wheel's loop has no class loader.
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
