package dev.timerwheel.internal.scheduling;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.NotReadablePropertyException;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.core.task.support.CompositeTaskDecorator;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.concurrent.SimpleAsyncTaskScheduler;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.TaskUtils;
import org.springframework.util.CustomizableThreadCreator;
import org.springframework.util.ErrorHandler;

/**
 * Reads the settings of the scheduler that Spring would have given the jobs to, and notes those that cannot apply.
 *
 * <p>Properties, customizers and an application's own bean all end in that object. Most of its settings have no getter,
 * so they are read from its fields.
 */
final class SchedulerSettingsReader {

    private static final Class<?> FIXED_CLOCK =
            Clock.fixed(Instant.EPOCH, ZoneOffset.UTC).getClass();

    private final TaskScheduler scheduler;
    private final Environment environment;
    private final JobSettings settings;
    private final List<String> ignored = new ArrayList<>();

    private SchedulerSettingsReader(TaskScheduler scheduler, Environment environment, JobSettings settings) {
        this.scheduler =
                AopProxyUtils.getSingletonTarget(scheduler) instanceof TaskScheduler target ? target : scheduler;
        this.environment = environment;
        this.settings = settings;
    }

    /** Copies into {@code settings} what can apply on the wheel, and returns the names of the rest. */
    static List<String> copy(TaskScheduler scheduler, Environment environment, JobSettings settings, boolean virtual) {
        SchedulerSettingsReader reader = new SchedulerSettingsReader(scheduler, environment, settings);
        reader.copyClock(virtual);
        try {
            reader.copyTheRest();
        } catch (NotReadablePropertyException e) {
            reader.ignored.add("'" + e.getPropertyName() + "' and others that this version of Spring keeps elsewhere");
        }
        return reader.ignored;
    }

    private void copyClock(boolean virtual) {
        Clock clock = scheduler.getClock();
        if (clock.equals(Clock.system(ZoneId.systemDefault()))) {
            return;
        }
        if (virtual) {
            settings.clock = settings.clock.withZone(clock.getZone());
        } else if (FIXED_CLOCK.isInstance(clock)) {
            // A job waits until the clock reaches its instant, which this one never would.
            Clock running = Clock.system(clock.getZone());
            settings.clock = Clock.offset(running, Duration.between(running.instant(), clock.instant()));
        } else {
            settings.clock = clock;
        }
    }

    private void copyTheRest() {
        if (scheduler instanceof ThreadPoolTaskScheduler pool) {
            copyPool(pool);
        } else if (scheduler instanceof SimpleAsyncTaskScheduler simple) {
            copySimple(simple);
        } else {
            ignored.add("all of its " + scheduler.getClass().getName() + ", which cannot be read");
        }
    }

    private void copyPool(ThreadPoolTaskScheduler pool) {
        copyCommon(pool, ThreadPoolTaskScheduler.class, field("beanName") + "-");
        settings.phase = pool.getPhase();
        int size = (int) required("poolSize");
        // One thread is Boot's default, and no wish of the application's unless it says so.
        if (size > 1 || environment.containsProperty("spring.task.scheduling.pool.size")) {
            settings.concurrency = size;
        }
        copyWait(isOn("waitForTasksToCompleteOnShutdown"), "awaitTerminationMillis");
        ignoreIf(field("threadFactory") != pool, "threadFactory");
        ignoreIf(
                required("rejectedExecutionHandler").getClass() != ThreadPoolExecutor.AbortPolicy.class,
                "rejectedExecutionHandler");
        for (String flag : List.of(
                "virtualThreads", "acceptTasksAfterContextClose", "continueExistingPeriodicTasksAfterShutdownPolicy")) {
            ignoreIf(isOn(flag), flag);
        }
    }

    private void copySimple(SimpleAsyncTaskScheduler simple) {
        copyCommon(simple, SimpleAsyncTaskScheduler.class, "SimpleAsyncTaskScheduler-");
        ErrorHandler handler = settings.errorHandler;
        if (handler != null) {
            // On this scheduler, unlike on a pool, a handler that throws does not end the job.
            settings.errorHandler =
                    failure -> TaskUtils.decorateTaskWithErrorHandler(() -> handler.handleError(failure), null, true)
                            .run();
        }
        settings.phase = simple.getPhase();
        if (simple.isThrottleActive()) {
            settings.concurrency = simple.getConcurrencyLimit();
        }
        ignoreIf(simple.getThreadFactory() != null, "threadFactory");
        ignoreIf(field("targetTaskExecutor") != null, "targetTaskExecutor");
        ignoreIf(
                field("virtualThreadDelegate") != null
                        && !environment.getProperty("spring.threads.virtual.enabled", boolean.class, false),
                "virtualThreads");
        copyWait(!isOn("cancelRemainingTasksOnClose"), "taskTerminationTimeout");
        ignoreIf(isOn("rejectTasksWhenLimitReached"), "rejectTasksWhenLimitReached");
    }

    private void copyCommon(CustomizableThreadCreator threads, Class<?> springsClass, String springsPrefix) {
        settings.errorHandler = (ErrorHandler) field("errorHandler");
        addDecorator(field("taskDecorator"));
        String prefix = threads.getThreadNamePrefix();
        if (!List.of("scheduling-", springsPrefix).contains(prefix)
                || prefix.equals(environment.getProperty("spring.task.scheduling.thread-name-prefix"))) {
            settings.threadNamePrefix = prefix;
        }
        settings.threadPriority = threads.getThreadPriority();
        settings.keepsJvmAlive = !threads.isDaemon();
        ignoreIf(threads.getThreadGroup() != null, "threadGroup");
        ignoreIf(
                scheduler.getClass() != springsClass,
                "what " + scheduler.getClass().getName() + " overrides");
    }

    /** The wheel has the decorators that are beans already, and none may run twice. */
    private void addDecorator(@Nullable Object candidate) {
        if (!(candidate instanceof TaskDecorator decorator) || settings.decorators.contains(decorator)) {
            return;
        }
        if (decorator.getClass() == CompositeTaskDecorator.class
                && new DirectFieldAccessor(decorator).getPropertyValue("taskDecorators") instanceof List<?> parts) {
            parts.forEach(this::addDecorator);
        } else {
            settings.decorators.add(decorator);
        }
    }

    private void copyWait(boolean beforeInterrupt, String millisField) {
        Duration wait = Duration.ofMillis((long) required(millisField));
        if (beforeInterrupt) {
            settings.waitBeforeInterrupt = wait;
        } else {
            settings.waitAfterInterrupt = wait;
        }
    }

    private void ignoreIf(boolean configured, String setting) {
        if (configured) {
            ignored.add(setting);
        }
    }

    private boolean isOn(String flag) {
        return (boolean) required(flag);
    }

    private Object required(String name) {
        return Objects.requireNonNull(field(name));
    }

    private @Nullable Object field(String name) {
        return new DirectFieldAccessor(scheduler).getPropertyValue(name);
    }
}
