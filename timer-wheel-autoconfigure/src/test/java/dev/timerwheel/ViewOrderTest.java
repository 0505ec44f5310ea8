package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.loop.CountersSnapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A view hands its tasks over by due time, and equal ones in the order of submission. */
@SuppressWarnings("FutureReturnValueIgnored") // the tasks are observed through a list instead
class ViewOrderTest {

    private final VirtualTime time = new VirtualTime();

    @AutoClose
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();

    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final ScheduledExecutorService view = timers.asScheduledExecutorService();
    private final List<String> ran = new ArrayList<>();

    @ParameterizedTest(name = "with a delay of {0} ms")
    @ValueSource(ints = {0, 3})
    void tasksFromSeveralThreadsInTurnRunInOrderOnOneThread(int delayMillis) throws Exception {
        ExecutorService oneThread = Executors.newSingleThreadExecutor();
        List<ExecutorService> submitters =
                Stream.generate(Executors::newSingleThreadExecutor).limit(4).toList();
        try (TimerWheel real = TimerWheel.builder().loops(4).build()) {
            ScheduledExecutorService serial =
                    new TimerTemplate(real).withExecutor(oneThread).asScheduledExecutorService();
            List<Integer> order = new ArrayList<>();
            for (int i = 0; i < 4_000; i++) {
                int number = i;
                submitters
                        .get(i % 4)
                        .submit(() -> serial.schedule(() -> order.add(number), delayMillis, MILLISECONDS))
                        .get();
            }
            serial.shutdown();

            assertThat(serial.awaitTermination(60, SECONDS)).isTrue();
            assertThat(order).hasSize(4_000).isSorted();
        } finally {
            oneThread.shutdown();
            submitters.forEach(ExecutorService::shutdown);
        }
    }

    @Test
    void tasksOfOneMillisecondRunByDueTime() {
        view.schedule(() -> ran.add("later"), 900, MICROSECONDS);
        view.schedule(() -> ran.add("sooner"), 100, MICROSECONDS);

        time.advance(ofMillis(1));

        assertThat(ran).containsExactly("sooner", "later");
    }

    @Test
    void crowdOfOneMillisecondRunsByDueTimeAndThenBySubmission() {
        List<Integer> delays = new Random(1).ints(10_000, 1, 1_000).boxed().toList();
        List<Integer> numbers = IntStream.range(0, delays.size()).boxed().toList();
        List<Integer> order = new ArrayList<>();
        numbers.forEach(number -> view.schedule(() -> order.add(number), delays.get(number), MICROSECONDS));

        time.advance(ofMillis(1));

        assertThat(order)
                .isEqualTo(numbers.stream()
                        .sorted(Comparator.comparing(delays::get))
                        .toList());
    }

    @Test
    void immediateTaskFollowsOneThatIsDueAndWaitsForNoOther() {
        view.schedule(() -> ran.add("due"), 100, MICROSECONDS);
        view.schedule(() -> ran.add("not due"), 900, MICROSECONDS);
        time.advance(ofNanos(500_000));

        view.execute(() -> ran.add("immediate"));
        time.advance(ofMillis(0));

        assertThat(ran).containsExactly("due", "immediate");
        assertThat(wheel.pending()).isOne();
    }

    @Test
    void periodicTaskThatWentAheadOfAnotherDoesNotRunAgainEarly() {
        view.schedule(() -> ran.add("once"), 900, MICROSECONDS);
        view.scheduleAtFixedRate(() -> ran.add("periodic"), 100, 10_000, MICROSECONDS);

        time.advance(ofMillis(10));
        assertThat(ran).containsExactly("periodic", "once");
        time.advance(ofMillis(1));
        assertThat(ran).containsExactly("periodic", "once", "periodic");
    }

    @Test
    void otherTimersOfTheSameTickKeepTheirPlace() {
        view.schedule(() -> ran.add("first"), 5, MILLISECONDS);
        timers.schedule(ofMillis(5), () -> ran.add("timer"));
        view.schedule(() -> ran.add("last"), 5, MILLISECONDS);

        time.advance(ofMillis(5));

        assertThat(ran).containsExactly("first", "timer", "last");
    }

    @ParameterizedTest
    @EnumSource(Precision.class)
    void randomTasksRunAsASortedListWouldHaveThemAndNoneEarly(Precision precision) {
        record Task(int number, long dueNanos) {}
        ScheduledExecutorService ordered = timers.withPrecision(precision).asScheduledExecutorService();
        Random random = new Random(1);
        List<Task> submitted = new ArrayList<>();
        List<Future<?>> futures = new ArrayList<>();
        List<Task> order = new ArrayList<>();
        for (int i = 0; i < 5_000; i++) {
            long delayMicros = 250L * random.nextInt(1 << random.nextInt(15));
            Task task = new Task(i, time.elapsed().toNanos() + 1_000 * delayMicros);
            submitted.add(task);
            futures.add(ordered.schedule(
                    () -> time.elapsed().toNanos() >= task.dueNanos() && order.add(task), delayMicros, MICROSECONDS));
            if (random.nextInt(3) == 0) {
                futures.get(Math.max(0, i - random.nextInt(20))).cancel(false);
                time.advance(ofNanos(250_000L * random.nextInt(20)));
            }
        }
        ordered.shutdown();
        time.advance(ofSeconds(10));

        assertThat(order)
                .isEqualTo(submitted.stream()
                        .filter(task -> !futures.get(task.number()).isCancelled())
                        .sorted(Comparator.comparingLong(Task::dueNanos))
                        .toList());
        assertThat(ordered.isTerminated()).isTrue();
        CountersSnapshot counters = WheelInternals.of(wheel).counters(0);
        assertThat(counters.fired()).isEqualTo(order.size());
        assertThat(counters.backlog()).isZero();
    }
}
