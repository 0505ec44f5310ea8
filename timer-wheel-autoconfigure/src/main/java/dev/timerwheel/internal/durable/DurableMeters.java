package dev.timerwheel.internal.durable;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToLongFunction;

/** Internal. The meters of durable timers, for each name of this instance. */
public final class DurableMeters implements MeterBinder {

    private final DurableRuntime runtime;

    public DurableMeters(DurableRuntime runtime) {
        this.runtime = runtime;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Map<String, Runs> byName = new ConcurrentHashMap<>();
        RunListener listener = new RunListener() {
            @Override
            public void began(String name, Duration lateness) {
                runs(name).lateness().record(lateness);
            }

            @Override
            public void ended(String name, Duration took, boolean failed) {
                runs(name).runs().record(took);
                if (failed) {
                    runs(name).failures().increment();
                }
            }

            private Runs runs(String name) {
                return byName.computeIfAbsent(name, unused -> Runs.of(name, registry));
            }
        };
        runtime.listen(
                listener,
                names -> names.forEach(name -> {
                    byName.put(name, Runs.of(name, registry));
                    gauge(
                            registry,
                            "timerwheel.durable.pending",
                            "Stored timers that wait to fire",
                            name,
                            TimerCount::pending);
                    gauge(
                            registry,
                            "timerwheel.durable.overdue",
                            "Stored timers that are due and have not started",
                            name,
                            TimerCount::overdue);
                    gauge(
                            registry,
                            "timerwheel.durable.failing",
                            "Stored timers whose latest run failed",
                            name,
                            TimerCount::failing);
                }));
    }

    private void gauge(
            MeterRegistry registry, String meter, String description, String name, ToLongFunction<TimerCount> field) {
        Gauge.builder(
                        meter,
                        () -> runtime.counts().stream()
                                .filter(count -> count.name().equals(name))
                                .mapToDouble(count -> (double) field.applyAsLong(count))
                                .findFirst()
                                .orElse(Double.NaN))
                .description(description)
                .tag("name", name)
                .register(registry);
    }

    private record Runs(Timer lateness, Timer runs, Counter failures) {

        static Runs of(String name, MeterRegistry registry) {
            return new Runs(
                    Timer.builder("timerwheel.durable.lateness")
                            .description("From a durable timer's due time to the start of its method")
                            .tag("name", name)
                            .register(registry),
                    Timer.builder("timerwheel.durable.runs")
                            .description("Runs of a durable timer's method")
                            .tag("name", name)
                            .register(registry),
                    Counter.builder("timerwheel.durable.failures")
                            .description("Runs of a durable timer's method that threw")
                            .tag("name", name)
                            .register(registry));
        }
    }
}
