package dev.timerwheel.internal.durable;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.EndpointSection;
import dev.timerwheel.internal.endpoint.Endpoints;
import dev.timerwheel.internal.observe.LoopWatch;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an operator sees of durable timers. */
class OperatingTest {

    @AutoClose
    private final Instance app = Instance.start(Instance.newH2(), List.of(VirtualTime.class, Scripted.class));

    private final VirtualTime time = app.bean(VirtualTime.class);
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    @BeforeEach
    void failOnceTwoSecondsLate() {
        app.bean(DurableMeters.class).bindTo(registry);
        app.bean(Scripted.class).on("secret", attempt -> {
            throw new IOException("on purpose");
        });
        app.timers().schedule("plain", "secret", time.clock().instant().minusSeconds(2));
        time.advance(Duration.ZERO);
    }

    @Test
    void theEndpointCountsEachNameAndShowsNoKey() {
        try (LoopWatch watch = LoopWatch.of(app.bean(TimerWheel.class), ofHours(1))) {
            Map<String, Object> answer = Endpoints.of(
                            app.bean(TimerWheel.class), watch, app.bean(EndpointSection.class))
                    .timerWheel();
            assertThat(List.copyOf((List<?>) answer.get("durable")).get(2))
                    .isEqualTo(Map.of(
                            "name",
                            "plain",
                            "pending",
                            1L,
                            "overdue",
                            0L,
                            "failing",
                            1L,
                            "nextDue",
                            "2000-01-01T00:00:01.000Z"));
            assertThat(answer.toString()).doesNotContain("secret");
        }
    }

    @Test
    void metersTellOfRunsFailuresAndLateness() {
        assertThat(registry.get("timerwheel.durable.runs")
                        .tag("name", "plain")
                        .timer()
                        .count())
                .isOne();
        assertThat(registry.get("timerwheel.durable.failures")
                        .tag("name", "plain")
                        .counter()
                        .count())
                .isOne();
        assertThat(registry.get("timerwheel.durable.lateness")
                        .tag("name", "plain")
                        .timer()
                        .totalTime(TimeUnit.SECONDS))
                .isEqualTo(2);
        assertThat(gauge("failing")).isOne();
    }

    @Test
    void countsAreKeptForOnePollIntervalAndAreUnknownWithoutTheTable() {
        app.bean(DurableRuntime.class).stop();
        assertThat(gauge("pending")).isOne();
        app.timers().schedule("plain", "second", ofHours(1));
        time.advance(ofMillis(9_999));
        assertThat(List.of(gauge("pending"), gauge("overdue"))).containsExactly(1.0, 0.0);
        time.advance(ofMillis(1));
        assertThat(List.of(gauge("pending"), gauge("overdue"))).containsExactly(2.0, 1.0);

        app.jdbc().execute("drop table timer_wheel_timers");
        time.advance(ofSeconds(10));
        assertThat(gauge("pending")).isNaN();
    }

    @Test
    void theManualsAlertsUseSeriesThatAScrapeHas() throws IOException {
        String scrape = registry.scrape();
        String page =
                Files.readString(Path.of(Files.isDirectory(Path.of("docs")) ? "docs" : "../docs", "durable-timers.md"));
        assertThat(Pattern.compile("timerwheel_\\w+").matcher(page).results().map(MatchResult::group))
                .isNotEmpty()
                .allSatisfy(series -> assertThat(scrape).contains("\n" + series + "{"));
    }

    private double gauge(String meter) {
        return registry.get("timerwheel.durable." + meter)
                .tag("name", "plain")
                .gauge()
                .value();
    }
}
