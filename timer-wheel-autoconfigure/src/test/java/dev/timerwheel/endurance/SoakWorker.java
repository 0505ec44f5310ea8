package dev.timerwheel.endurance;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofNanos;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.Deadline;
import dev.timerwheel.Precision;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** One thread's seeded mix of operations, each entered in the ledger. It keeps a bounded number of timers. */
final class SoakWorker {

    private static final long MILLISECOND = 1_000_000;
    private static final int PERIODIC_RUNS = 3;

    private final Ledger ledger;
    private final SplittableRandom random;
    private final List<TimerTemplate> templates;
    private final Held[] held = new Held[128];

    SoakWorker(TimerTemplate timers, Ledger ledger, long seed) {
        this.ledger = ledger;
        this.random = new SplittableRandom(seed);
        this.templates = List.of(
                timers,
                timers.named("soak").withMode(TimeoutMode.COOPERATIVE).withPrecision(Precision.COARSE),
                timers.withMode(TimeoutMode.ABANDON).withExecutor(Runnable::run));
    }

    void runUntil(long endNanos) {
        try {
            while (endNanos - System.nanoTime() > 0 && ledger.firstFault.get() == null) {
                step(templates.get(random.nextInt(templates.size())));
            }
        } catch (Throwable e) {
            ledger.fault(e);
        }
    }

    void cancelAll() {
        for (Held timer : held) {
            if (timer != null) {
                timer.cancel();
            }
        }
    }

    private void step(TimerTemplate timers) throws Exception {
        int index = random.nextInt(held.length);
        Held timer = held[index];
        int dice = random.nextInt(100);
        if (timer == null || dice < 50) {
            if (timer != null) {
                timer.cancel();
            }
            held[index] = new Held(timers, delayNanos());
        } else if (dice < 80) {
            timer.resetOnce(delayNanos());
        } else if (dice < 88) {
            timer.elapse();
        } else if (dice < 92) {
            cancelFutures(timers);
        } else if (dice < 94) {
            long first = timers.lowresNanoTime();
            assertThat(timers.lowresNanoTime() - first).as("lowres time").isNotNegative();
        } else if (dice < 98) {
            timedCall(timers);
        } else if (dice < 99) {
            awaitFutures(timers);
        } else {
            awaitPeriodic(timers);
        }
    }

    /** From under a tick to over an hour, evenly by magnitude, so that the lower levels of both wheels are all busy. */
    private long delayNanos() {
        return random.nextLong(1L << random.nextInt(18, 43));
    }

    private void cancelFutures(TimerTemplate timers) {
        timers.after(ofHours(1)).cancel(false);
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> guarded = timers.timeout(ofHours(1), work);
        work.complete("done");
        assertThat(guarded).isCompletedWithValue("done");
        ledger.created.add(2);
        ledger.cancelled.add(2);
    }

    private void awaitFutures(TimerTemplate timers) throws Exception {
        long delayNanos = random.nextLong(5 * MILLISECOND);
        long notBeforeNanos = System.nanoTime() + delayNanos;
        ledger.created.add(2);
        CompletableFuture.allOf(
                        timers.after(ofNanos(delayNanos)).thenRun(() -> ledger.fired(notBeforeNanos)),
                        timers.timeout(ofNanos(delayNanos), new CompletableFuture<>())
                                .exceptionally(failure -> {
                                    assertThat(failure).isInstanceOf(WheelTimeoutException.class);
                                    ledger.fired(notBeforeNanos);
                                    return null;
                                }))
                .get(60, SECONDS);
    }

    private void awaitPeriodic(TimerTemplate timers) throws Exception {
        long startNanos = System.nanoTime();
        Duration period = ofNanos(MILLISECOND);
        AtomicInteger runs = new AtomicInteger();
        CompletableFuture<TimerHandle> self = new CompletableFuture<>();
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        ledger.created.add(PERIODIC_RUNS);
        self.complete(timers.scheduleEvery(period, period, () -> {
            ledger.fired(startNanos + runs.incrementAndGet() * MILLISECOND);
            if (runs.get() == PERIODIC_RUNS) {
                done.complete(self.join().cancel());
            }
        }));
        assertThat(done.get(60, SECONDS)).isTrue();
    }

    /** The work takes about as long as its limit, so that return and expiry often meet. */
    private void timedCall(TimerTemplate timers) throws InterruptedException {
        long limitNanos = random.nextLong(1, 4 * MILLISECOND);
        int workMillis = random.nextInt(4);
        long notBeforeNanos = System.nanoTime() + limitNanos;
        ledger.created.increment();
        try {
            timers.run(ofNanos(limitNanos), () -> {
                Deadline.current().orElseThrow().onExpiry(() -> {});
                Thread.sleep(workMillis);
            });
            ledger.cancelled.increment();
        } catch (WheelTimeoutException e) {
            if (e.wasRefused()) {
                // The name was overloaded, and no timer was armed.
                ledger.created.decrement();
            } else {
                ledger.fired(notBeforeNanos);
            }
        }
        assertThat(Thread.interrupted()).as("an interrupt outlived its call").isFalse();
    }

    /** A one-shot timer, with the earliest time at which any arming that may yet run its task is due. */
    private final class Held implements Runnable {

        private final TimerHandle handle;
        private volatile long notBeforeNanos;
        private boolean touched;

        Held(TimerTemplate timers, long delayNanos) {
            notBeforeNanos = System.nanoTime() + delayNanos;
            ledger.created.increment();
            handle = timers.schedule(ofNanos(delayNanos), this);
        }

        @Override
        public void run() {
            ledger.fired(notBeforeNanos);
        }

        void resetOnce(long delayNanos) {
            if (touched) {
                return;
            }
            touched = true;
            long oldNanos = notBeforeNanos;
            long newNanos = System.nanoTime() + delayNanos;
            boolean elapsed = handle.isElapsed();
            notBeforeNanos = newNanos - oldNanos < 0 ? newNanos : oldNanos;
            assertThat(handle.reset(ofNanos(delayNanos))).isTrue();
            ledger.resets.increment();
            if (elapsed) {
                ledger.surelyRevived.increment();
            } else if (oldNanos - System.nanoTime() > 0) {
                ledger.surelyReplaced.increment();
                notBeforeNanos = newNanos;
            }
        }

        void elapse() {
            touched = true;
            notBeforeNanos = System.nanoTime();
            handle.elapse();
        }

        void cancel() {
            if (handle.cancel()) {
                ledger.cancelled.increment();
            }
        }
    }
}
