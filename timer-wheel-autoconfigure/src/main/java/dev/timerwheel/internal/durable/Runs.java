package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import dev.timerwheel.internal.WheelInternals;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.log.LogFormatUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.util.StringUtils;

/** Runs the timers that have been claimed, and ends each run: done, armed again, to be retried, or taken over. */
final class Runs {

    private static final Log LOG = LogFactory.getLog(Runs.class);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(10);
    private static final Duration FRESH_CLAIM = Duration.ofMillis(100);
    private static final int LONGEST_ERROR = 1000;

    final Claims claims;
    final DurableSettings settings;
    final Clock clock;
    final boolean virtual;
    final RunTransactions transactions;
    final Consumer<Due> wake;

    private final Database database;
    private final Function<String, List<RunListener>> listeners;
    private final Suspects suspects;
    private final Map<String, TimerBean> beansByName = new HashMap<>();
    private final Set<Long> running = ConcurrentHashMap.newKeySet(); // by version

    Runs(DurableRuntime runtime, ListableBeanFactory beans, Collection<TimerMethod> methods) {
        this.claims = new Claims(runtime.table().schema);
        this.database = claims.schema.database;
        this.settings = runtime.settings;
        this.clock = runtime.clock();
        this.virtual = WheelInternals.of(runtime.wheel).isVirtual();
        this.transactions = new RunTransactions(database, beans);
        this.wake = runtime::wake;
        this.listeners = runtime::listeners;
        this.suspects = new Suspects(settings.grace());
        for (TimerMethod method : methods) {
            TimerBean bean = new TimerBean(method, beans, this);
            method.names().forEach(name -> beansByName.put(name, bean));
        }
    }

    /** Calls the method, and returns what is left to do once it has succeeded. */
    Runnable run(Execution claim, boolean stopping) {
        if (stopping) {
            return () -> end(claim, claim.executionTime, null);
        }
        if (Duration.between(claim.lastHeartbeat, clock.instant()).compareTo(FRESH_CLAIM) > 0 && !confirm(claim)) {
            return () -> {};
        }
        TimerBean bean = beanOf(claim);
        Instant began = clock.instant();
        listeners.apply(bean.name()).forEach(listener -> listener.began(Duration.between(claim.executionTime, began)));
        running.add(claim.version);
        boolean failed = true;
        try {
            boolean ended = transactions.around(bean.name(), () -> bean.call(claim));
            failed = false;
            return ended ? () -> {} : () -> succeeded(claim);
        } finally {
            // An interrupt that the method left behind would fail the statements that end its run.
            var unused = Thread.interrupted();
            running.remove(claim.version);
            for (RunListener listener : listeners.apply(bean.name())) {
                listener.ended(Duration.between(began, clock.instant()), failed);
            }
        }
    }

    /**
     * Returns whether a claim that had to wait for a thread is still to run: it may have been taken over, or the timer
     * moved. One that was cancelled runs, because {@code cancel} has answered that it came too late.
     */
    private boolean confirm(Execution claim) {
        Optional<Claims.Locked> row = database.transaction(Database.LONG_TIMEOUT, sql -> {
            Optional<Claims.Locked> locked = claims.lock(sql, claim, true);
            locked.ifPresent(held -> claims.heartbeat(sql, claim, clock.instant()));
            return locked;
        });
        if (row.isPresent() && row.get().isRearmed()) {
            end(claim, claim.executionTime, null);
        }
        return row.isPresent() && !row.get().isRearmed();
    }

    private void succeeded(Execution claim) {
        try {
            if (database.statement(settings.statementTimeout(), sql -> claims.removeUntouched(sql, claim))) {
                return;
            }
        } catch (DataAccessException e) {
            LOG.debug("Cannot remove a timer in one statement, so another connection will try", e);
        }
        end(claim, null, null);
    }

    void failed(Execution claim, Throwable thrown, boolean stopping) {
        Throwable cause = thrown instanceof UndeclaredThrowableException && thrown.getCause() != null
                ? thrown.getCause()
                : thrown;
        if (stopping) {
            warn(claim, "has not finished at shutdown, and is released for another instance", cause);
            end(claim, claim.executionTime, null);
            return;
        }
        Duration doubled = FIRST_RETRY.multipliedBy(1L << Math.min(claim.consecutiveFailures, 20));
        Duration delay = Collections.min(List.of(doubled, LONGEST_RETRY));
        warn(
                claim,
                "failed at attempt " + (claim.consecutiveFailures + 1)
                        + ". Unless it was moved or cancelled, it runs again in " + delay.toSeconds() + " s",
                cause);
        Throwable root = NestedExceptionUtils.getRootCause(cause);
        String error = cause + (root == null ? "" : "\nCaused by: " + root);
        end(
                claim,
                clock.instant().plus(delay),
                new Claims.Failure(clock.instant(), StringUtils.truncate(error, LONGEST_ERROR)));
    }

    private void end(Execution claim, @Nullable Instant retryAt, Claims.@Nullable Failure failure) {
        database.transaction(
                        Database.LONG_TIMEOUT,
                        sql -> claims.lock(sql, claim, true)
                                .flatMap(row -> claims.end(sql, claim, row, retryAt, failure)))
                .ifPresent(wake);
    }

    /** Passes over a row that a transaction holds. That row cannot be taken over, and waiting would starve the rest. */
    void heartbeat(Sql sql, Execution run) {
        sql.atomically(same -> claims.lock(sql, run, false).map(row -> claims.heartbeat(sql, run, clock.instant())));
    }

    void takeOver(Sql sql, Execution silent) {
        if (running.contains(silent.version)) {
            return; // our own run, whose heartbeats have not reached the database
        }
        String what = "taken over from " + silent.pickedBy + ", which has been silent since " + silent.lastHeartbeat;
        Claims.Failure failure = new Claims.Failure(clock.instant(), "The run was " + what);
        sql.atomically(same -> claims.lock(sql, silent, false)
                        .filter(row -> Objects.equals(row.heartbeat(), silent.lastHeartbeat))
                        .filter(row -> suspects.hasHadItsChance(silent.version, silent.lastHeartbeat, failure.at()))
                        .flatMap(row -> {
                            warn(silent, "is " + what, null);
                            return claims.end(sql, silent, row, silent.executionTime, failure);
                        }))
                .ifPresent(wake);
    }

    private void warn(Execution claim, String what, @Nullable Throwable cause) {
        long leftOut = beanOf(claim).warnings.admit(clock.instant());
        if (leftOut >= 0) {
            LOG.warn(
                    "The durable timer " + claim.getTaskName() + " with the key "
                            + LogFormatUtils.formatValue(claim.getId(), -1, true) + " " + what
                            + (leftOut > 0 ? ". " + leftOut + " earlier warnings of this name were left out" : ""),
                    cause);
        }
    }

    private TimerBean beanOf(Execution claim) {
        return Objects.requireNonNull(beansByName.get(claim.getTaskName()));
    }
}
