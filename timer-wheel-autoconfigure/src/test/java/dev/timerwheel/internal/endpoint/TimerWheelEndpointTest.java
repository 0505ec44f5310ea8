package dev.timerwheel.internal.endpoint;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.timerwheel.Precision;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.observe.Blockade;
import dev.timerwheel.internal.observe.LoopWatch;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TimerWheelEndpointTest {

    private static final ObjectMapper JSON = new ObjectMapper();

    private final VirtualTime time = new VirtualTime();

    @AutoClose
    private final TimerWheel wheel =
            TimerWheel.builder().loops(2).virtualTime(time).build();

    private final TimerTemplate timers = new TimerTemplate(wheel);

    @Test
    void showsWhereAFiveSecondTimerWaits() throws Exception {
        timers.schedule(ofSeconds(5), () -> {});

        JsonNode report = read(wheel);

        assertThat(report.fieldNames()).toIterable().containsExactly("running", "pending", "contexts", "timeouts");
        assertThat(report.get("running").booleanValue()).isTrue();
        assertThat(report.get("pending").intValue()).isOne();
        JsonNode context = report.at("/contexts/0");
        assertThat(context.get("thread").textValue()).isEqualTo("timer-wheel-0");
        assertThat(context.get("nextExpiry")).isEqualTo(JSON.readTree("""
                {"inMillis": 4096, "precision": "PRECISE", "level": 2, "slot": 1,
                 "cascade": true, "dueWithinMillis": 8191}"""));
        assertThat(context.at("/wheels/0/levels/2")).isEqualTo(JSON.readTree("""
                {"level": 2, "granularityMillis": 4096, "rangeMillis": 262144, "timers": 1, "occupiedSlots": [1]}"""));
        assertThat(report.at("/contexts/1").has("nextExpiry")).isFalse();
    }

    @Test
    void followsATimerDownTheLevels() throws Exception {
        timers.schedule(ofSeconds(5), () -> {});

        time.advance(ofMillis(4096));
        assertThat(read(wheel).at("/contexts/0/nextExpiry")).isEqualTo(JSON.readTree("""
                {"inMillis": 896, "precision": "PRECISE", "level": 1, "slot": 14,
                 "cascade": true, "dueWithinMillis": 959}"""));
        time.advance(ofMillis(896));
        assertThat(read(wheel).at("/contexts/0/nextExpiry")).isEqualTo(JSON.readTree("""
                {"inMillis": 8, "precision": "PRECISE", "level": 0, "slot": 8,
                 "cascade": false, "dueWithinMillis": 8}"""));
    }

    @Test
    void coarseSlotOfAnyLevelFiresItsTimers() throws Exception {
        timers.withPrecision(Precision.COARSE).schedule(ofSeconds(5), () -> {});

        assertThat(read(wheel).at("/contexts/0/nextExpiry")).isEqualTo(JSON.readTree("""
                {"inMillis": 5120, "precision": "COARSE", "level": 1, "slot": 40,
                 "cascade": false, "dueWithinMillis": 5120}"""));
    }

    @Test
    void alwaysListsSixAndEightLevels() throws Exception {
        timers.withPrecision(Precision.COARSE).schedule(ofMillis(100), () -> {});

        JsonNode report = read(wheel);

        assertThat(report.get("contexts")).hasSize(2).allSatisfy(context -> {
            assertThat(context.get("wheels").findValuesAsText("precision")).containsExactly("PRECISE", "COARSE");
            assertThat(context.at("/wheels/0/levels")).hasSize(6);
            assertThat(context.at("/wheels/1/levels")).hasSize(8);
        });
        assertThat(report.at("/contexts/0/nextExpiry/precision").textValue()).isEqualTo("COARSE");
    }

    @Test
    void showsAStoppedWheelWithItsTimersAndItsNewGeneration() throws Exception {
        timers.schedule(ofSeconds(5), () -> {});
        wheel.stop();

        JsonNode report = read(wheel);

        assertThat(report.get("running").booleanValue()).isFalse();
        assertThat(report.get("pending").intValue()).isOne();
        assertThat(report.findValuesAsText("generation")).containsExactly("1", "1");
    }

    @Test
    void readingStartsNoThreadAndFillsNoCache() throws Exception {
        try (TimerWheel real = TimerWheel.builder()
                .loops(1)
                .lowresResolution(Duration.ofHours(1))
                .build()) {
            read(real);
            assertThat(read(real).at("/contexts/0/lowres")).isEqualTo(JSON.readTree("""
                    {"resolutionMillis": 3600000, "cached": false}"""));
            assertThat(WheelInternals.of(real).loop(0).thread()).isNull();

            long cachedMillis = new TimerTemplate(real).lowresClock().millis();
            JsonNode lowres = read(real).at("/contexts/0/lowres");
            assertThat(lowres.get("cached").booleanValue()).isTrue();
            assertThat(lowres.get("ageMillis").isIntegralNumber()).isTrue();
            assertThat(lowres.get("systemTime").textValue()).matches(".*:\\d\\d\\.\\d{3}Z");
            assertThat(Instant.parse(lowres.get("systemTime").textValue()).toEpochMilli())
                    .isEqualTo(cachedMillis);
        }
    }

    @Test
    void countsTheCallsOfEachNameAndShowsNoArgument() throws Exception {
        TimerTemplate quotes = timers.named("quote");
        quotes.call(ofMillis(250), () -> "a secret");
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> quotes.run(ofMillis(250), () -> time.advance(ofMillis(250))));
        timers.call(ofMillis(250), () -> "unnamed");

        assertThat(read(wheel).get("timeouts")).isEqualTo(JSON.readTree("""
                [{"name": "quote", "limitMillis": 250, "origin": "template", "mode": "INTERRUPT",
                  "reportOnly": false, "exceeded": 0, "refused": 0, "inFlight": 0, "overloaded": false,
                  "calls": 2, "timeouts": 1, "overrunning": 0, "oldestOverrunning": []}]"""));
    }

    @Test
    void limitsRoundUpAndSaturate() throws Exception {
        timers.named("a").run(Duration.ofNanos(1), () -> {});
        timers.named("b").run(ChronoUnit.FOREVER.getDuration(), () -> {});
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.named("c").run(ofSeconds(-1), () -> {}));
        timers.named("never called");

        assertThat(read(wheel).get("timeouts").findValuesAsText("limitMillis"))
                .containsExactly("1", Long.toString(Long.MAX_VALUE), "0");
    }

    @Test
    void listsTheTenOldestOverrunningCallsWithThreadAndAge() throws Exception {
        TimerTemplate stuck = timers.named("stuck");
        List<Blockade> bodies = new ArrayList<>();
        List<Thread> callers = new ArrayList<>();
        try {
            for (int i = 0; i < 12; i++) {
                Blockade body = new Blockade();
                bodies.add(body);
                callers.add(new Thread(
                        new FutureTask<>(() -> stuck.run(ofSeconds(1), body::run), null), "caller-" + i));
                callers.get(i).start();
                body.awaitEntered();
                time.advance(ofMillis(10));
            }
            time.advance(ofSeconds(1));

            JsonNode timeout = read(wheel).at("/timeouts/0");
            assertThat(timeout.get("overrunning").intValue()).isEqualTo(12);
            assertThat(timeout.get("oldestOverrunning"))
                    .extracting(call -> call.get("thread").textValue() + " " + call.get("ageMillis"))
                    .isEqualTo(IntStream.range(0, 10)
                            .mapToObj(i -> "caller-" + i + " " + (1120 - 10 * i))
                            .toList());
        } finally {
            bodies.forEach(Blockade::lift);
        }
        for (Thread caller : callers) {
            caller.join();
        }
        assertThat(read(wheel).at("/timeouts/0/oldestOverrunning")).isEmpty();
    }

    private static JsonNode read(TimerWheel wheel) throws Exception {
        try (LoopWatch watch = LoopWatch.of(wheel, ofSeconds(5))) {
            return JSON.readTree(
                    JSON.writeValueAsString(Endpoints.of(wheel, watch).timerWheel()));
        }
    }
}
