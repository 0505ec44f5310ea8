package dev.timerwheel.internal.durable;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;

/** Internal. The meters of durable timers, for each name of this instance. */
public final class DurableMeters implements MeterBinder {

    // A timer may be due in the year 1, and a meter sums nanoseconds in a long.
    private static final Duration MOST_LATENESS = Duration.ofDays(365);

    private final DurableRuntime runtime;
    private final Set<MeterRegistry> bound = ConcurrentHashMap.newKeySet();

    public DurableMeters(DurableRuntime runtime) {
        this.runtime = runtime;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        // A second set of listeners would count every run twice.
        if (bound.add(registry)) {
            var unused =
                    runtime.turnedOn.thenAccept(methods -> methods.forEach(method -> bindTo(registry, method.name())));
        }
    }

    private void bindTo(MeterRegistry registry, String name) {
        gauge(name, "pending", TimerCount::pending)
                .description("Stored timers that wait to fire")
                .register(registry);
        gauge(name, "overdue", TimerCount::overdue)
                .description("Stored timers that are due and have not started")
                .register(registry);
        gauge(name, "failing", TimerCount::failing)
                .description("Stored timers whose latest run failed")
                .register(registry);
        Timer lateness = Timer.builder("timerwheel.durable.lateness")
                .description("From a durable timer's due time to the start of its method")
                .tag("name", name)
                .register(registry);
        Timer runs = Timer.builder("timerwheel.durable.runs")
                .description("Runs of a durable timer's method")
                .tag("name", name)
                .register(registry);
        Counter failures = Counter.builder("timerwheel.durable.failures")
                .description("Runs of a durable timer's method that threw")
                .tag("name", name)
                .register(registry);
        runtime.listeners.add((ran, late, took, failed) -> {
            if (ran.equals(name)) {
                lateness.record(late.compareTo(MOST_LATENESS) > 0 ? MOST_LATENESS : late);
                runs.record(took);
                failures.increment(failed ? 1 : 0);
            }
        });
    }

    private Gauge.Builder<?> gauge(String name, String meter, ToDoubleFunction<TimerCount> field) {
        Supplier<Number> value = () -> runtime.counts().stream()
                .filter(count -> count.name().equals(name))
                .mapToDouble(field)
                .findFirst()
                .orElse(Double.NaN);
        return Gauge.builder("timerwheel.durable." + meter, value).tag("name", name);
    }
}
