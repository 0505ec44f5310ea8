package dev.timerwheel.docs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.autoconfigure.TimerWheelAutoConfiguration;
import dev.timerwheel.autoconfigure.TimerWheelDurableAutoConfiguration;
import dev.timerwheel.durable.DurableTimer;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.client.ClientReach;
import dev.timerwheel.internal.durable.DurableMeters;
import dev.timerwheel.internal.durable.TimerCount;
import dev.timerwheel.internal.endpoint.Endpoints;
import dev.timerwheel.internal.endpoint.TimerWheelEndpoint;
import dev.timerwheel.internal.observe.CallHistory;
import dev.timerwheel.internal.observe.LoopWatch;
import dev.timerwheel.internal.observe.TimerWheelMeters;
import dev.timerwheel.internal.observe.WheelHealth;
import dev.timerwheel.support.Overloads;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;

/** Holds docs/reference.md to what the code binds, registers and answers. */
class ReferenceTest {

    private static final Duration HOUR = Duration.ofHours(1);

    @AutoClose
    private final TimerWheel wheel =
            TimerWheel.builder().loops(1).lowresResolution(HOUR).build();

    @AutoClose
    private final LoopWatch watch = LoopWatch.of(wheel, HOUR);

    private final TimerTemplate timers = new TimerTemplate(wheel).named("quote");

    static class Holds {

        @DurableTimer("hold")
        public void release(String key) {}
    }

    @Test
    void listsEveryPropertyWithItsDefault() throws IOException {
        Map<String, List<String>> rows = table("Property");
        Set<String> names = new TreeSet<>();

        DeclaredProperties.all().forEach((property, parameter) -> {
            String name = parameter.getType() == Map.class ? property + ".<name>" : property;
            names.add(name);
            DefaultValue byDefault = parameter.getAnnotation(DefaultValue.class);
            assertThat(rows).containsKey(name);
            if (byDefault != null) {
                assertThat(rows.get(name).get(1)).as(name).isEqualTo(String.join(",", byDefault.value()));
            }
        });

        assertThat(rows.keySet()).isEqualTo(names);
    }

    @Test
    void listsEveryMeterWithItsTypeAndTags() throws IOException {
        Map<String, List<String>> registered = new TreeMap<>();
        Map<String, List<String>> tags = table("Tag");
        PrometheusMeterRegistry registry = registry();
        new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(
                        DataSourceAutoConfiguration.class,
                        TimerWheelAutoConfiguration.class,
                        TimerWheelDurableAutoConfiguration.class))
                .withUserConfiguration(Holds.class)
                .run(context -> {
                    context.getBean(DurableMeters.class).bindTo(registry);
                    context.getBean("timerWheelServerMeters", MeterBinder.class).bindTo(registry);
                });
        for (Meter meter : registry.getMeters()) {
            Meter.Id id = meter.getId();
            String keys = id.getTags().stream().map(Tag::getKey).collect(joining(", "));
            registered.put(
                    id.getName(), List.of(id.getName(), id.getType().name().toLowerCase(Locale.ROOT), keys));
            id.getTags().forEach(tag -> assertThat(tags).containsKey(tag.getKey()));
            if (id.getTag("outcome") != null) {
                assertThat(tags.get("outcome").get(1)).contains(id.getTag("outcome"));
            }
        }

        assertThat(table("Meter").values())
                .extracting(row -> row.subList(0, 3))
                .containsExactlyElementsOf(registered.values());
    }

    @Test
    void listsEveryFieldOfTheEndpoint() throws IOException {
        Set<String> fields = new TreeSet<>();
        TimerWheelEndpoint endpoint = Endpoints.of(
                wheel,
                watch,
                new EndpointSection(
                        "durable", () -> List.of(new TimerCount("hold", true, 1, 0, 0, 1, 5L, Instant.EPOCH))),
                new EndpointSection("durableError", () -> "away"),
                new EndpointSection(
                        "clients", () -> List.of(new ClientReach.Entry("jdbc", "dataSource", false, "off"))));
        // Some fields are there only with a timer, a lowres reading or an overrunning call.
        timers.schedule(HOUR, () -> {});
        timers.lowresNanoTime();
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.withMode(TimeoutMode.COOPERATIVE)
                        .run(
                                Duration.ofMillis(1),
                                () -> Awaitility.await()
                                        .atMost(Duration.ofSeconds(30))
                                        .until(() -> {
                                            collect("", endpoint.timerWheel(), fields);
                                            return fields.contains("timeouts[].oldestOverrunning[].thread");
                                        })));

        collectFieldsOfOneName(fields);
        collectFieldsOfAnOverload(fields);

        assertThat(table("Field").keySet()).isEqualTo(fields);
    }

    @Test
    void listsEveryDetailOfHealth() throws IOException {
        wheel.close();

        assertThat(table("Detail").keySet())
                .isEqualTo(WheelHealth.of(watch).details().keySet());
    }

    /** Others need an override, a thousand samples or a timeout in a client. */
    private static void collectFieldsOfOneName(Set<String> fields) {
        VirtualTime time = new VirtualTime();
        try (TimerWheel virtual = TimerWheel.builder()
                        .loops(1)
                        .maxPendingPerLoop(3)
                        .virtualTime(time)
                        .build();
                LoopWatch watched = LoopWatch.of(virtual, HOUR)) {
            TimerWheelEndpoint endpoint = Endpoints.of(virtual, watched);
            TimerTemplate named = new TimerTemplate(virtual).named("quote");
            endpoint.override("quote", "1s", "true", "1h");
            for (int call = 0; call < 1000; call++) {
                named.run(HOUR, () -> {});
            }
            named.run(HOUR, () -> {
                Deadline.Registration wait = Deadline.blockedOn("http");
                time.advance(Duration.ofSeconds(1));
                wait.close();
            });
            TimerTemplate refused = new TimerTemplate(virtual).named("refused");
            refused.schedule(HOUR, () -> {});
            refused.schedule(HOUR, () -> {});
            assertThatExceptionOfType(RejectedExecutionException.class).isThrownBy(() -> refused.run(HOUR, () -> {}));
            collect("timeouts[]", endpoint.timeout("refused"), fields);
            collect("timeouts[]", endpoint.timeout("quote"), fields);
        }
        fields.remove("timeouts[].recentTimeouts[].spentMillis.http");
    }

    @SuppressWarnings("try")
    private static void collectFieldsOfAnOverload(Set<String> fields) {
        VirtualTime time = new VirtualTime();
        try (TimerWheel virtual = TimerWheel.builder().virtualTime(time).build();
                LoopWatch watched = LoopWatch.of(virtual, HOUR)) {
            TimerWheelEndpoint endpoint = Endpoints.of(virtual, watched);
            try (Overloads overload = new Overloads(virtual, time, "busy")) {
                collect("timeouts[]", endpoint.timeout("busy"), fields);
            }
        }
    }

    private PrometheusMeterRegistry registry() {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new TimerWheelMeters(watch, new CallHistory(watch.wheel(), List.of(), () -> null)).bindTo(registry);
        return registry;
    }

    private static void collect(String path, Object value, Set<String> fields) {
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, inner) -> {
                String field = path.isEmpty() ? key.toString() : path + "." + key;
                fields.add(field);
                collect(field, inner, fields);
            });
        } else if (value instanceof List<?> list) {
            list.forEach(element -> collect(path + "[]", element, fields));
        }
    }

    /** Returns the rows of the table with this first heading, by their first cell and without backticks. */
    private static Map<String, List<String>> table(String heading) throws IOException {
        Map<String, List<String>> rows = new TreeMap<>();
        page("reference.md").stream()
                .dropWhile(line -> !line.startsWith("| " + heading + " |"))
                .skip(2)
                .takeWhile(line -> line.startsWith("|"))
                .map(line -> Stream.of(line.replace("`", "").substring(1).split("\\|", -1))
                        .map(String::strip)
                        .toList())
                .forEach(cells -> rows.put(cells.get(0), cells));
        assertThat(rows).as("the table headed " + heading).isNotEmpty();
        return rows;
    }

    private static List<String> page(String name) throws IOException {
        // Maven runs a test in its module's directory; an IDE may run it in the root.
        return Files.readAllLines(Path.of(Files.isDirectory(Path.of("docs")) ? "docs" : "../docs", name));
    }
}
