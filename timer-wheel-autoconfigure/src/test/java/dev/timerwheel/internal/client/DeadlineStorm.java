package dev.timerwheel.internal.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Thousands of calls of one client whose deadlines fall at random moments, beside a caller with no limit, who must not
 * notice. The seed fixes the calls and their shares of the time that a call takes: {@code -Dstorm.seed=2}.
 */
final class DeadlineStorm {

    /** More than a client's share of the helper threads, and than a name's share of those that run hooks. */
    static final int THREADS = 80;

    private static final long SEED = Long.getLong("storm.seed", 1);
    private static final int CALLS_OF_A_ROUND = Integer.getInteger("storm.calls", 1_040);
    private static final long LONGEST_LIMIT_NANOS = Duration.ofMillis(200).toNanos();
    private static final Duration LONGEST_ROUND = Duration.ofSeconds(50);

    private final TimerTemplate timers;
    private final TimedRun<?> quickCall;
    private final TimedRun<?> hangingCall;
    private final SplittableRandom seeds = new SplittableRandom(SEED);
    private final Queue<Throwable> faults = new ConcurrentLinkedQueue<>();
    private final AtomicInteger answered = new AtomicInteger();
    private final AtomicInteger timedOut = new AtomicInteger();

    DeadlineStorm(TimerTemplate timers, TimedRun<?> quickCall, TimedRun<?> hangingCall) {
        this.timers = timers;
        this.quickCall = quickCall;
        this.hangingCall = hangingCall;
    }

    /** In a crowd most deadlines fall in the wait for the pool, so a first round has only as many threads as it serves. */
    void run(int poolSize) throws InterruptedException {
        round(poolSize);
        round(THREADS);
        if (!faults.isEmpty()) {
            throw new AssertionError(faults.size() + " calls went wrong with the seed " + SEED, faults.peek());
        }
        assertThat(answered).as("calls that were answered").hasPositiveValue();
        assertThat(timedOut).as("quick calls that timed out").hasPositiveValue();
    }

    /** Returns the stacks of the wheel's threads that are still stopping a client, or waiting for one. */
    static List<String> threadsStillAtWork() {
        return Thread.getAllStackTraces().entrySet().stream()
                .filter(thread -> thread.getKey().getName().startsWith("timer-wheel-"))
                .map(thread -> Arrays.toString(thread.getValue()))
                .filter(stack -> stack.contains("internal.call.Quota"))
                .toList();
    }

    private void round(int threads) throws InterruptedException {
        List<Caller> kinds = Caller.all();
        AtomicBoolean over = new AtomicBoolean();
        Thread bystander = kinds.get(0).start(() -> standBy(over));
        try {
            List<Thread> callers = new ArrayList<>();
            for (int i = 0; i < threads; i++) {
                Caller caller = kinds.get(i % kinds.size());
                SplittableRandom random = seeds.split();
                callers.add(caller.start(() -> call(caller, random, CALLS_OF_A_ROUND / threads)));
            }
            long endNanos = System.nanoTime() + LONGEST_ROUND.toNanos();
            for (Thread caller : callers) {
                join(caller, Duration.ofNanos(endNanos - System.nanoTime()));
            }
        } finally {
            over.set(true);
        }
        join(bystander, Caller.PATIENCE);
    }

    /** The limits follow what a call takes, so that on any machine about half of them pass before the answer is in. */
    private void call(Caller caller, SplittableRandom random, int calls) {
        TimerTemplate limited = timers.withMode(caller.mode());
        double typicalNanos = 5e6;
        for (int i = 0; i < calls; i++) {
            boolean hangs = random.nextInt(10) == 0;
            Duration limit = Duration.ofNanos(1 + (long) (typicalNanos * random.nextDouble(2)));
            TimedRun<?> work = hangs ? hangingCall : quickCall;
            Throwable thrown = catchThrowable(() -> limited.run(limit, work));
            if (Thread.interrupted()) {
                faults.add(new AssertionError("The caller was left interrupted", thrown));
            }
            if (thrown != null && !(thrown instanceof WheelTimeoutException)) {
                faults.add(thrown);
            } else if (thrown != null && thrown.getCause() instanceof AssertionError wrongAnswer) {
                faults.add(wrongAnswer);
            } else if (!hangs) {
                (thrown == null ? answered : timedOut).incrementAndGet();
                typicalNanos = Math.min(typicalNanos * (thrown == null ? 0.8 : 1.25), LONGEST_LIMIT_NANOS / 2.0);
            }
        }
    }

    private void standBy(AtomicBoolean over) {
        while (!over.get()) {
            Throwable thrown = catchThrowable(quickCall::run);
            if (thrown != null) {
                faults.add(new AssertionError("A call with no limit failed", thrown));
            }
            timers.after(Duration.ofMillis(5)).join();
        }
    }

    private static void join(Thread thread, Duration patience) throws InterruptedException {
        thread.join(Math.max(1, patience.toMillis()));
        if (thread.isAlive()) {
            AssertionError stuck = new AssertionError("A caller is still here, with the seed " + SEED);
            stuck.setStackTrace(thread.getStackTrace());
            throw stuck;
        }
    }
}
