package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.PollingStrategyConfig;
import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerName;
import com.github.kagkarlsson.scheduler.TaskResolver;
import com.github.kagkarlsson.scheduler.Waiter;
import com.github.kagkarlsson.scheduler.event.ExecutionInterceptor;
import com.github.kagkarlsson.scheduler.logging.LogLevel;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** A db-scheduler whose polling loop is never begun. It claims, and looks for dead claims, when it is told to. */
final class Runner extends Scheduler {

    private static final Log LOG = LogFactory.getLog(Runner.class);
    private static final Duration NEVER = Duration.ofMillis(Long.MAX_VALUE);

    // Wider than the intake ever goes, so that it alone decides.
    private static final PollingStrategyConfig LOCK_AND_FETCH =
            new PollingStrategyConfig(PollingStrategyConfig.Type.LOCK_AND_FETCH, 0, 2 * Intake.MOST_PER_THREAD);

    private final Clock clock;
    private final Firing.Threads threads;
    private final Duration heartbeatInterval;

    Runner(
            Clock clock,
            DurableSettings settings,
            Claims claims,
            TaskResolver resolver,
            SchedulerName instance,
            Firing.Threads threads,
            ExecutionInterceptor aroundMethods) {
        super(
                clock::instant,
                claims,
                claims,
                resolver,
                threads.count(),
                threads.methods(),
                instance,
                new Waiter(settings.pollInterval()),
                settings.heartbeatInterval(),
                DurableSettings.HEARTBEATS_TO_SUSPECT,
                new ArrayList<>(),
                List.of(aroundMethods),
                LOCK_AND_FETCH,
                /* deleteUnresolvedAfter= */ NEVER,
                settings.shutdownWait(),
                LogLevel.OFF,
                /* logStackTrace= */ false,
                List.of(),
                threads.lookout(),
                threads.heartbeats());
        this.clock = clock;
        this.threads = threads;
        this.heartbeatInterval = settings.heartbeatInterval();
    }

    /** Starts the heartbeats alone. */
    @Override
    public void start() {
        long nanos = heartbeatInterval.toNanos();
        var unused =
                threads.heartbeats().scheduleWithFixedDelay(this::sendHeartbeats, nanos, nanos, TimeUnit.NANOSECONDS);
    }

    void claim() {
        executeDue();
    }

    void recover() {
        detectDeadExecutions();
    }

    private void sendHeartbeats() {
        try {
            getCurrentlyExecuting().forEach(run -> updateHeartbeatForExecution(clock.instant(), run));
        } catch (RuntimeException e) {
            // An exception would end the heartbeats for good.
            LOG.warn("Cannot send the heartbeats of durable timers", e);
        }
    }
}
