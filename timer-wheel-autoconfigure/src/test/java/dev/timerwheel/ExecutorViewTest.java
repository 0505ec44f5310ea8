package dev.timerwheel;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.github.resilience4j.timelimiter.TimeLimiter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.scheduler.Schedulers;

/** What the view promises beyond {@link ScheduledExecutorContractTest}, and real clients on it. */
@SuppressWarnings("FutureReturnValueIgnored") // many tasks are observed through counters instead
class ExecutorViewTest {

    static final Runnable NOTHING = () -> {};

    private final VirtualTime time = new VirtualTime();
    private final TimerWheel wheel =
            TimerWheel.builder().virtualTime(time).maxPendingPerLoop(8).build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final ScheduledExecutorService view = timers.asScheduledExecutorService();
    private final AtomicInteger runs = new AtomicInteger();

    @AfterEach
    void close() {
        wheel.close();
    }

    @Test
    void shuttingOneViewDownAffectsOnlyItsOwnTasks() {
        ScheduledExecutorService other = timers.asScheduledExecutorService();
        view.schedule(() -> runs.addAndGet(100), 1, SECONDS);
        other.schedule(runs::incrementAndGet, 1, SECONDS);
        timers.schedule(ofSeconds(1), runs::incrementAndGet);

        assertThat(view.shutdownNow()).hasSize(1);
        assertThat(wheel.pending()).isEqualTo(2);
        time.advance(ofSeconds(1));

        assertThat(runs).hasValue(2);
        assertThat(other.isShutdown()).isFalse();
    }

    @Test
    void getDelayFollowsVirtualTimeAndThePeriod() {
        ScheduledFuture<?> future = view.scheduleAtFixedRate(NOTHING, 100, 30, MILLISECONDS);
        time.advance(ofMillis(99));
        assertThat(future.getDelay(MILLISECONDS)).isOne();
        time.advance(ofMillis(41));
        assertThat(future.getDelay(MILLISECONDS)).isEqualTo(20);
    }

    @Test
    void fixedRateMakesUpEveryRunThatAStoppedWheelMissed() {
        view.scheduleAtFixedRate(runs::incrementAndGet, 1, 1, SECONDS);
        wheel.stop();
        time.advance(ofSeconds(10));
        wheel.start();
        time.advance(ofMillis(0));
        assertThat(runs).hasValue(10);
    }

    @Test
    void theLongestPeriodRunsOnce() {
        time.advance(ofHours(1));
        view.scheduleAtFixedRate(runs::incrementAndGet, 1, Long.MAX_VALUE, DAYS);
        time.advance(ofDays(36_500));
        assertThat(runs).hasValue(1);
    }

    @Test
    void cancellingReleasesTheTimerAndLetsAShutDownViewTerminate() {
        Future<?> future = view.schedule(NOTHING, 1, HOURS);
        view.shutdown();
        assertThat(view.isTerminated()).isFalse();
        future.cancel(false);
        assertThat(wheel.pending()).isZero();
        assertThat(view.isTerminated()).isTrue();
    }

    @Test
    void aFullWheelRefusesNewTasksButNotTheNextRunOfAPeriodicOne() {
        view.scheduleAtFixedRate(
                () -> {
                    runs.incrementAndGet();
                    while (wheel.pending() < 8) {
                        timers.schedule(ofHours(1), NOTHING);
                    }
                },
                1,
                1,
                SECONDS);
        time.advance(ofSeconds(3));

        assertThat(runs).hasValue(3);
        assertThatThrownBy(() -> view.submit(NOTHING))
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContaining("max-pending-per-loop");
        assertThat(view.shutdownNow()).hasSize(1);
    }

    @Test
    void closingTheWheelCancelsEveryFutureAndTerminatesTheView() throws Exception {
        FutureTask<String> foreign = new FutureTask<>(() -> "never");
        view.execute(foreign);
        List<Future<?>> futures =
                List.of(foreign, view.schedule(NOTHING, 1, HOURS), view.scheduleWithFixedDelay(NOTHING, 1, 1, HOURS));
        wheel.close();

        assertThat(futures).allMatch(Future::isCancelled);
        assertThat(view.awaitTermination(0, SECONDS)).isTrue();
        assertThatThrownBy(() -> view.execute(NOTHING)).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void closingTheWheelWakesAThreadThatAwaitsAnEmptyView() {
        FutureTask<Boolean> termination = new FutureTask<>(() -> view.awaitTermination(1, DAYS));
        Thread waiter = new Thread(termination);
        waiter.setDaemon(true);
        waiter.start();
        await().until(() -> waiter.getState() == Thread.State.TIMED_WAITING);

        wheel.close();

        assertThat(termination).succeedsWithin(ofSeconds(30)).isEqualTo(true);
    }

    @Test
    void aPeriodicTaskThatClosesTheWheelIsCancelled() {
        Future<?> future = view.scheduleAtFixedRate(wheel::close, 1, 1, SECONDS);
        time.advance(ofSeconds(1));
        assertThat(future).isCancelled();
    }

    @Test
    void closingTheWheelEndsInvokeAllAndInvokeAny() throws Exception {
        Future<List<Future<Integer>>> all = onAnotherThread(() -> view.invokeAll(List.of(() -> 1)));
        Future<Integer> any = onAnotherThread(() -> view.invokeAny(List.of(() -> 1)));
        await().until(() -> wheel.pending() == 2);
        wheel.close();

        assertThat(all.get()).hasSize(1).allMatch(Future::isCancelled);
        assertThatThrownBy(any::get).hasRootCauseInstanceOf(CancellationException.class);
    }

    @Test
    void anExecutorThatRefusesFailsEveryKindOfFuture() throws Exception {
        ScheduledExecutorService refusing = timers.withExecutor(task -> {
                    throw new RejectedExecutionException("full");
                })
                .asScheduledExecutorService();
        List<Future<?>> futures = List.of(
                refusing.submit(NOTHING),
                refusing.scheduleAtFixedRate(NOTHING, 0, 1, SECONDS),
                onAnotherThread(
                        () -> refusing.invokeAll(List.of(() -> 1)).get(0).get()),
                onAnotherThread(() -> refusing.invokeAny(List.of(() -> 1))));
        await().until(() -> wheel.pending() == 4);
        time.advance(ofMillis(0));

        for (Future<?> future : futures) {
            assertThatThrownBy(future::get)
                    .isInstanceOf(ExecutionException.class)
                    .hasRootCauseMessage("full");
        }
        refusing.shutdown();
        assertThat(refusing.isTerminated()).isTrue();
    }

    @Test
    void anInterruptDoesNotOutliveItsTaskOnAnExecutorThatNeverClearsIt() {
        List<Runnable> queue = new ArrayList<>();
        ScheduledExecutorService queued = timers.withExecutor(queue::add).asScheduledExecutorService();
        AtomicReference<Future<?>> self = new AtomicReference<>();
        List<Boolean> flags = new ArrayList<>();
        self.set(queued.submit(() -> {
            self.get().cancel(true);
            flags.add(Thread.currentThread().isInterrupted());
        }));
        queued.execute(() -> {
            flags.add(Thread.currentThread().isInterrupted());
            queued.shutdownNow();
            flags.add(Thread.currentThread().isInterrupted());
        });
        time.advance(ofMillis(0));
        queue.forEach(Runnable::run);
        flags.add(Thread.interrupted());

        assertThat(flags).containsExactly(true, false, true, false);
    }

    @Test
    void tasksInheritNoDeadline() throws Exception {
        Future<Optional<Deadline>> seen = timers.call(ofHours(1), () -> {
            Future<Optional<Deadline>> future = view.submit(Deadline::current);
            time.advance(ofMillis(1));
            return future;
        });
        assertThat(seen.get()).isEmpty();
    }

    @Test
    void whatAnExecutedTaskThrowsIsLogged() {
        IllegalStateException failure = new IllegalStateException("nobody holds my future");
        List<Throwable> logged = new CopyOnWriteArrayList<>();
        Logger logger = Logger.getLogger("dev.timerwheel");
        logger.setFilter(entry -> !logged.add(entry.getThrown()));
        try {
            view.execute(() -> {
                throw failure;
            });
            time.advance(ofMillis(0));
        } finally {
            logger.setFilter(null);
        }
        assertThat(logged).containsOnlyOnce(failure);
    }

    @Test
    void itDrivesReactor() {
        reactor.core.scheduler.Scheduler scheduler = Schedulers.fromExecutorService(view);
        List<Object> seen = new ArrayList<>();
        Disposable ticks = Flux.interval(ofSeconds(1), scheduler).subscribe(seen::add);
        Flux.never().timeout(ofMillis(2_500), scheduler).subscribe(seen::add, failure -> seen.add(failure.getClass()));

        time.advance(ofSeconds(3));
        assertThat(seen).containsExactly(0L, 1L, TimeoutException.class, 2L);

        ticks.dispose();
        assertThat(wheel.pending()).isZero();
        scheduler.dispose();
        assertThat(view.isTerminated()).isTrue();
    }

    @Test
    void itDrivesCaffeinesExpiry() {
        List<String> removed = new ArrayList<>();
        Cache<String, String> cache = Caffeine.newBuilder()
                .scheduler(Scheduler.forScheduledExecutorService(timers.asScheduledExecutorService()))
                .ticker(() -> time.elapsed().toNanos())
                .executor(Runnable::run)
                .expireAfterWrite(ofSeconds(30))
                .<String, String>removalListener((key, value, cause) -> removed.add(key + " " + cause))
                .build();
        cache.put("key", "value");

        time.advance(ofSeconds(29));
        assertThat(removed).isEmpty();
        time.advance(ofSeconds(3));
        assertThat(removed).containsExactly("key EXPIRED");
    }

    @Test
    void itDrivesResilience4jsTimeLimiter() {
        TimeLimiter limiter = TimeLimiter.of(ofMillis(250));
        CompletableFuture<String> quickWork = new CompletableFuture<>();
        CompletableFuture<String> quick =
                limiter.executeCompletionStage(view, () -> quickWork).toCompletableFuture();
        CompletableFuture<String> slow = limiter.executeCompletionStage(view, CompletableFuture<String>::new)
                .toCompletableFuture();

        time.advance(ofMillis(249));
        quickWork.complete("in time");
        assertThat(quick).isCompletedWithValue("in time");
        assertThat(slow).isNotDone();
        assertThat(wheel.pending()).isOne();

        time.advance(ofMillis(1));
        assertThatThrownBy(slow::join).hasCauseInstanceOf(TimeoutException.class);
    }

    private static <T> Future<T> onAnotherThread(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }
}
