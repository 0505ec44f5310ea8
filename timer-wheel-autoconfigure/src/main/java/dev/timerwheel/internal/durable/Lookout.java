package dev.timerwheel.internal.durable;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;

/**
 * Wakes db-scheduler when a timer is due. However many timers there are, it keeps two on the wheel: the next poll, and
 * an alarm for the earliest due time that it knows. After each alarm it asks the table for the next one.
 *
 * <p>An alarm is only a hint, since the claim decides by the table and the clock: one for a timer that has since been
 * moved finds nothing. The database is used on one thread, that of the executor.
 */
final class Lookout {

    private static final Log LOG = LogFactory.getLog(Lookout.class);
    private static final Duration SHORTEST_RETRY = Duration.ofMillis(20);
    private static final Duration RETRY_AFTER_FAILURE = Duration.ofSeconds(1);

    private final TimerTemplate timers;
    private final Clock clock;
    private final boolean virtual;
    private final TimerTable table;
    private final DurableSettings settings;
    private final Set<String> names;
    private final Executor executor;
    private final BooleanSupplier claim;
    private final Runnable recover;
    private final AtomicBoolean claimQueued = new AtomicBoolean();

    private @Nullable TimerHandle poll; // guarded by this
    private @Nullable TimerHandle alarm; // guarded by this
    private Instant alarmAt = Instant.MAX; // guarded by this
    private volatile boolean stopped; // written under this
    private volatile Instant lastBusy;
    private boolean failing; // the executor's thread only

    /** @param claim starts the timers that are due, and returns whether it ran out of threads for them */
    Lookout(
            TimerWheel wheel,
            TimerTable table,
            DurableSettings settings,
            Set<String> names,
            Executor executor,
            BooleanSupplier claim,
            Runnable recover) {
        this.timers = new TimerTemplate(wheel).withExecutor(executor);
        this.clock = WheelInternals.of(wheel).clock();
        this.virtual = WheelInternals.of(wheel).isVirtual();
        this.table = table;
        this.settings = settings;
        this.names = names;
        this.executor = executor;
        this.claim = claim;
        this.recover = recover;
        this.lastBusy = clock.instant();
    }

    /** Both timers are made here and only moved afterwards, so that a full wheel cannot refuse the next poll. */
    synchronized void start() {
        alarm = timers.schedule(Duration.ZERO, this::ring);
        alarmAt = clock.instant();
        poll = timers.scheduleWithFixedDelay(Duration.ZERO, settings.pollInterval(), this::poll);
    }

    synchronized void stop() {
        stopped = true;
        Stream.of(poll, alarm).filter(Objects::nonNull).forEach(TimerHandle::cancel);
    }

    /** Never throws, since the timer is stored by now and the next poll will find it. */
    synchronized void wakeAt(Instant due) {
        if (alarm == null || !due.isBefore(alarmAt)) {
            return;
        }
        Instant now = clock.instant();
        try {
            alarm.reset(due.isAfter(now) ? Duration.between(now, due) : Duration.ZERO);
            alarmAt = due;
        } catch (RejectedExecutionException e) {
            LOG.debug("The wheel is full, so a durable timer waits for the next poll", e);
        }
    }

    void wakeNow() {
        if (virtual) {
            wakeAt(clock.instant());
        } else if (!stopped && claimQueued.compareAndSet(false, true)) {
            // A backlog must not wait for the wheel's next tick between claims.
            try {
                executor.execute(() -> {
                    claimQueued.set(false);
                    claimDue();
                });
            } catch (RejectedExecutionException e) {
                LOG.trace("Durable timers have stopped", e);
            }
        }
    }

    private void ring() {
        forgetAlarm();
        claimDue();
    }

    private synchronized void forgetAlarm() {
        alarmAt = Instant.MAX;
    }

    private void claimDue() {
        attempt(() -> {
            Instant now = clock.instant();
            lastBusy = now;
            if (claim.getAsBoolean()) {
                return; // the next thread that comes free wakes us
            }
            Instant horizon = horizon(now);
            Optional<Instant> next = table.nextDue(names, Micros.FIRST.minusSeconds(1), horizon);
            if (next.isPresent() && !next.get().isAfter(now)) {
                // An open transaction holds that row. Ask again, less often the longer this lasts.
                Duration held = Duration.between(next.get(), now);
                wakeAt(now.plus(within(held, SHORTEST_RETRY, virtual ? pause(now) : RETRY_AFTER_FAILURE)));
                next = table.nextDue(names, now, horizon);
            }
            next.ifPresent(this::wakeAt);
        });
    }

    private void poll() {
        attempt(() -> {
            Instant now = clock.instant();
            Duration pause = pause(now);
            TimerTable.Outlook outlook = table.outlook(names, horizon(now));
            if (outlook.oldestHeartbeat() != null) {
                Duration untilSuspect =
                        Duration.between(now, outlook.oldestHeartbeat().plus(settings.suspectAfter()));
                if (untilSuspect.isNegative() || untilSuspect.isZero()) {
                    recover.run();
                    pause = within(settings.grace(), SHORTEST_RETRY, pause);
                } else {
                    pause = within(untilSuspect, SHORTEST_RETRY, pause);
                }
            }
            // Setting the alarm anew also corrects it if the wall clock has jumped since it was set.
            rearm(outlook.nextDue(), pause);
        });
    }

    private synchronized void rearm(@Nullable Instant nextDue, Duration nextPoll) {
        if (nextDue != null) {
            Instant earliest = nextDue.isBefore(alarmAt) ? nextDue : alarmAt;
            alarmAt = Instant.MAX;
            wakeAt(earliest);
        }
        if (!nextPoll.equals(settings.pollInterval())) {
            Objects.requireNonNull(poll).reset(nextPoll);
        }
    }

    /** Reaches past the next poll, and no further, so that a query need not pass over all timers of other names. */
    private Instant horizon(Instant now) {
        return virtual ? Micros.LAST : now.plus(settings.pollInterval().multipliedBy(2));
    }

    /** On virtual time the polls thin out while nothing happens, or a test that skips a year would send millions. */
    private Duration pause(Instant now) {
        Duration thinned = virtual ? Duration.between(lastBusy, now).dividedBy(10) : Duration.ZERO;
        return thinned.compareTo(settings.pollInterval()) > 0 ? thinned : settings.pollInterval();
    }

    private void attempt(Runnable work) {
        if (stopped) {
            return;
        }
        try {
            work.run();
            if (failing) {
                failing = false;
                LOG.info("Durable timers can use their database again");
            }
        } catch (RuntimeException e) {
            if (!failing && !stopped) {
                failing = true;
                LOG.warn("Durable timers cannot use their database, and will keep trying", e);
            }
            wakeAt(clock.instant().plus(RETRY_AFTER_FAILURE));
        }
    }

    private static Duration within(Duration value, Duration least, Duration most) {
        return Collections.min(List.of(most, Collections.max(List.of(least, value))));
    }
}
