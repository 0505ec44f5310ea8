package dev.timerwheel.internal.scheduling;

import dev.timerwheel.Deadline;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.ErrorHandler;

/** How the wheel's scheduler runs its jobs. {@link SchedulerSettingsReader} fills in a new one, which then never changes. */
final class JobSettings {

    /** Innermost first. */
    final List<TaskDecorator> decorators;

    Clock clock;

    @Nullable
    ErrorHandler errorHandler;

    @Nullable
    String threadNamePrefix;

    int threadPriority = Thread.NORM_PRIORITY;
    boolean keepsJvmAlive = true;
    int concurrency = Integer.MAX_VALUE;

    /** With Spring's own schedulers: after the web server has drained, and while the wheel still enforces timeouts. */
    int phase = ExecutorConfigurationSupport.DEFAULT_PHASE;

    /** How long a running job has to finish at shutdown. Zero leaves that to the timeout of the shutdown phase. */
    Duration waitBeforeInterrupt = Duration.ZERO;

    Duration waitAfterInterrupt = Duration.ZERO;

    JobSettings(List<TaskDecorator> decorators, Clock clock) {
        this.decorators = new ArrayList<>(decorators);
        this.clock = clock;
    }

    /** Returns the task with all that surrounds each of its runs. */
    Runnable wrap(Runnable task, boolean repeats) {
        // As on Boot's scheduler, the application's handler runs inside the decorators, so it sees what they set up.
        Runnable job = errorHandler != null
                ? decorate(TaskUtils.decorateTaskWithErrorHandler(task, errorHandler, repeats))
                : TaskUtils.decorateTaskWithErrorHandler(decorate(task), null, repeats);
        return threadNamePrefix == null && threadPriority == Thread.NORM_PRIORITY ? job : () -> runAsConfigured(job);
    }

    private Runnable decorate(Runnable task) {
        // A decorator that carries thread state over to the job must not find the caller's deadline there.
        return Deadline.detached(() -> new CompositeTaskDecorator(decorators).decorate(task));
    }

    /** The thread belongs to the wheel, so it has the name and the priority for this run only. */
    @SuppressWarnings("ThreadPriorityCheck") // the application asked for it
    private void runAsConfigured(Runnable job) {
        Thread thread = Thread.currentThread();
        String name = thread.getName();
        int priority = thread.getPriority();
        if (threadNamePrefix != null) {
            thread.setName(threadNamePrefix + thread.getId());
        }
        thread.setPriority(threadPriority);
        try {
            job.run();
        } finally {
            thread.setName(name);
            thread.setPriority(priority);
        }
    }
}
