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
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** What an operator sees of durable timers. */
@ExtendWith(OutputCaptureExtension.class)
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
            EndpointSection[] sections =
                    app.context().getBeansOfType(EndpointSection.class).values().toArray(EndpointSection[]::new);
            Map<String, Object> answer =
                    Endpoints.of(app.bean(TimerWheel.class), watch, sections).timerWheel();
            assertThat(((List<?>) answer.get("durable")).get(2))
                    .hasToString(
                            "{name=plain, handled=true, pending=1, overdue=0, failing=1, running=0, nextDue=2000-01-01T00:00:01.000Z}");
            assertThat(answer).doesNotContainKey("durableError");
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
    void bindingTheMetersAgainCountsNoRunTwice() {
        app.bean(DurableMeters.class).bindTo(registry);
        app.timers().schedule("atomic", "once", Duration.ZERO);
        time.advance(Duration.ZERO);
        assertThat(registry.get("timerwheel.durable.runs")
                        .tag("name", "atomic")
                        .timer()
                        .count())
                .isOne();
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
        assertThat(app.bean(DurableRuntime.class).countProblem()).contains("cannot be read", "TIMER_WHEEL_TIMERS");
    }

    @Test
    void aTimerThatWasDueInTheYearOneFiresAtItsFirstRun() {
        app.timers().schedule("atomic", "ancient", Instant.parse("0001-01-01T00:00:00Z"));
        time.advance(Duration.ZERO);
        assertThat(app.bean(Scripted.class).calls("ancient")).hasSize(1);
    }

    @Test
    void failuresAreLoggedTenAMinuteForEachName(CapturedOutput log) {
        for (int i = 0; i < 30; i++) {
            app.bean(Scripted.class).on("doomed" + i, attempt -> {
                throw new IOException("on purpose");
            });
            app.timers().schedule("atomic", "doomed" + i, Duration.ZERO);
        }
        time.advance(ofSeconds(59));
        assertThat(log.getAll().lines().filter(line -> line.contains("doomed"))).hasSize(10);
        time.advance(ofSeconds(4));
        assertThat(log).contains("170 earlier warnings of this name were left out");
    }

    @Test
    void aNameThatNothingHandlesIsWarnedOfOnce(CapturedOutput log) {
        String insert = "insert into timer_wheel_timers (task_name, task_instance, execution_time, picked, version)";
        app.jdbc()
                .update(insert + " values ('expiry', 'a', ?, false, 1), ('renamed', 'a', 0, false, 1)", Long.MAX_VALUE);
        app.context().stop();
        app.context().start();
        time.advance(ofHours(1));
        assertThat(log.getAll()).containsOnlyOnce("formerly = \"expiry\"").doesNotContain("renamed");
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
