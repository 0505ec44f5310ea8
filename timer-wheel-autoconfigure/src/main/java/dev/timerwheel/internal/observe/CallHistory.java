package dev.timerwheel.internal.observe;

import dev.timerwheel.internal.LogLine;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;
import org.springframework.util.ClassUtils;

/**
 * Keeps each name's latency, last minutes and last timeouts, and logs why a limit fired. Thread-safe.
 *
 * <p>Stacks and log lines are rationed, for each name and over all of them, so that an outage does not become a second one.
 */
public final class CallHistory {

    /** Applications set this logger's level by its name, which the manual gives. */
    private static final String LOGGER = "dev.timerwheel.actuate.CallHistory";

    private static final Log LOG = LogFactory.getLog(LOGGER);

    /** Only SLF4J takes key-value pairs. To bring it along would silence an application that logs without it. */
    private static final boolean SLF4J = ClassUtils.isPresent("org.slf4j.Logger", CallHistory.class.getClassLoader());

    private static final int MOST_TIMEOUTS = 10;

    private final WheelInternals wheel;
    private final ApplicationFrames frames;
    private final TraceIds traces;
    private final Map<String, NameHistory> byName = new ConcurrentHashMap<>();
    private final List<BiConsumer<String, RecentTimeout>> subscribers = new CopyOnWriteArrayList<>();
    private final TokenBucket allStacks = new TokenBucket(30, Duration.ofMillis(100));
    private final TokenBucket allLines = new TokenBucket(20, Duration.ofSeconds(1));

    /** Starts to listen. The packages are those of the application, whose frames a stack is searched for. */
    public CallHistory(WheelInternals wheel, List<String> packages, TraceIds traces) {
        this.wheel = wheel;
        this.frames = new ApplicationFrames(packages);
        this.traces = traces;
        wheel.guard().calls().subscribe(stats -> byName.computeIfAbsent(stats.name(), name -> new NameHistory(stats)));
    }

    public LatencyWindow.@Nullable Reading latency(String name) {
        NameHistory history = byName.get(name);
        return history == null ? null : history.window.read(wheel.nowNanos());
    }

    public Timeline.@Nullable Reading timeline(String name) {
        NameHistory history = byName.get(name);
        return history == null ? null : history.timeline.read(wheel.nowNanos());
    }

    /** Tells of each timeout with its call's name, in the caller's context. A report-only limit has no timeouts. */
    void onTimeout(BiConsumer<String, RecentTimeout> subscriber) {
        subscribers.add(subscriber);
    }

    /** Returns them newest first. */
    public List<RecentTimeout> recentTimeouts(String name) {
        NameHistory history = byName.get(name);
        return history == null ? List.of() : history.recent();
    }

    /** Returns null unless the name is refusing calls. */
    public @Nullable Instant overloadedSince(CallStats stats) {
        NameHistory history = byName.get(stats.name());
        return history != null && stats.isOverloaded(wheel.nowNanos()) ? history.overloadedSince : null;
    }

    /** Keeps the tracing library, which is optional, out of the classes that every application loads. */
    @FunctionalInterface
    public interface TraceIds {

        /** Returns the id of this thread's trace, if it has one. */
        @Nullable
        String current();
    }

    /**
     * Where a call stood at its deadline, before hooks and the interrupt moved it on.
     *
     * @param stack null if it was not this call's turn to be sampled, and empty if the call occupies no thread
     */
    private record StateAtDeadline(
            long nanos,
            Instant time,
            Call limiter,
            @Nullable Thread thread,
            @Nullable String waitingOn,
            @Nullable List<String> stack) {}

    private final class NameHistory implements CallStats.Listener {

        final LatencyWindow window = new LatencyWindow();
        final Timeline timeline;

        private final TokenBucket stacks = new TokenBucket(MOST_TIMEOUTS, Duration.ofSeconds(1));
        private final TokenBucket lines = new TokenBucket(1, Duration.ofSeconds(10));
        private final AtomicLong unlogged = new AtomicLong();
        private final Deque<RecentTimeout> recent = new ArrayDeque<>(0); // guarded by this object's monitor
        private final CallStats stats;

        private volatile @Nullable Instant overloadedSince;
        private volatile long refusedBefore;

        NameHistory(CallStats stats) {
            this.stats = stats;
            this.timeline = new Timeline(stats::calls);
        }

        @Override
        public void overloadChanged(boolean overloaded) {
            String verb =
                    stats.policy().reportOnly() ? "would be refused, but for its report-only limit" : "are refused";
            if (overloaded) {
                overloadedSince = wheel.clock().instant();
                LOG.warn(
                        LogLine.of(stats.name() + " is overloaded: calls that it cannot answer in time " + verb + "."));
            } else {
                long refused = stats.refused();
                LOG.info(LogLine.of(stats.name() + " is no longer overloaded. The excess was "
                        + (refused - refusedBefore) + " calls since " + overloadedSince + "."));
                refusedBefore = refused;
            }
        }

        @Override
        public void callEnded(Outcome outcome, long nanos, long nowNanos) {
            timeline.callEnded(nowNanos, outcome == Outcome.REJECTED);
            // A call that was refused or given up says nothing of how long the work takes.
            if (outcome != Outcome.REJECTED && outcome != Outcome.CANCELLED) {
                window.record(nowNanos, nanos, outcome == Outcome.TIMEOUT);
            }
        }

        @Override
        public void deadlinePassed(Call call) {
            long nowNanos = wheel.nowNanos();
            Call limiter = call.limiter();
            StateAtDeadline outer = stateOf(limiter);
            Thread thread = call.thread();
            if (outer != null && thread == outer.thread() && call.elapsed().toNanos() >= nowNanos - outer.nanos()) {
                // The outer call's expiry may have interrupted this one already.
                call.ledger().note(outer);
                return;
            }
            if (thread == null && limiter.thread() == Thread.currentThread()) {
                // Refused on its caller's thread, since the budget was spent.
                thread = Thread.currentThread();
            }
            call.ledger().note(capture(call, nowNanos, thread));
        }

        @Override
        public void endedLate(Call call) {
            long nowNanos = wheel.nowNanos();
            StateAtDeadline noted = stateOf(call);
            // Work that watches its own deadline may end before the alarm has looked at it.
            StateAtDeadline state = noted != null ? noted : capture(call, nowNanos, null);
            Map<String, Long> spentMillis = new LinkedHashMap<>();
            if (call.queued().toMillis() > 0) {
                spentMillis.put("queue", call.queued().toMillis());
            }
            call.ledger().spent().forEach((client, spent) -> spentMillis.put(client, spent.toMillis()));
            RecentTimeout timeout = new RecentTimeout(
                    state.time(),
                    call.elapsed().toMillis(),
                    TimeUnit.MILLISECONDS.convert(state.limiter().exceededLimit()),
                    state.limiter().name(),
                    !call.isEnforced(),
                    call.mayHaveTakenEffect(),
                    traces.current(),
                    state.waitingOn(),
                    Collections.unmodifiableMap(spentMillis),
                    state.stack() == null || state.stack().isEmpty() ? null : state.stack());
            keep(timeout);
            timeline.wentOverLimit(nowNanos, state.time());
            // One expiry is one line, which the call whose limit it was writes.
            if (state.limiter() == call || stateOf(state.limiter()) == null) {
                if (state.stack() != null && lines.tryAcquire(nowNanos, allLines)) {
                    log(call.name(), timeout, unlogged.getAndSet(0));
                } else {
                    unlogged.incrementAndGet();
                }
            }
            if (call.isEnforced()) {
                subscribers.forEach(subscriber -> subscriber.accept(stats.name(), timeout));
            }
        }

        private @Nullable StateAtDeadline stateOf(Call call) {
            return call.ledger().note() instanceof StateAtDeadline state ? state : null;
        }

        private StateAtDeadline capture(Call call, long nowNanos, @Nullable Thread thread) {
            String waitingOn = call.ledger().waitingOn();
            List<String> stack = null;
            if (stacks.tryAcquire(nowNanos, allStacks)) {
                stack = thread == null ? List.of() : frames.of(thread.getStackTrace());
            }
            return new StateAtDeadline(nowNanos, wheel.clock().instant(), call.limiter(), thread, waitingOn, stack);
        }

        private void log(String name, RecentTimeout timeout, long skipped) {
            String message = LogLine.of(name
                    + (timeout.reportOnly() ? " exceeded its report-only limit: " : " timed out: ")
                    + timeout.facts()
                    + (skipped == 0 ? "" : " (" + skipped + " more were not logged)"));
            if (!SLF4J) {
                LOG.warn(message);
                return;
            }
            LoggingEventBuilder line = LoggerFactory.getLogger(LOGGER).atWarn();
            for (Map.Entry<String, Object> pair : timeout.keyValues(name).entrySet()) {
                line = line.addKeyValue(pair.getKey(), pair.getValue());
            }
            if (timeout.stoppedAt() != null) {
                line = line.addKeyValue(
                        "timerwheel.stoppedAt", timeout.stoppedAt().get(0));
            }
            line.addKeyValue("timerwheel.elapsedMillis", timeout.elapsedMillis())
                    .addKeyValue("timerwheel.spentMillis", timeout.spentMillis())
                    .addKeyValue("timerwheel.reportOnly", timeout.reportOnly())
                    .addKeyValue("timerwheel.notLogged", skipped)
                    .log(message);
        }

        private synchronized void keep(RecentTimeout timeout) {
            if (recent.size() == MOST_TIMEOUTS) {
                RecentTimeout oldest = recent.removeLast();
                // Few timeouts of an outage have their stack taken, and the others must not push out the last that has.
                if (oldest.stoppedAt() != null
                        && timeout.stoppedAt() == null
                        && recent.stream().allMatch(other -> other.stoppedAt() == null)) {
                    recent.removeLast();
                    recent.addLast(oldest);
                }
            }
            recent.addFirst(timeout);
        }

        synchronized List<RecentTimeout> recent() {
            return List.copyOf(recent);
        }
    }
}
