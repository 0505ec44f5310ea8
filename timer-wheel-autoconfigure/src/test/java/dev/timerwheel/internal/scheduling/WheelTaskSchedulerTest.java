package dev.timerwheel.internal.scheduling;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.core.task.TaskRejectedException;
import org.springframework.scheduling.Trigger;
import org.springframework.scheduling.support.CronTrigger;

@SuppressWarnings("FutureReturnValueIgnored") // most jobs are observed through their runs
class WheelTaskSchedulerTest {

    private static final Trigger HOURLY = new CronTrigger("0 0 * * * *");
    static final Runnable NOTHING = () -> {};

    private final VirtualTime time = new VirtualTime();
    private final Instant start = time.clock().instant();
    private final TimerWheel wheel =
            TimerWheel.builder().virtualTime(time).maxPendingPerLoop(8).build();

    private Duration wallClockStep = Duration.ZERO;
    private final InstantSource wallTime = () -> time.clock().instant().plus(wallClockStep);
    private final Clock wallClock = wallTime.withZone(ZoneOffset.UTC);
    private final WheelTaskScheduler scheduler = new WheelTaskScheduler(wheel, List.of(), wallClock);

    /** The wall time of each run, from the start. */
    private final List<Duration> runs = new ArrayList<>();

    final Runnable job = () -> runs.add(Duration.between(start, wallClock.instant()));

    @AfterEach
    void close() {
        scheduler.destroy();
        wheel.close();
    }

    @Test
    void aJobRunsAtItsInstantAndNotATickBefore() throws Exception {
        ScheduledFuture<?> future = scheduler.schedule(job, start.plus(ofHours(1)));
        assertThat(future.getDelay(MINUTES)).isEqualTo(60);
        time.advance(ofHours(1).minusMillis(1));
        assertThat(runs).isEmpty();
        time.advance(ofDays(1));
        assertThat(runs).containsExactly(ofHours(1));
        assertThat(future.get()).isNull();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void aStartInThePastMeansNowAndOwesNoRuns() {
        scheduler.schedule(job, Instant.MIN);
        scheduler.scheduleAtFixedRate(job, start.minus(ofDays(1)), ofHours(1));
        time.advance(Duration.ZERO);
        assertThat(runs).containsExactly(Duration.ZERO, Duration.ZERO);
    }

    @Test
    void theFarthestInstantAndTheLongestPeriodAreNever() {
        Duration forever = ChronoUnit.FOREVER.getDuration();
        time.advance(ofHours(1));
        List<ScheduledFuture<?>> futures = List.of(
                scheduler.schedule(job, Instant.MAX),
                scheduler.schedule(job, context -> Instant.MAX),
                scheduler.scheduleWithFixedDelay(job, Instant.MAX, forever),
                scheduler.scheduleAtFixedRate(job, forever));
        time.advance(ofDays(365));
        assertThat(runs).containsExactly(ofHours(1));
        assertThat(futures).allMatch(future -> !future.isDone() && future.getDelay(DAYS) > 365 * 200);
    }

    @Test
    void fixedRateKeepsItsGridAndMakesUpMissedRunsAsSpringDoes() {
        scheduler.scheduleAtFixedRate(job, start.plusSeconds(5), ofSeconds(10));
        stallFrom5To28Seconds();
        assertThat(runs).containsExactly(ofSeconds(5), ofSeconds(28), ofSeconds(28), ofSeconds(35));
    }

    @Test
    void fixedDelayCountsFromTheLastRun() {
        scheduler.scheduleWithFixedDelay(job, start.plusSeconds(5), ofSeconds(10));
        stallFrom5To28Seconds();
        assertThat(runs).containsExactly(ofSeconds(5), ofSeconds(28), ofSeconds(38));
    }

    @Test
    void cronFollowsItsZoneAcrossDaylightSaving() {
        // Berlin moved to summer time on 26 March 2000.
        time.advance(ofDays(84));
        scheduler.schedule(job, new CronTrigger("0 0 12 * * *", ZoneId.of("Europe/Berlin")));
        time.advance(ofDays(2));
        assertThat(runs).containsExactly(ofDays(84).plusHours(11), ofDays(85).plusHours(10));
    }

    @Test
    void aClockSetBackWhileWaitingMakesNoJobEarly() {
        scheduler.schedule(job, HOURLY);
        scheduler.schedule(job, start.plus(ofMinutes(90)));
        time.advance(ofMinutes(30));
        wallClockStep = ofMinutes(-20);
        time.advance(ofMinutes(110));
        assertThat(runs).containsExactly(ofHours(1), ofMinutes(90), ofHours(2));
    }

    @Test
    void aClockSetBackDuringOrAfterARunRepeatsNoCronInstant() {
        scheduler.schedule(
                () -> {
                    job.run();
                    wallClockStep = wallClockStep.minusMinutes(90);
                },
                HOURLY);
        time.advance(ofMinutes(61));
        wallClockStep = wallClockStep.minusMinutes(30);
        time.advance(ofHours(6));
        assertThat(runs).containsExactly(ofHours(1), ofHours(2), ofHours(3));
    }

    @Test
    void aClockSetForwardGivesOneCronRunForAllThatItSkipped() {
        scheduler.schedule(job, HOURLY);
        wallClockStep = ofMinutes(330);
        time.advance(ofMinutes(90));
        assertThat(runs).containsExactly(ofMinutes(390), ofHours(7));
    }

    @Test
    void aSteppingClockDoesNotDisturbAFixedRate() {
        scheduler.scheduleAtFixedRate(job, start.plusSeconds(1), ofSeconds(1));
        wallClockStep = ofHours(-1);
        time.advance(ofSeconds(3));
        assertThat(runs).hasSize(3);
    }

    @Test
    void aCustomTriggerSeesTheLastRunAndEndsTheJobWithNull() {
        List<Instant> history = new ArrayList<>();
        Future<?> future = scheduler.schedule(() -> wallClockStep = ofSeconds(2), context -> {
            if (context.lastCompletion() == null) {
                return context.getClock().instant().plusSeconds(10);
            }
            history.addAll(Arrays.asList(
                    context.lastScheduledExecution(), context.lastActualExecution(), context.lastCompletion()));
            return null;
        });
        scheduler.stop();
        time.advance(ofSeconds(11));
        scheduler.start();
        time.advance(ofHours(1));

        assertThat(history).containsExactly(start.plusSeconds(10), start.plusSeconds(11), start.plusSeconds(13));
        assertThat(future).isDone().isNotCancelled();
        assertThat((Object) scheduler.schedule(job, context -> null)).isNull();
    }

    @Test
    void aTriggerThatThrowsFailsTheFuture() {
        Future<?> future = scheduler.schedule(job, context -> {
            if (context.lastCompletion() != null) {
                throw new IllegalStateException("broken trigger");
            }
            return start;
        });
        time.advance(ofHours(1));
        assertThat(runs).hasSize(1);
        assertThatThrownBy(future::get).hasRootCauseMessage("broken trigger");
    }

    @Test
    void anExceptionFailsASingleRunButEndsNoRepeatingJob() {
        Runnable failing = () -> {
            job.run();
            throw new IllegalStateException("broken job");
        };
        Future<?> once = scheduler.schedule(failing, start);
        scheduler.schedule(failing, HOURLY);
        scheduler.scheduleWithFixedDelay(failing, ofHours(1));
        time.advance(ofHours(2));
        assertThat(runs).hasSize(1 + 2 + 3);
        assertThatThrownBy(once::get).hasRootCauseMessage("broken job");
    }

    @Test
    void cancellingReleasesTheTimer() {
        Future<?> future = scheduler.schedule(job, HOURLY);
        time.advance(ofHours(1));
        assertThat(future.cancel(false)).isTrue();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void aFullWheelRefusesNewJobsButEndsNone() {
        TimerTemplate timers = new TimerTemplate(wheel);
        scheduler.schedule(
                () -> {
                    job.run();
                    while (wheel.pending() < 8) {
                        timers.schedule(ofDays(1), NOTHING);
                    }
                },
                HOURLY);
        time.advance(ofHours(3));
        assertThat(runs).hasSize(3);
        assertThatThrownBy(() -> scheduler.schedule(job, HOURLY))
                .isInstanceOf(TaskRejectedException.class)
                .hasMessageContaining("max-pending-per-loop");
    }

    @Test
    void aStoppedSchedulerHoldsItsJobsAndRunsCronOnceOnStarting() {
        scheduler.schedule(job, HOURLY);
        AtomicBoolean stopped = new AtomicBoolean();
        scheduler.stop(() -> stopped.set(true));
        assertThat(stopped).isTrue();
        assertThat(scheduler.isRunning()).isFalse();
        time.advance(ofMinutes(210));
        assertThat(runs).isEmpty();

        scheduler.start();
        scheduler.start();
        time.advance(ofMinutes(30));
        assertThat(scheduler.isRunning()).isTrue();
        assertThat(runs).containsExactly(ofMinutes(210), ofHours(4));
    }

    @Test
    void aJobThatStopsItsSchedulerDoesNotWaitForItself() {
        scheduler.schedule(
                () -> {
                    scheduler.stop(job);
                    runs.add(ofDays(1));
                },
                start);
        time.advance(Duration.ZERO);
        assertThat(runs).containsExactly(Duration.ZERO, ofDays(1));
    }

    @Test
    void closingTheWheelCancelsWaitingAndHeldJobs() {
        List<Future<?>> futures = List.of(scheduler.schedule(job, start), scheduler.schedule(job, HOURLY));
        scheduler.stop();
        time.advance(ofMinutes(1));
        wheel.close();
        assertThat(futures).allMatch(Future::isCancelled);
        assertThatThrownBy(() -> scheduler.schedule(job, start)).isInstanceOf(TaskRejectedException.class);
    }

    @Test
    void destructionCancelsEveryJobForGood() {
        Future<?> future = scheduler.schedule(job, HOURLY);
        scheduler.destroy();
        scheduler.start();
        assertThat(future).isCancelled();
        assertThat(wheel.pending()).isZero();
        assertThat(scheduler.isRunning()).isFalse();
        assertThatThrownBy(() -> scheduler.schedule(job, start)).isInstanceOf(TaskRejectedException.class);
    }

    @Test
    void neitherAJobNorItsDecoratorSeesTheCallersDeadline() {
        List<Optional<Deadline>> seen = new ArrayList<>();
        WheelTaskScheduler decorating = new WheelTaskScheduler(wheel, List.of(task -> {
            seen.add(Deadline.current());
            return task;
        }));
        new TimerTemplate(wheel).run(ofHours(1), () -> {
            decorating.schedule(() -> seen.add(Deadline.current()), start);
            time.advance(ofMillis(1));
        });
        assertThat(seen).containsExactly(Optional.empty(), Optional.empty());
    }

    @Test
    void badArgumentsAreNamed() {
        assertThatNullPointerException()
                .isThrownBy(() -> scheduler.schedule(null, start))
                .withMessage("task");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> scheduler.scheduleAtFixedRate(job, Duration.ZERO))
                .withMessageContaining("period must be positive");
    }

    @Test
    void aRefusedRunFailsASingleJobAndIsSkippedByARepeatingOne() throws Exception {
        AtomicBoolean refuse = new AtomicBoolean(true);
        BlockingQueue<Runnable> accepted = new LinkedBlockingQueue<>();
        TimerWheel real = TimerWheel.builder()
                .callbackExecutor(task -> {
                    if (refuse.getAndSet(false)) {
                        throw new RejectedExecutionException("full");
                    }
                    accepted.add(task);
                })
                .build();
        WheelTaskScheduler refused = new WheelTaskScheduler(real, List.of());
        try (real) {
            assertThatThrownBy(refused.schedule(job, Instant.now())::get).hasRootCauseMessage("full");

            refuse.set(true);
            refused.scheduleWithFixedDelay(job, ofMillis(1));
            accepted.take().run();
            assertThat(refuse).isFalse();
            assertThat(runs).hasSize(1);
        } finally {
            refused.destroy();
        }
    }

    @Test
    void theInterruptOfCancelDoesNotOutliveTheRun() throws Exception {
        BlockingQueue<Runnable> accepted = new LinkedBlockingQueue<>();
        TimerWheel real = TimerWheel.builder().callbackExecutor(accepted::add).build();
        WheelTaskScheduler onThisThread = new WheelTaskScheduler(real, List.of());
        try (real) {
            AtomicReference<Future<?>> self = new AtomicReference<>();
            AtomicBoolean interrupted = new AtomicBoolean();
            self.set(onThisThread.scheduleAtFixedRate(
                    () -> {
                        self.get().cancel(true);
                        interrupted.set(Thread.currentThread().isInterrupted());
                    },
                    ofMillis(1)));
            accepted.take().run();

            assertThat(Thread.interrupted()).isFalse();
            assertThat(interrupted).isTrue();
            assertThat(real.pending()).isZero();
        } finally {
            onThisThread.destroy();
        }
    }

    private void stallFrom5To28Seconds() {
        time.advance(ofSeconds(5));
        wheel.stop();
        time.advance(ofSeconds(23));
        wheel.start();
        time.advance(ofSeconds(12));
    }
}
