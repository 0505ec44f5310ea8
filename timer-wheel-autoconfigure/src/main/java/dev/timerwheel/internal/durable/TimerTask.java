package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.CompletionHandler;
import com.github.kagkarlsson.scheduler.task.Execution;
import com.github.kagkarlsson.scheduler.task.ExecutionComplete;
import com.github.kagkarlsson.scheduler.task.Task;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.log.LogFormatUtils;
import org.springframework.util.ReflectionUtils;

/** Runs the timers of one name that db-scheduler has claimed, and ends each run: done, armed again, or to be retried. */
final class TimerTask {

    private static final Log LOG = LogFactory.getLog(TimerTask.class);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(10);
    private static final Duration FRESH_CLAIM = Duration.ofMillis(100);

    private final TimerMethod method;
    private final BeanFactory beans;
    private final String beanName;
    private final TimerTable table;
    private final Clock clock;
    private final Suspects suspects;
    private final Consumer<Instant> wakeAt;
    private final List<RunListener> listeners;
    private final TransactionalRemoval removal;
    private final Set<Long> running = ConcurrentHashMap.newKeySet(); // by version

    TimerTask(
            TimerMethod method,
            BeanFactory beans,
            TimerTable table,
            Clock clock,
            Suspects suspects,
            Consumer<Instant> wakeAt,
            List<RunListener> listeners) {
        this.method = method;
        this.beans = beans;
        // The transaction's proxy is behind a scoped proxy, and may be a new one at each call.
        String scopedTarget = ScopedProxyUtils.getTargetBeanName(method.beanName());
        this.beanName = beans.containsBean(scopedTarget) ? scopedTarget : method.beanName();
        this.table = table;
        this.clock = clock;
        this.suspects = suspects;
        this.wakeAt = wakeAt;
        this.listeners = listeners;
        this.removal = new TransactionalRemoval(method.method(), table, wakeAt);
        // So that a bean that cannot be called stops start-up, and its proxy changes before other threads use it.
        if (beans.isSingleton(beanName)) {
            Object bean = beans.getBean(beanName);
            var unused = method.on(bean);
            removal.install(bean);
        }
    }

    String name() {
        return method.name();
    }

    Task<Void> asTask() {
        return Tasks.custom(name(), Void.class)
                .onFailure((failure, operations) -> retry(failure))
                .onDeadExecution((dead, operations) -> takeOver(dead.getExecution()))
                .execute((instance, context) -> run(context.getExecution()));
    }

    private CompletionHandler<Void> run(Execution claim) {
        if (Duration.between(claim.lastHeartbeat, clock.instant()).compareTo(FRESH_CLAIM) > 0 && !confirm(claim)) {
            return (completion, operations) -> {};
        }
        Instant began = clock.instant();
        listeners.forEach(listener -> listener.began(name(), Duration.between(claim.executionTime, began)));
        running.add(claim.version);
        boolean failed = true;
        try {
            Object bean = beans.getBean(beanName);
            removal.install(bean);
            boolean ended =
                    removal.around(claim, () -> ReflectionUtils.invokeMethod(method.on(bean), bean, claim.getId()));
            failed = false;
            return (completion, operations) -> {
                if (!ended && !table.removeUntouched(claim)) {
                    end(claim, null);
                }
            };
        } finally {
            // An interrupt that the method left behind would fail the statements that end its run.
            var unused = Thread.interrupted();
            running.remove(claim.version);
            for (RunListener listener : listeners) {
                listener.ended(name(), Duration.between(began, clock.instant()), failed);
            }
        }
    }

    /**
     * Returns whether a claim that had to wait for a thread is still to run: it may have been taken over, or the timer
     * moved. One that was cancelled runs, because {@code cancel} has answered that it came too late.
     */
    private boolean confirm(Execution claim) {
        Optional<TimerTable.Locked> row = table.database.transaction(sql -> {
            Optional<TimerTable.Locked> locked = table.lock(sql, claim, true);
            if (locked.isPresent() && locked.get().isRearmed()) {
                table.end(sql, claim, locked.get(), null);
            } else if (locked.isPresent()) {
                table.heartbeat(sql, claim, clock.instant());
            }
            return locked;
        });
        row.filter(TimerTable.Locked::isRearmed).ifPresent(moved -> wakeAt.accept(moved.due()));
        return row.isPresent() && !row.get().isRearmed();
    }

    private void retry(ExecutionComplete failure) {
        Execution claim = failure.getExecution();
        Duration doubled = FIRST_RETRY.multipliedBy(1L << Math.min(claim.consecutiveFailures, 20));
        Duration delay = Collections.min(List.of(doubled, LONGEST_RETRY));
        Throwable cause = failure.getCause().orElse(null);
        LOG.warn(
                describe(claim) + " failed at attempt " + (claim.consecutiveFailures + 1)
                        + ". Unless it was moved or cancelled, it runs again in " + delay.toSeconds() + " s",
                cause instanceof UndeclaredThrowableException wrapper ? wrapper.getCause() : cause);
        end(claim, clock.instant().plus(delay));
    }

    private void end(Execution claim, @Nullable Instant retryAt) {
        table.database
                .transaction(sql -> table.lock(sql, claim, true).flatMap(row -> table.end(sql, claim, row, retryAt)))
                .ifPresent(wakeAt);
    }

    private void takeOver(Execution dead) {
        if (running.contains(dead.version)) {
            return; // our own run, whose heartbeats have not reached the database
        }
        table.database
                .transaction(sql -> table.lock(sql, dead, false)
                        .filter(row -> Objects.equals(row.heartbeat(), dead.lastHeartbeat))
                        .filter(row -> suspects.hasHadItsChance(dead.version, dead.lastHeartbeat, clock.instant()))
                        .flatMap(row -> {
                            LOG.warn(describe(dead) + " is taken over from " + dead.pickedBy
                                    + ", which has been silent since " + dead.lastHeartbeat);
                            return table.end(sql, dead, row, dead.executionTime);
                        }))
                .ifPresent(wakeAt);
    }

    private String describe(Execution claim) {
        return "The durable timer " + name() + " with the key " + LogFormatUtils.formatValue(claim.getId(), -1, true);
    }
}
