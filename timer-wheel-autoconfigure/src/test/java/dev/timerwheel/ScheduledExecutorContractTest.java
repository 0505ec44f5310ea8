package dev.timerwheel;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** One suite, run on the JDK's executor and on ours. What passes on the first is the contract. */
@SuppressWarnings("FutureReturnValueIgnored") // many tasks are observed through latches instead
class ScheduledExecutorContractTest {

    static final Runnable NOTHING = () -> {};

    @Nested
    class Jdk extends Contract {
        @Override
        ScheduledExecutorService open(boolean oneThread) {
            return new ScheduledThreadPoolExecutor(oneThread ? 1 : 4);
        }
    }

    @Nested
    class Wheel extends Contract {
        private final TimerWheel wheel = TimerWheel.builder().loops(2).build();
        private final ExecutorService single = Executors.newSingleThreadExecutor();

        @Override
        ScheduledExecutorService open(boolean oneThread) {
            TimerTemplate timers = new TimerTemplate(wheel);
            return (oneThread ? timers.withExecutor(single) : timers).asScheduledExecutorService();
        }

        @AfterEach
        void closeWheel() {
            wheel.close();
            single.shutdownNow();
        }
    }

    /** A task that blocks until it is released or interrupted. */
    private static final class Blocker implements Callable<String>, Runnable {
        final CountDownLatch started = new CountDownLatch(1);
        final CountDownLatch release = new CountDownLatch(1);
        final CountDownLatch interrupted = new CountDownLatch(1);

        @Override
        public String call() {
            started.countDown();
            try {
                release.await();
                return "released";
            } catch (InterruptedException e) {
                interrupted.countDown();
                return "interrupted";
            }
        }

        @Override
        public void run() {
            call();
        }
    }

    abstract static class Contract {

        private ScheduledExecutorService executor;
        private ScheduledExecutorService serial;

        abstract ScheduledExecutorService open(boolean oneThread);

        @BeforeEach
        void openExecutors() {
            executor = open(false);
            serial = open(true);
        }

        @AfterEach
        void stopExecutors() {
            executor.shutdownNow();
            serial.shutdownNow();
        }

        @Test
        void futuresCarryResults() throws Exception {
            assertThat(executor.schedule(() -> "value", 1, MILLISECONDS).get()).isEqualTo("value");
            assertThat(executor.schedule(NOTHING, 1, MILLISECONDS).get()).isNull();
            assertThat(executor.submit(() -> 7).get()).isEqualTo(7);
            assertThat(executor.submit(NOTHING).get()).isNull();
            assertThat(executor.submit(NOTHING, "given").get()).isEqualTo("given");
        }

        @Test
        void futuresCarryFailures() {
            IOException failure = new IOException();
            Future<?> future = executor.submit(() -> {
                throw failure;
            });
            assertThatThrownBy(future::get)
                    .isInstanceOf(ExecutionException.class)
                    .cause()
                    .isSameAs(failure);
            assertThat(future).isDone().isNotCancelled();
        }

        @Test
        void nothingRunsEarly() throws Exception {
            List<Future<Long>> lateness = new ArrayList<>();
            for (long delay = 1; delay < 20_000_000; delay += 100_003) {
                long due = System.nanoTime() + delay;
                lateness.add(executor.schedule(() -> System.nanoTime() - due, delay, NANOSECONDS));
            }
            for (Future<Long> late : lateness) {
                assertThat(late.get()).isNotNegative();
            }
        }

        @Test
        void zeroAndNegativeDelaysAreDueNow() throws Exception {
            for (long delay : new long[] {0, -1, Long.MIN_VALUE}) {
                assertThat(executor.schedule(() -> delay, delay, DAYS).get()).isEqualTo(delay);
            }
        }

        @Test
        void theLongestDelayInAnyUnitDisturbsNothing() throws Exception {
            List<ScheduledFuture<?>> far = new ArrayList<>();
            for (TimeUnit unit : TimeUnit.values()) {
                far.add(executor.schedule(NOTHING, Long.MAX_VALUE, unit));
                far.add(executor.scheduleAtFixedRate(NOTHING, Long.MAX_VALUE, Long.MAX_VALUE, unit));
            }
            AtomicInteger runs = new AtomicInteger();
            far.add(serial.scheduleWithFixedDelay(runs::incrementAndGet, 0, Long.MAX_VALUE, DAYS));
            serial.schedule(NOTHING, 5, MILLISECONDS).get();

            assertThat(runs).hasValue(1);
            for (ScheduledFuture<?> future : far) {
                assertThat(future.isDone()).isFalse();
                assertThat(future.getDelay(DAYS)).isGreaterThan(100 * 365);
            }
        }

        @Test
        void getDelayCountsDownPastZero() throws Exception {
            assertThat(executor.schedule(NOTHING, 1, HOURS).getDelay(MINUTES)).isBetween(55L, 60L);
            ScheduledFuture<?> done = executor.schedule(NOTHING, 1, MILLISECONDS);
            done.get();
            assertThat(done.getDelay(NANOSECONDS)).isNegative();
        }

        @Test
        void futuresCompareByDueTime() {
            ScheduledFuture<?> later = executor.schedule(NOTHING, 2, HOURS);
            ScheduledFuture<?> sooner = executor.schedule(NOTHING, 1, HOURS);
            assertThat(sooner.compareTo(later)).isNegative();
            assertThat(later.compareTo(sooner)).isPositive();
            assertThat(List.of(later).get(0).compareTo(later)).isZero();
        }

        @Test
        void timedGetGivesUpWithoutCancelling() {
            Future<?> future = executor.schedule(NOTHING, 1, HOURS);
            assertThatThrownBy(() -> future.get(1, MILLISECONDS)).isInstanceOf(TimeoutException.class);
            assertThat(future).isNotDone();
        }

        @Test
        void immediateTasksStartInTheOrderGiven() throws Exception {
            List<Integer> order = new ArrayList<>();
            IntStream.range(0, 5_000).forEach(i -> serial.execute(() -> order.add(i)));
            serial.submit(NOTHING).get();
            assertThat(order).hasSize(5_000).isSorted();
        }

        @Test
        void aCancelledTaskNeverRuns() throws Exception {
            Blocker blocker = running(serial);
            AtomicInteger runs = new AtomicInteger();
            Future<?> future = serial.submit(runs::incrementAndGet);

            assertThat(future.cancel(false)).isTrue();
            assertThat(future.cancel(false)).isFalse();
            blocker.release.countDown();
            serial.submit(NOTHING).get();

            assertThat(runs).hasValue(0);
            assertThat(future).isDone().isCancelled();
            assertThatThrownBy(future::get).isInstanceOf(CancellationException.class);
        }

        @Test
        void aFinishedTaskCannotBeCancelled() throws Exception {
            Future<String> future = executor.submit(() -> "value");
            future.get();
            assertThat(future.cancel(true)).isFalse();
            assertThat(future.get()).isEqualTo("value");
        }

        @Test
        void cancelTrueInterruptsOnlyThatTask() throws Exception {
            CountDownLatch started = new CountDownLatch(1);
            Future<?> spinning = serial.submit(() -> {
                started.countDown();
                while (!Thread.currentThread().isInterrupted()) {
                    Thread.onSpinWait();
                }
            });
            Future<Boolean> next = serial.submit(Thread::interrupted);
            started.await();

            assertThat(spinning.cancel(true)).isTrue();
            assertThat(next.get()).isFalse();
        }

        @Test
        void cancelFalseLetsARunningTaskFinishAndTerminationWaitsForIt() throws Exception {
            Blocker blocker = new Blocker();
            Future<String> future = executor.submit((Callable<String>) blocker);
            blocker.started.await();

            assertThat(future.cancel(false)).isTrue();
            executor.shutdown();
            assertThat(executor.awaitTermination(10, MILLISECONDS)).isFalse();
            blocker.release.countDown();

            assertTerminates(executor);
            assertThat(blocker.interrupted.getCount()).isOne();
        }

        @Test
        void fixedRateCatchesUpWithoutOverlapping() throws Exception {
            Blocker first = new Blocker();
            AtomicInteger active = new AtomicInteger();
            AtomicInteger mostActive = new AtomicInteger();
            Semaphore runs = new Semaphore(0);
            Semaphore proceed = new Semaphore(0);
            ScheduledFuture<?> future = executor.scheduleAtFixedRate(
                    () -> {
                        mostActive.accumulateAndGet(active.incrementAndGet(), Math::max);
                        first.run();
                        runs.release();
                        proceed.acquireUninterruptibly();
                        active.decrementAndGet();
                    },
                    0,
                    1,
                    MILLISECONDS);
            first.started.await();
            executor.schedule(first.release::countDown, 60, MILLISECONDS);

            // The twentieth run is the one that was due at 19 ms, so none was skipped.
            proceed.release(19);
            runs.acquire(20);
            assertThat(future.getDelay(MILLISECONDS)).isLessThan(-40);
            assertThat(mostActive).hasValue(1);
            future.cancel(false);
            proceed.release();
        }

        @Test
        void fixedDelayCountsFromTheEndOfARun() throws Exception {
            BlockingQueue<Long> times = new LinkedBlockingQueue<>();
            Blocker first = new Blocker();
            executor.scheduleWithFixedDelay(
                    () -> {
                        first.run();
                        times.add(System.nanoTime());
                    },
                    0,
                    10,
                    MILLISECONDS);
            executor.schedule(first.release::countDown, 40, MILLISECONDS);

            long previous = times.take();
            for (int i = 0; i < 3; i++) {
                long time = times.take();
                assertThat(time - previous).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(10));
                previous = time;
            }
        }

        @Test
        void anExceptionEndsAPeriodicTask() throws Exception {
            AtomicInteger runs = new AtomicInteger();
            Runnable failsThird = () -> {
                if (runs.incrementAndGet() % 3 == 0) {
                    throw new IllegalStateException("third");
                }
            };
            assertThatThrownBy(serial.scheduleAtFixedRate(failsThird, 0, 1, MILLISECONDS)::get)
                    .hasRootCauseMessage("third");
            assertThatThrownBy(serial.scheduleWithFixedDelay(failsThird, 0, 1, MILLISECONDS)::get)
                    .hasRootCauseMessage("third");
            assertThat(serial.schedule(runs::get, 10, MILLISECONDS).get()).isEqualTo(6);
        }

        @Test
        void cancellingARunningPeriodicTaskEndsIt() throws Exception {
            Blocker blocker = new Blocker();
            AtomicInteger runs = new AtomicInteger();
            Future<?> future = serial.scheduleAtFixedRate(
                    () -> {
                        runs.incrementAndGet();
                        blocker.run();
                    },
                    0,
                    1,
                    MILLISECONDS);
            blocker.started.await();

            assertThat(((RunnableScheduledFuture<?>) future).isPeriodic()).isTrue();
            assertThat(future.cancel(true)).isTrue();
            blocker.interrupted.await();
            assertThat(serial.schedule(runs::get, 10, MILLISECONDS).get()).isOne();
        }

        @Test
        void invokeAllReturnsEveryFutureDoneAndInOrder() throws Exception {
            List<Future<Integer>> futures = executor.invokeAll(List.of(() -> 1, () -> Integer.parseInt("x"), () -> 3));
            assertThat(futures).hasSize(3).allMatch(Future::isDone);
            assertThat(futures.get(0).get()).isOne();
            assertThatThrownBy(futures.get(1)::get).hasCauseInstanceOf(NumberFormatException.class);
            assertThat(futures.get(2).get()).isEqualTo(3);
            assertThat(executor.invokeAll(List.of())).isEmpty();
        }

        @Test
        void timedInvokeAllCancelsWhatIsUnfinished() throws Exception {
            List<Future<String>> futures = executor.invokeAll(List.of(new Blocker()), 20, MILLISECONDS);
            assertThat(futures).hasSize(1).allMatch(Future::isCancelled);
            executor.shutdown();
            assertTerminates(executor);
        }

        @Test
        void invokeAnyReturnsASuccessAndInterruptsTheRest() throws Exception {
            Blocker loser = new Blocker();
            Callable<String> winner = () -> {
                loser.started.await();
                return "winner";
            };
            assertThat(executor.invokeAny(List.of(() -> "x".substring(2), loser, winner)))
                    .isEqualTo("winner");
            loser.interrupted.await();
        }

        @Test
        void invokeAnyFailsIfNoTaskSucceedsInTime() {
            List<Callable<Integer>> failing = List.of(() -> Integer.parseInt("x"), () -> Integer.parseInt("y"));
            assertThatThrownBy(() -> executor.invokeAny(failing))
                    .isInstanceOf(ExecutionException.class)
                    .hasCauseInstanceOf(NumberFormatException.class);
            assertThatThrownBy(() -> executor.invokeAny(List.of(new Blocker()), 10, MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
        }

        @Test
        void blockingMethodsHeedAnInterrupt() {
            List<Callable<?>> waits = List.of(
                    () -> executor.invokeAll(List.of(new Blocker())),
                    () -> executor.invokeAny(List.of(new Blocker())),
                    () -> executor.awaitTermination(1, HOURS));
            for (Callable<?> wait : waits) {
                Thread.currentThread().interrupt();
                assertThatThrownBy(wait::call).isInstanceOf(InterruptedException.class);
            }
        }

        @Test
        void aCompletionServiceWorksOnIt() throws Exception {
            ExecutorCompletionService<String> service = new ExecutorCompletionService<>(executor);
            service.submit((Callable<String>) new Blocker());
            service.submit(() -> "quick");
            assertThat(service.take().get()).isEqualTo("quick");
        }

        @Test
        void badArgumentsAreRefused() {
            assertThatNullPointerException().isThrownBy(() -> executor.execute(null));
            assertThatNullPointerException().isThrownBy(() -> executor.submit(null, "result"));
            assertThatNullPointerException().isThrownBy(() -> executor.schedule((Callable<?>) null, 1, SECONDS));
            assertThatNullPointerException().isThrownBy(() -> executor.schedule(NOTHING, 1, null));
            assertThatNullPointerException().isThrownBy(() -> executor.scheduleAtFixedRate(null, 1, 1, SECONDS));
            assertThatNullPointerException().isThrownBy(() -> executor.invokeAll(null));
            assertThatNullPointerException()
                    .isThrownBy(() -> executor.invokeAny(Arrays.<Callable<String>>asList(null, null)));
            assertThatIllegalArgumentException().isThrownBy(() -> executor.invokeAny(List.of()));
            assertThatIllegalArgumentException().isThrownBy(() -> executor.scheduleAtFixedRate(NOTHING, 1, 0, DAYS));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> executor.scheduleWithFixedDelay(NOTHING, 1, -1, DAYS));
        }

        @Test
        void itTerminatesOnlyAfterShutdown() throws Exception {
            executor.submit(NOTHING).get();
            assertThat(executor.isShutdown()).isFalse();
            assertThat(executor.isTerminated()).isFalse();
            assertThat(executor.awaitTermination(1, MILLISECONDS)).isFalse();

            executor.shutdown();
            executor.shutdown();
            assertThat(executor.isShutdown()).isTrue();
            assertTerminates(executor);
        }

        @Test
        void shutdownRefusesNewTasks() {
            executor.shutdown();
            List<Callable<?>> submissions = List.of(
                    () -> executor.submit(NOTHING),
                    () -> executor.schedule(NOTHING, 1, SECONDS),
                    () -> executor.scheduleAtFixedRate(NOTHING, 1, 1, SECONDS),
                    () -> executor.invokeAll(List.of(() -> 1)),
                    () -> executor.invokeAny(List.of(() -> 1)));
            for (Callable<?> submission : submissions) {
                assertThatThrownBy(submission::call).isInstanceOf(RejectedExecutionException.class);
            }
        }

        @Test
        void shutdownRunsDelayedTasksAndCancelsPeriodicOnes() throws Exception {
            Future<String> delayed = executor.schedule(() -> "ran", 30, MILLISECONDS);
            Future<?> periodic = executor.scheduleAtFixedRate(NOTHING, 1, 1, HOURS);
            executor.schedule(NOTHING, 1, HOURS).cancel(false);
            executor.shutdown();

            assertThat(periodic).isCancelled();
            assertTerminates(executor);
            assertThat(delayed.get(0, SECONDS)).isEqualTo("ran");
        }

        @Test
        void shutdownLetsAPeriodicRunFinishAndThenCancelsIt() throws Exception {
            Blocker blocker = new Blocker();
            Future<?> periodic = executor.scheduleWithFixedDelay(blocker, 0, 1, HOURS);
            blocker.started.await();
            executor.shutdown();
            assertThat(periodic).isNotDone();

            blocker.release.countDown();
            assertTerminates(executor);
            assertThat(periodic).isCancelled();
            assertThat(blocker.interrupted.getCount()).isOne();
        }

        @Test
        void shutdownNowInterruptsRunningTasksAndReturnsTheRest() throws Exception {
            Blocker blocker = new Blocker();
            Future<String> running = serial.submit((Callable<String>) blocker);
            blocker.started.await();
            AtomicInteger runs = new AtomicInteger();
            Future<?> due = serial.submit(runs::incrementAndGet);
            Future<?> delayed = serial.schedule(runs::incrementAndGet, 1, HOURS);
            Future<?> periodic = serial.scheduleAtFixedRate(runs::incrementAndGet, 1, 1, HOURS);

            List<Object> waiting = new ArrayList<>(serial.shutdownNow());

            assertTerminates(serial);
            assertThat(running.get()).isEqualTo("interrupted");
            assertThat(waiting).containsExactlyInAnyOrder(due, delayed, periodic);
            assertThat(List.of(due, delayed, periodic)).noneMatch(Future::isDone);
            assertThat(serial.shutdownNow()).isEmpty();

            ((Runnable) delayed).run();
            assertThat(delayed).isCancelled();
            assertThat(runs).hasValue(0);
        }

        @Test
        void eachTaskThatRacesShutdownNowIsRefusedRunOrReturned() throws Exception {
            for (int round = 0; round < 20; round++) {
                ScheduledExecutorService racing = open(false);
                AtomicInteger ran = new AtomicInteger();
                CountDownLatch underWay = new CountDownLatch(50);
                Future<List<Future<?>>> submitter = executor.submit(() -> {
                    List<Future<?>> accepted = new ArrayList<>();
                    try {
                        while (true) {
                            accepted.add(racing.submit(ran::incrementAndGet));
                            underWay.countDown();
                        }
                    } catch (RejectedExecutionException expected) {
                        return accepted;
                    }
                });
                underWay.await();
                int returned = racing.shutdownNow().size();
                List<Future<?>> accepted = submitter.get();
                assertTerminates(racing);

                // The JDK cancels a task that it has taken from its queue but not begun.
                long cancelled = accepted.stream().filter(Future::isCancelled).count();
                assertThat(ran.get() + returned + cancelled).isEqualTo(accepted.size());
            }
        }

        private static Blocker running(ExecutorService on) throws InterruptedException {
            Blocker blocker = new Blocker();
            on.execute(blocker);
            blocker.started.await();
            return blocker;
        }

        private static void assertTerminates(ExecutorService service) throws InterruptedException {
            assertThat(service.awaitTermination(1, MINUTES)).isTrue();
            assertThat(service.isTerminated()).isTrue();
        }
    }
}
