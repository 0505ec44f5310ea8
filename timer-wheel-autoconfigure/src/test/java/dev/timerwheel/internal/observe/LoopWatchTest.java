package dev.timerwheel.internal.observe;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;
import static org.assertj.core.api.InstanceOfAssertFactories.STRING;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.endpoint.Endpoints;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.Status;
import org.springframework.test.util.ReflectionTestUtils;

class LoopWatchTest {

    private static final Duration MAX_LAG = ofMillis(400);

    private final TimerWheel wheel = TimerWheel.builder().loops(1).build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final Logger logger = (Logger) LoggerFactory.getLogger("dev.timerwheel.actuate.LoopWatch");
    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<Blockade> blockades = new CopyOnWriteArrayList<>();

    private volatile Runnable onLog = () -> {};
    private LoopWatch watch;

    private final AppenderBase<ILoggingEvent> appender = new AppenderBase<>() {
        @Override
        protected void append(ILoggingEvent event) {
            log.add(event.getFormattedMessage() + ThrowableProxyUtil.asString(event.getThrowableProxy()));
            onLog.run();
        }
    };

    @BeforeEach
    void captureTheLog() {
        appender.start();
        logger.addAppender(appender);
    }

    @AfterEach
    void close() {
        blockades.forEach(Blockade::lift);
        watch.close();
        wheel.close();
        logger.detachAppender(appender);
    }

    @Test
    void aBlockedLoopIsLoggedWithItsStackThoughNobodyAsks() throws Exception {
        watch = LoopWatch.of(wheel, MAX_LAG);

        blockTheLoop();

        await().untilAsserted(() -> assertThat(log)
                .singleElement(STRING)
                .containsPattern("timer-wheel-0 is \\d+ ms behind")
                .contains("acquireUninterruptibly"));
    }

    @Test
    void anExecutorThatBlocksTheLoopIsNoticedToo() {
        watch = LoopWatch.of(wheel, MAX_LAG);
        Blockade full = blockade();

        timers.withExecutor(task -> full.run()).schedule(ZERO, () -> {});

        await().untilAsserted(() -> assertThat(log).hasSize(1));
    }

    @Test
    void aLoopThatWasBlockedBeforeTheWatchBeganIsNoticed() throws Exception {
        blockTheLoop();
        await().until(() -> WheelInternals.of(wheel).loop(0).behindMillis() > 0);

        watch = LoopWatch.of(wheel, MAX_LAG);

        await().untilAsserted(() -> assertThat(log).hasSize(1));
    }

    @Test
    void eachStallIsLoggedOnceHoweverOftenItIsSeen() throws Exception {
        watch = LoopWatch.of(wheel, MAX_LAG);
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        new TimerWheelMeters(watch, new CallHistory(watch.wheel(), List.of(), () -> null)).bindTo(registry);

        Blockade first = blockTheLoop();
        await().until(() -> {
            assertThat(Endpoints.of(wheel, watch).timerWheel()).containsEntry("running", true);
            return health().getStatus().equals(Status.DOWN)
                    && registry.get("timerwheel.loop.lag").timeGauge().value(SECONDS) > 1;
        });
        await().untilAsserted(() -> assertThat(log).hasSize(1));

        first.lift();
        await().until(() -> checks().getQueue().isEmpty() && checks().getActiveCount() == 0);
        assertThat(log).hasSize(1);
        blockTheLoop();
        await().untilAsserted(() -> assertThat(log).hasSize(2));
    }

    @Test
    void healthIsDownWhileALoopIsBlockedAndNamesItsContext() throws Exception {
        watch = LoopWatch.of(wheel, MAX_LAG);
        assertThat(health().getStatus()).isEqualTo(Status.UP);

        Blockade blockade = blockTheLoop();
        await().until(() -> health().getStatus().equals(Status.DOWN));
        assertThat(health().getDetails().get("problems"))
                .asInstanceOf(LIST)
                .singleElement(STRING)
                .matches("Context 0 \\(timer-wheel-0\\) is \\d+ ms behind");

        blockade.lift();
        await().until(() -> health().getStatus().equals(Status.UP));
    }

    @Test
    void healthStaysUpWithinTheAllowedLag() throws Exception {
        watch = LoopWatch.of(wheel, Duration.ofHours(1));

        blockTheLoop();
        await().until(() -> WheelInternals.of(wheel).loop(0).behindMillis() > 50);

        assertThat(health().getStatus()).isEqualTo(Status.UP);
        assertThat(log).isEmpty();
    }

    @Test
    void healthAnswersWhileTheLogIsBlockedToo() throws Exception {
        onLog = blockade();
        watch = LoopWatch.of(wheel, MAX_LAG);

        blockTheLoop();

        await().until(() -> health().getStatus().equals(Status.DOWN) && !log.isEmpty());
        assertThat(health().getDetails()).containsKey("problems");
    }

    @Test
    void healthIsDownFromALoopsDeathUntilARestart() throws Exception {
        watch = LoopWatch.of(wheel, Duration.ofHours(1));
        timers.after(ZERO).get(30, SECONDS);
        Thread loop = WheelInternals.of(wheel).loop(0).thread();

        // Nothing that a user can do kills a loop, so the test breaks one.
        ReflectionTestUtils.setField(loop, "batch", null);
        timers.schedule(ZERO, () -> {});
        loop.join();

        assertThat(health().getStatus()).isEqualTo(Status.DOWN);
        assertThat(health().getDetails())
                .containsEntry("problems", List.of("Context 0 (timer-wheel-0) has no live loop"));
        wheel.stop();
        wheel.start();
        assertThat(health().getStatus()).isEqualTo(Status.UP);
    }

    @Test
    void aStoppedWheelIsUpAndAClosedOneDown() {
        watch = LoopWatch.of(wheel, ofSeconds(5));

        wheel.stop();
        assertThat(health().getStatus()).isEqualTo(Status.UP);
        assertThat(health().getDetails()).containsEntry("running", false);

        wheel.close();
        assertThat(health().getStatus()).isEqualTo(Status.DOWN);
    }

    @Test
    void ordinaryTimersAndReadersCostNoCheckAndNoThread() throws Exception {
        watch = LoopWatch.of(wheel, Duration.ofHours(1));

        timers.after(ofMillis(1)).get(30, SECONDS);
        timers.run(ofSeconds(30), () -> {});
        assertThat(health().getStatus()).isEqualTo(Status.UP);

        assertThat(checks().getLargestPoolSize()).isZero();
    }

    private Blockade blockade() {
        Blockade blockade = new Blockade();
        blockades.add(blockade);
        return blockade;
    }

    private Blockade blockTheLoop() throws InterruptedException {
        Blockade blockade = Blockade.ofTheLoop(timers);
        blockades.add(blockade);
        return blockade;
    }

    private Health health() {
        return new Boot3HealthConfiguration().timerWheelHealthIndicator(watch).health();
    }

    private ScheduledThreadPoolExecutor checks() {
        return (ScheduledThreadPoolExecutor) ReflectionTestUtils.getField(watch, "checks");
    }

    private static ConditionFactory await() {
        return Awaitility.await().pollDelay(ZERO).pollInterval(ofMillis(10)).atMost(ofSeconds(30));
    }
}
