package dev.timerwheel;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import dev.timerwheel.internal.loop.Timer;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class IdleTimeoutsTest {

    private static final Duration IDLE = ofSeconds(30);

    private final VirtualTime time = new VirtualTime();
    private final TimerWheel wheel = TimerWheel.builder().virtualTime(time).build();
    private final TimerTemplate timers = new TimerTemplate(wheel);
    private final List<String> reported = new ArrayList<>();
    private final IdleTimeouts<String> idle = timers.idleTimeouts(IDLE, reported::add);

    /** Its reports wait in {@link #queue}, in the gap between a timer's firing and its callback. */
    private final List<Runnable> queue = new ArrayList<>();

    private final IdleTimeouts<String> queued = timers.withExecutor(queue::add).idleTimeouts(IDLE, reported::add);

    @AfterEach
    void close() {
        wheel.close();
    }

    @Test
    void aSilentKeyIsReportedOnceAndForgotten() {
        idle.touch("a");
        time.advance(IDLE.minusMillis(1));
        assertThat(reported).isEmpty();
        assertThat(idle.size()).isOne();

        time.advance(ofMillis(1));
        assertThat(reported).containsExactly("a");
        assertThat(idle.size()).isZero();
        assertThat(wheel.pending()).isZero();
    }

    @Test
    void touchingAnEqualKeyStartsItsPeriodAgain() {
        idle.touch("a");
        idle.touch("b");
        time.advance(ofSeconds(20));
        idle.touch("A".toLowerCase(Locale.ROOT));
        time.advance(IDLE.minusMillis(1));
        assertThat(reported).containsExactly("b");
        time.advance(ofMillis(1));
        assertThat(reported).containsExactly("b", "a");
    }

    @Test
    void aTouchThatReadTheClockFirstButLandsLastShortensNothing() {
        class Key extends Timer {
            Key() {
                super(wheel.engine.route(false, Runnable::run).lane(), () -> reported.add("a"));
                arm(0, IDLE.toNanos());
            }

            boolean touchAsOf(Duration reading) {
                return extend(reading.toNanos(), IDLE.toNanos());
            }
        }
        Key key = new Key();
        time.advance(ofSeconds(10));
        assertThat(key.touchAsOf(ofSeconds(10))).isTrue();
        assertThat(key.touchAsOf(ofSeconds(5))).isTrue();

        time.advance(IDLE.minusMillis(1));
        assertThat(reported).isEmpty();
        time.advance(ofMillis(1));
        assertThat(reported).containsExactly("a");
        assertThat(key.touchAsOf(ofSeconds(40))).isFalse();
    }

    @Test
    void theKeyIsForgottenBeforeItIsReportedAndMayBeTouchedFromThere() {
        AtomicReference<IdleTimeouts<String>> self = new AtomicReference<>();
        List<Integer> sizes = new ArrayList<>();
        self.set(timers.idleTimeouts(IDLE, key -> {
            sizes.add(self.get().size());
            self.get().touch(key);
            throw new IllegalStateException("and it may throw");
        }));
        self.get().touch("a");
        time.advance(IDLE.multipliedBy(2));
        assertThat(sizes).containsExactly(0, 0);
    }

    @Test
    void aRemovedKeyIsNotReported() {
        idle.touch("a");
        assertThat(idle.remove("a")).isTrue();
        assertThat(idle.remove("a")).isFalse();
        assertThat(wheel.pending()).isZero();
        time.advance(ofHours(1));
        assertThat(reported).isEmpty();
    }

    @Test
    void aTouchOrRemovalBetweenFiringAndCallbackPreventsTheReport() {
        queued.touch("touched");
        queued.touch("removed");
        time.advance(IDLE);
        queued.touch("touched");
        assertThat(queued.remove("removed")).isTrue();
        runQueue();
        assertThat(reported).isEmpty();

        time.advance(IDLE);
        runQueue();
        assertThat(reported).containsExactly("touched");
    }

    @Test
    void twoWaitingCallbacksOfOneKeyReportItOnce() {
        queued.touch("a");
        time.advance(IDLE);
        queued.touch("a");
        time.advance(IDLE);
        assertThat(queue).hasSize(2);
        runQueue();
        assertThat(reported).containsExactly("a");
    }

    @Test
    void aFullWheelRefusesOnlyNewKeys() {
        try (TimerWheel small =
                TimerWheel.builder().virtualTime(time).maxPendingPerLoop(1).build()) {
            IdleTimeouts<String> keys =
                    new TimerTemplate(small).withExecutor(queue::add).idleTimeouts(IDLE, reported::add);
            keys.touch("known");
            keys.touch("known");
            time.advance(IDLE);
            keys.touch("known");

            assertThatThrownBy(() -> keys.touch("new"))
                    .isInstanceOf(RejectedExecutionException.class)
                    .hasMessageContaining("max-pending-per-loop");
            assertThat(keys.size()).isOne();
            assertThat(small.pending()).isOne();
        }
    }

    @Test
    void aReportThatTheExecutorRefusesIsTriedAgain() {
        AtomicBoolean refuse = new AtomicBoolean(true);
        timers.withExecutor(task -> {
                    if (refuse.getAndSet(false)) {
                        throw new RejectedExecutionException();
                    }
                    task.run();
                })
                .<String>idleTimeouts(IDLE, reported::add)
                .touch("a");
        time.advance(IDLE.multipliedBy(5));
        assertThat(refuse).isFalse();
        assertThat(reported).containsExactly("a");
    }

    @Test
    void closingForgetsEveryKeyAndRefusesMore() {
        queued.touch("fired");
        time.advance(IDLE);
        queued.touch("pending");
        queued.close();
        runQueue();

        assertThat(reported).isEmpty();
        assertThat(queued.size()).isZero();
        assertThat(wheel.pending()).isZero();
        assertThatThrownBy(() -> queued.touch("pending")).isInstanceOf(RejectedExecutionException.class);
    }

    @Test
    void closingTheWheelForgetsEveryKeyAndRefusesMore() {
        idle.touch("a");
        wheel.close();
        assertThat(idle.size()).isZero();
        assertThatThrownBy(() -> idle.touch("a")).isInstanceOf(RejectedExecutionException.class);
        assertThat(reported).isEmpty();
    }

    @Test
    void foreverIsNever() {
        for (Precision precision : Precision.values()) {
            IdleTimeouts<String> keys =
                    timers.withPrecision(precision).idleTimeouts(ChronoUnit.FOREVER.getDuration(), reported::add);
            keys.touch("a");
            time.advance(ofDays(365));
            keys.touch("a");
            assertThat(keys.size()).isOne();
        }
        assertThat(reported).isEmpty();
    }

    @Test
    void aReportInheritsNoDeadline() {
        List<Optional<Deadline>> seen = new ArrayList<>();
        timers.run(ofHours(1), () -> {
            timers.idleTimeouts(IDLE, key -> seen.add(Deadline.current())).touch("a");
            time.advance(IDLE);
        });
        assertThat(seen).containsExactly(Optional.empty());
    }

    @Test
    void badArgumentsAreNamed() {
        assertThatNullPointerException().isThrownBy(() -> idle.touch(null)).withMessage("key");
        assertThatNullPointerException()
                .isThrownBy(() -> timers.idleTimeouts(IDLE, null))
                .withMessage("onIdle");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> timers.idleTimeouts(Duration.ZERO, key -> {}))
                .withMessageContaining("idle must be positive");
    }

    @Test
    void aMillionKeysAreTouchedWithoutAllocationAndEachReportedOnceInTime() {
        int count = 1_000_000;
        Integer[] keys = IntStream.range(0, count).boxed().toArray(Integer[]::new);
        BitSet seen = new BitSet(count);
        AtomicInteger reports = new AtomicInteger();
        IdleTimeouts<Integer> sessions = timers.withPrecision(Precision.COARSE).idleTimeouts(IDLE, key -> {
            seen.set(key);
            reports.incrementAndGet();
        });
        for (Integer key : keys) {
            sessions.touch(key);
        }
        sessions.touch(keys[0]);
        assertThat(sessions.size()).isEqualTo(count);

        time.advance(ofSeconds(20));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < count; i += 2) {
            sessions.touch(keys[i]);
        }
        long allocated = threads.getCurrentThreadAllocatedBytes() - before;
        // An object for each touch would be megabytes. This leaves room for the JVM to link a call site.
        assertThat(allocated).isLessThan(50_000);

        time.advance(IDLE.minusMillis(1));
        assertThat(reports).hasValue(count / 2);
        assertThat(seen.stream().allMatch(key -> key % 2 == 1)).isTrue();

        time.advance(ofMillis(1 + 16 + IDLE.toMillis() * 13 / 100));
        assertThat(reports).hasValue(count);
        assertThat(seen.cardinality()).isEqualTo(count);
        assertThat(sessions.size()).isZero();
    }

    @Test
    void noTouchIsLostWhenThreadsRaceTheExpiry() throws InterruptedException {
        int count = 200;
        long idleNanos = 1_000_000;
        long origin = System.nanoTime();
        AtomicLongArray lastTouch = new AtomicLongArray(count);
        AtomicLongArray lastReport = new AtomicLongArray(count);
        try (TimerWheel real = TimerWheel.builder().loops(2).build()) {
            IdleTimeouts<Integer> keys = new TimerTemplate(real)
                    .idleTimeouts(
                            Duration.ofNanos(idleNanos),
                            key -> lastReport.accumulateAndGet(key, System.nanoTime() - origin, Math::max));
            for (int round = 0; round < 40; round++) {
                List<Thread> touchers = new ArrayList<>();
                for (int i = 0; i < 2; i++) {
                    Random random = new Random(round * 2L + i);
                    touchers.add(new Thread(() -> {
                        for (int touch = 0; touch < 3 * count; touch++) {
                            int key = touch % count;
                            lastTouch.accumulateAndGet(key, System.nanoTime() - origin, Math::max);
                            keys.touch(key);
                            if (key == count - 1) {
                                LockSupport.parkNanos(idleNanos + random.nextInt(1_000_000));
                            }
                        }
                    }));
                }
                touchers.forEach(Thread::start);
                for (Thread toucher : touchers) {
                    toucher.join();
                }
                // A lost touch would leave its key without a report that is a whole period later.
                await().pollInterval(ofMillis(2))
                        .atMost(ofSeconds(30))
                        .until(() -> IntStream.range(0, count)
                                .allMatch(key -> lastReport.get(key) - lastTouch.get(key) >= idleNanos));
            }
            await().until(() -> keys.size() == 0 && real.pending() == 0);
        }
    }

    private void runQueue() {
        queue.forEach(Runnable::run);
        queue.clear();
    }
}
