package dev.timerwheel.internal.scheduling;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskManagementConfigUtils;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Decides whether a plain {@code @Scheduled} method runs on the wheel. */
final class ScheduledRouting implements SchedulingConfigurer, Ordered, DisposableBean {

    static final String SCHEDULER_BEAN = "timerWheelTaskScheduler";

    private final ListableBeanFactory beans;
    private final WheelInternals wheel;
    private final Environment environment;
    private final boolean plainOnWheel;

    // Each is written once, when it is first needed.
    private volatile @Nullable JobRouter router;
    private volatile @Nullable ScheduledExecutorService ownExecutor;

    ScheduledRouting(ListableBeanFactory beans, TimerWheel wheel, Environment environment, boolean plainOnWheel) {
        this.environment = environment;
        this.beans = beans;
        this.wheel = WheelInternals.of(wheel);
        this.plainOnWheel = plainOnWheel;
    }

    /** First, so that an application's own configurer has the last word. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void configureTasks(ScheduledTaskRegistrar registrar) {
        boolean ownClock = false;
        if (beans.getBean(SCHEDULER_BEAN) instanceof WheelTaskScheduler scheduler) {
            copySettingsTo(scheduler);
            ownClock = !scheduler.getClock().equals(wheel.clock());
        }
        boolean needed = plainOnWheel || wheel.isVirtual() || ownClock || isOnlyScheduler();
        if (needed && registrar.getScheduler() instanceof TaskSchedulerRouter) {
            JobRouter ours = new JobRouter(this::defaultScheduler, wheel.isVirtual() ? wheel.clock() : null);
            ours.setBeanName(TaskManagementConfigUtils.SCHEDULED_ANNOTATION_PROCESSOR_BEAN_NAME);
            ours.setBeanFactory(beans);
            router = ours;
            registrar.setTaskScheduler(ours);
        }
    }

    @Override
    public void destroy() {
        JobRouter ours = router;
        if (ours != null) {
            ours.destroy();
        }
        ScheduledExecutorService executor = ownExecutor;
        if (executor != null) {
            executor.shutdownNow();
        }
    }

    /** Finds the scheduler that Spring would choose: the only or primary one, or else the one of the usual name. */
    private void copySettingsTo(WheelTaskScheduler scheduler) {
        if (isOnlyScheduler()) {
            beans.getBeanProvider(ScheduledExecutorService.class).ifUnique(scheduler::inheritSettingsFrom);
            return;
        }
        TaskScheduler former = beans.getBeanProvider(TaskScheduler.class).getIfUnique();
        String name = TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;
        if (former == null && beans.containsBean(name) && beans.getBean(name) instanceof TaskScheduler named) {
            former = named;
        }
        if (former != null && former != scheduler) {
            scheduler.inheritSettingsFrom(former, environment);
        }
    }

    private @Nullable TaskScheduler defaultScheduler() {
        if (plainOnWheel) {
            return beans.getBean(SCHEDULER_BEAN, TaskScheduler.class);
        }
        return isOnlyScheduler() ? new ConcurrentTaskScheduler(springsDefaultExecutor()) : null;
    }

    /** Spring takes the only {@code TaskScheduler} there is, even one that is no default candidate. */
    private boolean isOnlyScheduler() {
        return List.of(beans.getBeanNamesForType(TaskScheduler.class)).equals(List.of(SCHEDULER_BEAN))
                && beans.isTypeMatch(SCHEDULER_BEAN, WheelTaskScheduler.class);
    }

    /** Returns what Spring would have used, had it found no {@code TaskScheduler}. */
    private ScheduledExecutorService springsDefaultExecutor() {
        ScheduledExecutorService unique =
                beans.getBeanProvider(ScheduledExecutorService.class).getIfUnique();
        if (unique != null) {
            return unique;
        }
        String name = TaskSchedulerRouter.DEFAULT_TASK_SCHEDULER_BEAN_NAME;
        if (beans.containsBean(name) && beans.getBean(name) instanceof ScheduledExecutorService named) {
            return named;
        }
        ScheduledExecutorService own = Executors.newSingleThreadScheduledExecutor();
        ownExecutor = own;
        return own;
    }
}
