package dev.timerwheel.internal.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/** One of the ways to make a timed call that every client must cope with. */
public record Caller(TimeoutMode mode, boolean virtual) {

    /** For {@code @MethodSource}. */
    public static final String ALL = "dev.timerwheel.internal.client.Caller#all";

    /** How long a caller may take to leave. What it waits for must hang far longer. */
    public static final Duration PATIENCE = Duration.ofSeconds(15);

    public static List<Caller> all() {
        return Stream.of(false, true)
                .filter(virtual -> !virtual || Runtime.version().feature() >= 21)
                .flatMap(virtual -> Stream.of(TimeoutMode.INTERRUPT, TimeoutMode.COOPERATIVE)
                        .map(mode -> new Caller(mode, virtual)))
                .toList();
    }

    /** Runs the work under a limit. Expects a timeout that is not early, and a thread that is left clean. */
    public WheelTimeoutException timesOut(TimerTemplate timers, Duration limit, TimedRun<?> work) {
        WheelTimeoutException timeout = timesOut(() -> timers.withMode(mode).run(limit, work));
        assertThat(timeout.getElapsed()).isGreaterThanOrEqualTo(limit);
        return timeout;
    }

    /** The same for work whose first part has to end in time. */
    public WheelTimeoutException timesOutAfter(
            TimerTemplate timers, Duration shortest, TimedRun<?> first, TimedRun<?> rest) {
        AtomicBoolean inTime = new AtomicBoolean();
        TimedRun<?> work = () -> {
            first.run();
            inTime.set(!Deadline.current().orElseThrow().isExpired());
            rest.run();
        };
        return onceInTime(shortest, limit -> timesOut(timers, limit, work), timeout -> inTime.get());
    }

    /**
     * Repeats an attempt under ever longer limits, until its work has got to the place in question in time. On a busy
     * machine a short limit can pass before that, which would prove nothing.
     */
    public static <T> T onceInTime(Duration shortest, Function<Duration, T> attempt, Predicate<T> wasInTime) {
        for (Duration limit = shortest; ; limit = limit.multipliedBy(2)) {
            T result = attempt.apply(limit);
            if (wasInTime.test(result)) {
                return result;
            }
            assertThat(limit).as("a limit that ended too soon, with %s", result).isLessThan(PATIENCE.dividedBy(4));
        }
    }

    /** Expects a timeout of work that brings its own limit. */
    public WheelTimeoutException timesOut(TimedRun<?> work) {
        Throwable thrown = thrownBy(work);
        assertThat(thrown).isInstanceOf(WheelTimeoutException.class);
        return (WheelTimeoutException) thrown;
    }

    /** Runs the work on a new thread of this kind, and returns what it threw, or null. */
    public Throwable thrownBy(TimedRun<?> work) {
        FutureTask<Throwable> call = new FutureTask<>(() -> {
            Throwable thrown = catchThrowable(work::run);
            assertThat(Thread.interrupted()).as("left interrupted").isFalse();
            return thrown;
        });
        Thread thread = start(call);
        try {
            return call.get(PATIENCE.toSeconds(), SECONDS);
        } catch (TimeoutException e) {
            AssertionError stuck = new AssertionError("The caller was not released, and is still here");
            stuck.setStackTrace(thread.getStackTrace());
            throw stuck;
        } catch (ExecutionException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Starts a thread of this kind. */
    public Thread start(Runnable task) {
        Thread thread = virtual
                ? new VirtualThreadTaskExecutor().getVirtualThreadFactory().newThread(task)
                : new Thread(task, "caller");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    @Override
    public String toString() {
        return mode + (virtual ? " on a virtual thread" : " on a platform thread");
    }
}
