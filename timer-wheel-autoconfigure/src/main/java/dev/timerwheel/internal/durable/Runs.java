package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import dev.timerwheel.internal.LogLine;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.util.StringUtils;

/** Runs the timers that have been claimed, and ends each run: done, armed again, to be retried, or taken over. */
final class Runs {

    private static final Log LOG = LogFactory.getLog(Runs.class);
    private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
    private static final Duration LONGEST_RETRY = Duration.ofMinutes(10);
    private static final Duration FRESH_CLAIM = Duration.ofMillis(100);
    private static final int LONGEST_ERROR = 1000;
    private static final Duration SUSPECT_MEMORY = Duration.ofHours(1);

    final DurableRuntime runtime;
    final Claims claims;
    final Database database;
    final RunTransactions transactions;

    private final Clock clock;
    private final Map<String, TimerBean> beansByName = new HashMap<>();
    private final Set<Long> running = ConcurrentHashMap.newKeySet(); // by version
    private final Map<Silence, Instant> graceEnds = new ConcurrentHashMap<>();

    Runs(DurableRuntime runtime, ListableBeanFactory beans) {
        this.runtime = runtime;
        this.claims = new Claims(runtime.table().schema);
        this.database = claims.schema.database;
        this.transactions = new RunTransactions(database, beans);
        this.clock = runtime.clock();
        for (TimerMethod method : runtime.distinctMethods()) {
            TimerBean bean = new TimerBean(method, beans, this);
            method.names().forEach(name -> beansByName.put(name, bean));
        }
    }

    /** A run whose end cannot be written stays claimed, and is taken over. */
    void run(Execution claim, BooleanSupplier stopping) {
        boolean fresh = Duration.between(claim.lastHeartbeat, clock.instant()).compareTo(FRESH_CLAIM) <= 0;
        try {
            if (stopping.getAsBoolean() || !(fresh || confirm(claim))) {
                end(claim, claim.executionTime, null);
            } else {
                call(claim, stopping);
            }
        } catch (DataAccessException e) {
            warn(claim, "cannot record its run, and will be taken over", e);
        }
    }

    private void call(Execution claim, BooleanSupplier stopping) {
        TimerBean bean = beanOf(claim);
        Instant began = clock.instant();
        boolean ended = false;
        Throwable failure = null;
        running.add(claim.version);
        try {
            ended = transactions.around(bean.name(), () -> bean.call(claim));
        } catch (RuntimeException | Error e) {
            failure = e instanceof UndeclaredThrowableException && e.getCause() != null ? e.getCause() : e;
        }
        // An interrupt that the method left behind would fail the statements that end its run.
        var unused = Thread.interrupted();
        running.remove(claim.version);
        Duration took = Duration.between(began, clock.instant());
        for (Listener listener : runtime.listeners) {
            listener.ran(bean.name(), Duration.between(claim.executionTime, began), took, failure != null);
        }
        if (failure != null && stopping.getAsBoolean()) {
            warn(claim, "has not finished at shutdown, and is released for another instance", failure);
            end(claim, claim.executionTime, null);
        } else if (failure != null) {
            retry(claim, failure);
        } else if (!ended && !removeUntouched(claim)) {
            end(claim, null, null);
        }
    }

    /**
     * Returns whether a claim that had to wait for a thread is still to run: it may have been taken over, or the timer
     * moved. One that was cancelled runs, because {@code cancel} has answered that it came too late.
     */
    private boolean confirm(Execution claim) {
        return database.transaction(Database.LONG_TIMEOUT, sql -> {
            Optional<Claims.Locked> row = claims.lock(sql, claim, true);
            return row.isPresent() && !row.get().isRearmed() && claims.heartbeat(sql, claim, clock.instant());
        });
    }

    private boolean removeUntouched(Execution claim) {
        try {
            return database.statement(runtime.settings.statementTimeout(), sql -> claims.removeUntouched(sql, claim));
        } catch (DataAccessException e) {
            return false; // a rival has the row, or the connection is lost and another may work
        }
    }

    private void retry(Execution claim, Throwable cause) {
        Duration doubled = FIRST_RETRY.multipliedBy(1L << Math.min(claim.consecutiveFailures, 20));
        Duration delay = Collections.min(List.of(doubled, LONGEST_RETRY));
        String next = ". Unless it was moved or cancelled, it runs again in " + delay.toSeconds() + " s";
        warn(claim, "failed at attempt " + (claim.consecutiveFailures + 1) + next, cause);
        Throwable root = NestedExceptionUtils.getRootCause(cause);
        String error = StringUtils.truncate(cause + (root == null ? "" : "\nCaused by: " + root), LONGEST_ERROR);
        end(claim, clock.instant().plus(delay), new Claims.Failure(clock.instant(), error));
    }

    private void end(Execution claim, @Nullable Instant retryAt, Claims.@Nullable Failure failure) {
        Function<Sql, Optional<ClaimLane.Due>> end =
                sql -> claims.lock(sql, claim, true).flatMap(row -> claims.end(sql, claim, row, retryAt, failure));
        database.transaction(Database.LONG_TIMEOUT, end).ifPresent(runtime::wake);
    }

    /** Passes over a row that a transaction holds. That row cannot be taken over, and waiting would starve the rest. */
    void heartbeat(Sql sql, Execution run) {
        sql.atomically(() -> claims.lock(sql, run, false).map(row -> claims.heartbeat(sql, run, clock.instant())));
    }

    void takeOver(Sql sql, Execution silent) {
        if (running.contains(silent.version)) {
            return; // our own run, whose heartbeats have not reached the database
        }
        String what = "taken over from " + silent.pickedBy + ", which has been silent since " + silent.lastHeartbeat;
        Claims.Failure failure = new Claims.Failure(clock.instant(), "The run was " + what);
        sql.atomically(() -> claims.lock(sql, silent, false)
                        .filter(row -> Objects.equals(row.heartbeat(), silent.lastHeartbeat))
                        .filter(row -> outlastedGrace(silent, failure.at()))
                        .flatMap(row -> {
                            warn(silent, "is " + what, null);
                            return claims.end(sql, silent, row, silent.executionTime, failure);
                        }))
                .ifPresent(runtime::wake);
    }

    /**
     * An old heartbeat alone does not show that a run is dead: none can be written while the database is away, or while
     * a caller's transaction holds the row. So a grace begins when we first lock the row, which shows that one could.
     */
    private boolean outlastedGrace(Execution run, Instant now) {
        Silence silence = new Silence(run.version, run.lastHeartbeat);
        Instant end = graceEnds.computeIfAbsent(silence, first -> now.plus(runtime.settings.grace()));
        graceEnds.values().removeIf(now.minus(SUSPECT_MEMORY)::isAfter);
        return !now.isBefore(end);
    }

    private void warn(Execution claim, String what, @Nullable Throwable cause) {
        long leftOut = beanOf(claim).warnings.admit(runtime.wheel().nowNanos());
        if (leftOut >= 0) {
            String timer = "The durable timer " + claim.getTaskName() + " with the key \"" + claim.getId() + "\" ";
            String more = leftOut == 0 ? "" : ". " + leftOut + " earlier warnings of this name were left out";
            LOG.warn(LogLine.of(timer + what + more), cause);
        }
    }

    private TimerBean beanOf(Execution claim) {
        return Objects.requireNonNull(beansByName.get(claim.getTaskName()));
    }

    private record Silence(long version, Instant lastHeartbeat) {}

    /** Hears of each run on this instance. */
    interface Listener {
        void ran(String name, Duration lateness, Duration took, boolean failed);
    }
}
