package dev.timerwheel.internal.observe;

import static dev.timerwheel.internal.call.CallRegistry.OTHER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.CallStats;
import dev.timerwheel.internal.call.Outcome;
import dev.timerwheel.internal.loop.CountersSnapshot;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/**
 * The meters under {@code timerwheel.}. Those of a context are read from its own state when the registry
 * asks, so arming and cancelling record nothing.
 */
public final class TimerWheelMeters implements MeterBinder {

    /** For one name. Both tags are constants of the application, unless it makes them from data. */
    private static final int MOST_CAUSES = 32;

    private final LoopWatch watch;
    private final CallHistory history;
    private final WheelInternals wheel;
    private final Set<MeterRegistry> bound = ConcurrentHashMap.newKeySet();

    public TimerWheelMeters(LoopWatch watch, CallHistory history) {
        this.watch = watch;
        this.history = history;
        this.wheel = watch.wheel();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        // A second set of listeners would count every call twice.
        if (!bound.add(registry)) {
            return;
        }
        for (int context = 0; context < wheel.loops(); context++) {
            new ContextMeters(registry, context).register();
        }
        Timer lateness = Timer.builder("timerwheel.lateness")
                .description("Time from a timer's deadline to the start of its callback")
                .register(registry);
        wheel.onLateness(nanos -> lateness.record(nanos, NANOSECONDS));
        wheel.guard().calls().subscribe(stats -> registerCalls(registry, stats));
        Map<String, Set<Tags>> causesByName = new ConcurrentHashMap<>();
        history.onTimeout((name, timeout) -> {
            Set<Tags> causes = causesByName.computeIfAbsent(name, unused -> ConcurrentHashMap.newKeySet());
            Tags cause = cause(timeout.limitedBy(), timeout.cause());
            if (causes.size() < MOST_CAUSES) {
                causes.add(cause);
            }
            timeouts(registry, name, causes.contains(cause) ? cause : cause(OTHER, OTHER))
                    .increment();
        });
    }

    private static Tags cause(String limitedBy, String waitingOn) {
        return Tags.of("limited.by", limitedBy, "waiting.on", waitingOn);
    }

    private static Counter timeouts(MeterRegistry registry, String name, Tags cause) {
        return Counter.builder("timerwheel.timeouts")
                .description("Timeouts, by whose limit it was and what the call waited on")
                .tags(cause.and("name", name))
                .register(registry);
    }

    @SuppressWarnings("EnumOrdinal") // the array is made from Outcome.values()
    private static CallStats.Listener registerCalls(MeterRegistry registry, CallStats stats) {
        Tags name = Tags.of("name", stats.name());
        Gauge.builder("timerwheel.calls.overrunning", stats, CallStats::overrunning)
                .description("Calls whose deadline has passed and whose body is still running")
                .tags(name)
                .register(registry);
        Gauge.builder("timerwheel.calls.active", stats, counts -> (double) counts.inFlight())
                .description("Calls that have begun and have not yet ended for their callers")
                .tags(name)
                .register(registry);
        TimeGauge.builder("timerwheel.calls.limit", stats, NANOSECONDS, TimerWheelMeters::limitNanos)
                .description("The limit in force")
                .tags(name)
                .register(registry);
        FunctionCounter.builder("timerwheel.calls.exceeded", stats, counts -> (double) counts.exceeded())
                .description("Calls that ran past a limit which is only reported")
                .tags(name)
                .register(registry);
        timeouts(registry, stats.name(), cause(stats.name(), RecentTimeout.UNKNOWN));
        // Every outcome exists from the start: a call then looks nothing up, and a rate sees the first timeout.
        Timer[] byOutcome = Arrays.stream(Outcome.values())
                .map(outcome -> Timer.builder("timerwheel.calls")
                        .description("Timed calls, as their callers saw them")
                        .tags(name.and("outcome", outcome.name().toLowerCase(Locale.ROOT)))
                        .register(registry))
                .toArray(Timer[]::new);
        return (outcome, nanos, nowNanos) -> byOutcome[outcome.ordinal()].record(nanos, NANOSECONDS);
    }

    private static double limitNanos(CallStats stats) {
        Duration limit = stats.policy().limit();
        return limit == null ? Double.NaN : (double) Math.max(0, NANOSECONDS.convert(limit));
    }

    private final class ContextMeters {

        private final MeterRegistry registry;
        private final int context;
        private final Tags tags;

        ContextMeters(MeterRegistry registry, int context) {
            this.registry = registry;
            this.context = context;
            this.tags = Tags.of("context", Integer.toString(context));
        }

        void register() {
            pending("precise", CountersSnapshot::pendingPrecise);
            pending("coarse", CountersSnapshot::pendingCoarse);
            counter("timerwheel.timers.scheduled", "Timers armed", CountersSnapshot::scheduled);
            counter("timerwheel.timers.fired", "Timers that fired", CountersSnapshot::fired);
            counter("timerwheel.timers.cancelled", "Timers that left without firing", CountersSnapshot::cancelled);
            counter("timerwheel.timers.rejected", "Timers that were refused", CountersSnapshot::rejected);
            counter("timerwheel.cascades", "Moves of a timer to another slot", CountersSnapshot::cascades);
            counter("timerwheel.loop.wakeups", "Times that the loop woke up", CountersSnapshot::wakeUps);
            counter(
                    "timerwheel.callbacks.failures",
                    "Callbacks that threw or were refused",
                    CountersSnapshot::failures);
            gauge("timerwheel.callbacks.backlog", "Callbacks that wait to start", tags, CountersSnapshot::backlog);
            TimeGauge.builder("timerwheel.loop.lag", watch, MILLISECONDS, loops ->
                            (double) loops.inspect(context).behindMillis())
                    .description("How far the loop is behind")
                    .tags(tags)
                    .register(registry);
        }

        private void pending(String precision, ToLongFunction<CountersSnapshot> value) {
            gauge("timerwheel.pending", "Timers that wait to fire", tags.and("precision", precision), value);
        }

        private void gauge(String name, String description, Tags all, ToLongFunction<CountersSnapshot> value) {
            Gauge.builder(name, wheel, source -> (double) value.applyAsLong(source.counters(context)))
                    .description(description)
                    .tags(all)
                    .register(registry);
        }

        private void counter(String name, String description, ToLongFunction<CountersSnapshot> value) {
            FunctionCounter.builder(name, wheel, source -> (double) value.applyAsLong(source.counters(context)))
                    .description(description)
                    .tags(tags)
                    .register(registry);
        }
    }
}
