package dev.timerwheel.internal.observe;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.Wait;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import org.springframework.boot.logging.logback.StructuredLogEncoder;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.Environment;
import org.springframework.mock.env.MockEnvironment;

@ExtendWith(OutputCaptureExtension.class)
class CallHistoryTest {

    private final VirtualTime time = new VirtualTime();

    @AutoClose
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();

    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final CallHistory history =
            new CallHistory(WheelInternals.of(wheel), List.of(getClass().getPackageName()), () -> null);

    @Test
    void keepsTheLastTenNewestFirst() {
        IntStream.rangeClosed(1, 12).forEach(millis -> timeOut("quote", millis));

        assertThat(history.recentTimeouts("quote"))
                .extracting(timeout -> (int) timeout.elapsedMillis())
                .containsExactly(12, 11, 10, 9, 8, 7, 6, 5, 4, 3);
    }

    @Test
    void outageOfOneNameTakesFewStacksAndOneLineInTenSeconds(CapturedOutput log) {
        int stacks = 0;
        for (int i = 0; i < 500; i++) {
            stacks += timeOut("quote", 1).stoppedAt() == null ? 0 : 1;
        }
        assertThat(stacks).isEqualTo(10);
        assertThat(lines(log)).hasSize(1);

        time.advance(ofSeconds(10));

        assertThat(timeOut("quote", 1).stoppedAt()).isNotEmpty();
        assertThat(lines(log)).hasSize(2).last().asString().endsWith("(499 more were not logged)");
    }

    @Test
    void theLastStackOutlastsAllTheTimeoutsWithoutOne() {
        IntStream.rangeClosed(1, 40).forEach(millis -> timeOut("quote", millis));

        List<RecentTimeout> recent = history.recentTimeouts("quote");
        assertThat(recent)
                .extracting(timeout -> (int) timeout.limitMillis())
                .containsExactly(40, 39, 38, 37, 36, 35, 34, 33, 32, 10);
        assertThat(recent.get(9).stoppedAt()).isNotEmpty();

        time.advance(ofSeconds(1));

        assertThat(timeOut("quote", 41).stoppedAt()).isNotEmpty();
        assertThat(history.recentTimeouts("quote").get(9).limitMillis()).isEqualTo(32);
    }

    @Test
    void outageOfManyNamesIsRationedOverAllOfThem(CapturedOutput log) {
        long stacks = IntStream.range(0, 900)
                .filter(i -> timeOut("name" + i, 1).stoppedAt() != null)
                .count();

        assertThat(stacks).isEqualTo(30 + 8);
        assertThat(lines(log)).hasSize(20);
    }

    @ParameterizedTest
    @EnumSource(names = {"INTERRUPT", "ABANDON"})
    void innerCallShowsWhereItsThreadStoodBeforeTheOuterLimitInterruptedIt(TimeoutMode mode) {
        CountDownLatch waiting = new CountDownLatch(1);
        FutureTask<Void> caller = new FutureTask<>(() -> {
            timers.named("outer")
                    .withMode(mode)
                    .run(ofMillis(100), () -> timers.named("inner").run(ofSeconds(5), () -> waitForHttp(waiting)));
            return null;
        });
        new Thread(caller).start();
        Awaitility.await().atMost(ofSeconds(30)).pollInterval(ofMillis(5)).until(() -> waiting.getCount() == 0);

        time.advance(ofMillis(100));

        assertThat(caller)
                .failsWithin(ofSeconds(30))
                .withThrowableThat()
                .withCauseInstanceOf(WheelTimeoutException.class);
        Awaitility.await()
                .atMost(ofSeconds(30))
                .pollInterval(ofMillis(5))
                .until(() -> !history.recentTimeouts("inner").isEmpty());
        for (String name : List.of("outer", "inner")) {
            RecentTimeout timeout = history.recentTimeouts(name).get(0);
            assertThat(timeout.limitedBy()).isEqualTo("outer");
            assertThat(timeout.waitingOn()).as(name).isEqualTo("http");
            assertThat(timeout.spentMillis()).containsEntry("http", 100L);
            assertThat(timeout.stoppedAt()).first().asString().contains("CallHistoryTest.waitForHttp(");
        }
    }

    @Test
    void callThatIsRefusedForASpentBudgetShowsItsCaller() {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.named("outer").run(ofMillis(100), () -> {
                    time.advance(ofMillis(200));
                    callTooLate();
                }));

        RecentTimeout refused = history.recentTimeouts("inner").get(0);
        assertThat(refused.limitedBy()).isEqualTo("outer");
        assertThat(refused.stoppedAt()).anyMatch(frame -> frame.contains("callTooLate"));
    }

    @Test
    void futureHasNoStackAndIsLoggedAllTheSame(CapturedOutput log) {
        CompletableFuture<String> result = timers.named("future").timeout(ofMillis(100), new CompletableFuture<>());

        time.advance(ofMillis(100));

        assertThat(result).isCompletedExceptionally();
        assertThat(history.recentTimeouts("future").get(0).stoppedAt()).isNull();
        assertThat(lines(log))
                .singleElement()
                .asString()
                .endsWith("future timed out: elapsedMillis=100, limitedBy=future");
    }

    @ParameterizedTest
    @CsvSource({"ecs, /timerwheel/", "logstash, /timerwheel.", "gelf, /_timerwheel."})
    void bootsStructuredLogHasTheFactsAsFields(String format, String prefix) throws IOException {
        Logger logger = (Logger) LoggerFactory.getLogger("dev.timerwheel.actuate.CallHistory");
        ListAppender<ILoggingEvent> events = new ListAppender<>();
        events.start();
        logger.addAppender(events);
        try {
            assertThatExceptionOfType(WheelTimeoutException.class)
                    .isThrownBy(() -> timers.named("pay \"{}\"\n").run(ofMillis(250), this::post));
        } finally {
            logger.detachAppender(events);
        }

        LoggerContext context = new LoggerContext();
        context.putObject(Environment.class.getName(), new MockEnvironment());
        StructuredLogEncoder encoder = new StructuredLogEncoder();
        encoder.setContext(context);
        encoder.setFormat(format);
        encoder.start();
        JsonNode line = new ObjectMapper().readTree(encoder.encode(events.list.get(0)));

        assertThat(line.at(prefix + "timeout").textValue()).isEqualTo("pay \"{}\"?");
        assertThat(line.at(prefix + "limitedBy").textValue()).isEqualTo("pay \"{}\"?");
        assertThat(line.at(prefix + "limitMillis").intValue()).isEqualTo(250);
        assertThat(line.at(prefix + "elapsedMillis").intValue()).isEqualTo(300);
        assertThat(line.at(prefix + "waitingOn").textValue()).isEqualTo("http");
        assertThat(line.at(prefix + "spentMillis/http").intValue()).isEqualTo(300);
        assertThat(line.at(prefix + "mayHaveTakenEffect").booleanValue()).isTrue();
        assertThat(line.at(prefix + "stoppedAt").textValue())
                .isEqualTo(history.recentTimeouts("pay \"{}\"\n")
                        .get(0)
                        .stoppedAt()
                        .get(0));
        assertThat(events.list.get(0).getFormattedMessage()).startsWith("pay \"{}\"? timed out: ");
    }

    @Test
    void cancelledCallIsNoSample() {
        timers.named("future").timeout(ofMillis(100), new CompletableFuture<>()).cancel(false);

        assertThat(history.latency("future")).isNull();
    }

    private void post() {
        try (Wait wait = Deadline.waitFor("http")) {
            wait.call(() -> {
                wait.mayTakeEffect();
                time.advance(ofMillis(300));
                return "late";
            });
        }
    }

    private void callTooLate() {
        timers.named("inner").run(ofSeconds(5), () -> {});
    }

    private static void waitForHttp(CountDownLatch waiting) throws InterruptedException {
        Deadline.Registration wait = Deadline.blockedOn("http");
        try (wait) {
            waiting.countDown();
            new CountDownLatch(1).await();
        }
    }

    private RecentTimeout timeOut(String name, long millis) {
        assertThatExceptionOfType(WheelTimeoutException.class)
                .isThrownBy(() -> timers.named(name).run(ofMillis(millis), () -> time.advance(ofMillis(millis))));
        return history.recentTimeouts(name).get(0);
    }

    private static List<String> lines(CapturedOutput log) {
        return log.getAll()
                .lines()
                .filter(line -> line.contains(" timed out: "))
                .toList();
    }
}
