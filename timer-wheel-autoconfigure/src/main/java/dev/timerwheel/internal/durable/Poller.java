package dev.timerwheel.internal.durable;

import com.github.kagkarlsson.scheduler.task.Execution;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import java.net.SocketTimeoutException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogFormatUtils;
import org.springframework.dao.DataAccessException;

/**
 * Finds out when timers are due, and claims them. However many there are, it keeps two timers on the wheel: the next
 * poll, and an alarm for the earliest due time that it knows. After a lane's claim it asks the table for the next one.
 *
 * <p>An alarm is only a hint, since the claim decides by the table and the clock: one for a timer that has since been
 * moved finds nothing. Claims run on db-scheduler's polling thread, and the other statements on the executor's.
 */
final class Poller {

    private static final Log LOG = LogFactory.getLog(Poller.class);
    private static final Duration SHORTEST_RETRY = Duration.ofMillis(20);
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(1);

    private final Runs runs;
    private final Claims claims;
    private final Clock clock;
    private final DurableProperties settings;
    private final boolean virtual;
    private final Dispatcher dispatcher;
    private final KeptConnection connection;
    private final Executor executor;
    private final Runnable requestClaim;
    private final AtomicBoolean failing = new AtomicBoolean();
    private final Set<String> unhandled = new HashSet<>(); // the executor's thread only

    private @Nullable TimerHandle poll; // guarded by this
    private volatile @Nullable TimerHandle alarm; // written under this, and null unless started
    private Instant alarmAt = Instant.MAX; // guarded by this
    private volatile Instant lastBusy;
    private boolean namesChecked; // the executor's thread only

    /** @param requestClaim has {@link #claim} called */
    Poller(Runs runs, Dispatcher dispatcher, KeptConnection connection, Executor executor, Runnable requestClaim) {
        this.runs = runs;
        this.claims = runs.claims;
        this.clock = runs.runtime.clock();
        this.settings = runs.runtime.settings;
        this.virtual = runs.runtime.wheel().isVirtual();
        this.dispatcher = dispatcher;
        this.connection = connection;
        this.executor = executor;
        this.requestClaim = requestClaim;
        this.lastBusy = clock.instant();
    }

    /** Both timers are made here and only moved afterwards, so that a full wheel cannot refuse the next poll. */
    synchronized void start(TimerTemplate timers) {
        alarm = timers.withExecutor(Runnable::run).schedule(Duration.ZERO, this::onAlarm);
        poll = timers.withExecutor(executor).scheduleWithFixedDelay(Duration.ZERO, settings.pollInterval(), this::poll);
    }

    synchronized void stop() {
        Stream.of(poll, alarm).filter(Objects::nonNull).forEach(TimerHandle::cancel);
        alarm = null;
    }

    /** Asks for a claim, or sets the alarm. */
    synchronized void wake() {
        Instant now = clock.instant();
        Instant next = dispatcher.nextClaim(now, System.nanoTime());
        TimerHandle handle = alarm;
        if (handle != null && !virtual && !next.isAfter(now)) {
            requestClaim.run(); // a backlog must not wait for the wheel's next tick between claims
        } else if (handle != null && next.isBefore(alarmAt)) {
            handle.reset(next.isAfter(now) ? Duration.between(now, next) : Duration.ZERO);
            alarmAt = next;
        }
    }

    private void onAlarm() {
        synchronized (this) {
            alarmAt = Instant.MAX;
        }
        requestClaim.run();
    }

    /** Makes at most one claim, for one lane. */
    List<Execution> claim() {
        Dispatcher.Request request = alarm == null ? null : dispatcher.request(clock.instant(), System.nanoTime());
        List<Execution> claimed = new ArrayList<>();
        if (request != null) {
            lastBusy = request.now();
            if (!attempt(sql -> claim(sql, request, claimed))) {
                claimed.clear(); // not counted as held, so they are left to be taken over
                retryLater(request);
            } else if (claimed.size() < request.limit()) {
                executor.execute(() -> lookAhead(request));
            }
        }
        wake();
        return claimed;
    }

    private void claim(Sql sql, Dispatcher.Request request, List<Execution> claimed) {
        for (Instant from : request.from()) {
            int room = request.limit() - claimed.size();
            claimed.addAll(room == 0 ? List.of() : claims.claim(sql, request.lane(), from, request.now(), room));
        }
        dispatcher.claimed(request, claimed.size(), System.nanoTime());
    }

    private void lookAhead(Dispatcher.Request claim) {
        Instant now = claim.now();
        boolean answered = attempt(sql -> sql.committed(() -> {
            Optional<Instant> next = claims.nextDue(sql, claim.lane(), claim.earliest(), horizon(now));
            if (next.isPresent() && !next.get().isAfter(now)) {
                // An open transaction holds that row. Ask again, less often the longer this lasts.
                Duration held = clamp(Duration.between(next.get(), now), longestRetry());
                dispatcher.expect(claim.lane(), next.get(), now.plus(held));
                next = claims.nextDue(sql, claim.lane(), now.plusNanos(1000), horizon(now));
            }
            next.ifPresent(due -> dispatcher.expect(claim.lane(), due, due));
            return next;
        }));
        if (!answered) {
            retryLater(claim);
        }
        wake();
    }

    private void retryLater(Dispatcher.Request claim) {
        dispatcher.expect(claim.lane(), claim.earliest(), clock.instant().plus(longestRetry()));
    }

    private void poll() {
        AtomicReference<Duration> pause = new AtomicReference<>(longestRetry());
        attempt(sql -> pause.set(poll(sql, clock.instant())));
        synchronized (this) {
            // Setting the alarm anew also corrects it if the wall clock has jumped since it was set.
            alarmAt = Instant.MAX;
            wake();
            if (!settings.pollInterval().equals(pause.get())) {
                Objects.requireNonNull(poll).reset(pause.get());
            }
        }
    }

    /** Returns the time until the next poll. */
    private Duration poll(Sql sql, Instant now) {
        Instant suspectAt = Instant.MAX;
        for (Claims.Earliest found : sql.committed(() -> claims.poll(sql, horizon(now)))) {
            if (!dispatcher.names().contains(found.name())) {
                warnIfUnhandled(found.name());
            } else if (found.running()) {
                suspectAt = Collections.min(List.of(suspectAt, found.time().plus(settings.suspectAfter())));
            } else {
                dispatcher.expect(new ClaimLane.Due(found.name(), found.retry(), found.time()));
            }
        }
        if (!namesChecked) {
            sql.committed(() -> claims.storedNames(sql)).forEach(this::warnIfUnhandled);
            namesChecked = true;
        }
        if (suspectAt.isAfter(now)) {
            return suspectAt.equals(Instant.MAX) ? pause() : clamp(Duration.between(now, suspectAt), pause());
        }
        sql.committed(() -> claims.silentSince(sql, dispatcher.names(), now.minus(settings.suspectAfter())))
                .forEach(silent -> runs.takeOver(sql, silent));
        return clamp(settings.grace(), pause());
    }

    private void warnIfUnhandled(String name) {
        if (!dispatcher.names().contains(name) && unhandled.add(name)) {
            String quoted = LogFormatUtils.formatValue(name, -1, true);
            LOG.warn("No @DurableTimer method of this instance handles the stored timers named " + quoted + ", so it"
                    + " leaves them alone. If the name has changed, add formerly = " + quoted + " to the annotation.");
        }
    }

    /** Reaches past the next poll, and no further, so that a query need not pass over all timers of other names. */
    private Instant horizon(Instant now) {
        return virtual ? Micros.LAST : now.plus(settings.pollInterval().multipliedBy(2));
    }

    /** On virtual time the polls thin out while nothing happens, or a test that skips a year would send millions. */
    private Duration pause() {
        Duration thinned = virtual ? Duration.between(lastBusy, clock.instant()).dividedBy(10) : Duration.ZERO;
        return Collections.max(List.of(thinned, settings.pollInterval()));
    }

    private Duration longestRetry() {
        return virtual ? pause() : LONGEST_RETRY;
    }

    /** Returns whether the database has answered, and logs each change in that. */
    boolean attempt(Consumer<Sql> work) {
        try {
            claims.schema.open();
            connection.use(work);
            if (failing.getAndSet(false)) {
                LOG.info("Durable timers can use their database again");
            }
            return true;
        } catch (RuntimeException e) {
            if (e instanceof DataAccessException failure && failure.contains(SocketTimeoutException.class)) {
                // The runs' connections are as old as ours, and would wait for ever.
                runs.transactions.abort();
            }
            if (!failing.getAndSet(true)) {
                LOG.warn("Durable timers cannot use their database, and will keep trying", e);
            }
            return false;
        }
    }

    private static Duration clamp(Duration value, Duration most) {
        return Collections.min(List.of(most, Collections.max(List.of(SHORTEST_RETRY, value))));
    }
}
