package dev.timerwheel.endurance;

import static java.time.Duration.ofHours;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimeoutMode;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.BlockingCall;
import dev.timerwheel.internal.call.CallSite;
import dev.timerwheel.internal.call.Policy;
import dev.timerwheel.internal.call.Running;
import dev.timerwheel.internal.wheel.CascadingWheel;
import dev.timerwheel.internal.wheel.Node;
import dev.timerwheel.internal.wheel.Wheel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Running out of heap or stack half way leaves nothing behind. Without a compiler, both run out at the same points. */
@Timeout(300)
@Tag("slow")
class ExhaustionTest {

    @Test
    void cascadeThatRunsOutOfHeapLosesNoTimer(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullHeap.class, logs, "-Xint", "-Xmx64m", "-XX:+UseSerialGC");
    }

    @Test
    void callThatRunsOutOfStackLeavesItsThreadWithoutADeadline(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullStack.class, logs, "-Xint", "-Xss256k");
    }

    @Test
    void callThatRunsOutOfStackAsItEndsLeavesItsThreadWithoutADeadline(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullStackAtTheEnd.class, logs, "-Xint", "-Xss256k");
    }

    @Test
    void thinCallThatCannotBeBuiltAsItEndsLeavesItsThreadWithoutADeadline(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullHeapInACall.class, logs, "-Xint", "-Xmx64m", "-XX:+UseSerialGC");
    }

    @Test
    void sweepThatRunsOutOfHeapLosesNoLimit(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullHeapInASweep.class, logs, "-Xint", "-Xmx64m", "-XX:+UseSerialGC");
    }

    @Test
    void periodicWorkThatCannotBeArmedAgainIsSeenToEnd(@TempDir Path logs) throws Exception {
        ChildJvm.assertSucceeds(FullHeapAfterARun.class, logs, "-Xint", "-Xmx64m", "-XX:+UseSerialGC");
    }

    static final class FullHeapAfterARun {

        private static final Duration PERIOD = ofHours(1);

        private static boolean lastRun;

        public static void main(String[] args) {
            VirtualTime time = new VirtualTime();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
                Queue<Runnable> due = new ArrayDeque<>();
                TimerTemplate timers = new TimerTemplate(wheel).withExecutor(due::add);

                ScheduledExecutorService view = timers.asScheduledExecutorService();
                // Links the failing of a future, which takes memory too.
                new FutureTask<>(due::remove).run();
                Future<?> future = view.scheduleAtFixedRate(FullHeapAfterARun::work, 1, 1, HOURS);
                runUntilTheHeapIsFull(time, due, timers);
                assertThat(future).isDone();
                assertThatExceptionOfType(ExecutionException.class)
                        .isThrownBy(future::get)
                        .withCauseInstanceOf(OutOfMemoryError.class);
                assertThat(wheel.pending()).isZero();

                TimerHandle handle = timers.scheduleEvery(PERIOD, PERIOD, FullHeapAfterARun::work);
                runUntilTheHeapIsFull(time, due, timers);
                assertThat(wheel.pending()).isZero();
                assertThat(handle.isCancelled()).isTrue();
            }
        }

        private static void runUntilTheHeapIsFull(VirtualTime time, Queue<Runnable> due, TimerTemplate timers) {
            // The first run links every step, which takes memory too.
            lastRun = false;
            time.advance(PERIOD);
            due.remove().run();
            lastRun = true;
            time.advance(PERIOD);
            // These take the chunks that the wheel has to spare.
            List<TimerHandle> others = IntStream.range(1, 64)
                    .mapToObj(millis -> timers.schedule(Duration.ofMillis(millis), () -> {}))
                    .toList();
            try {
                due.remove().run();
            } catch (OutOfMemoryError e) {
                // Logging the failure found no room either.
            }
            FullHeap.ballast = null;
            others.forEach(TimerHandle::cancel);
        }

        private static void work() {
            while (lastRun && FullHeap.fillHeap()) {
                // What the JVM frees only at a later collection would leave room.
            }
        }
    }

    static final class FullHeapInACall {

        public static void main(String[] args) {
            try (TimerWheel wheel =
                    TimerWheel.builder().virtualTime(new VirtualTime()).build()) {
                Running call = FullHeapInASweep.thinCallWhoseSweepRanOut(wheel);
                boolean ranOut = false;
                try {
                    call.complete(null);
                } catch (OutOfMemoryError e) {
                    ranOut = true;
                }
                FullHeap.ballast = null;

                assertThat(ranOut).isTrue();
                assertThat(Deadline.current()).isEmpty();
                assertThat(wheel.pending()).isZero();
            }
        }
    }

    static final class FullHeapInASweep {

        public static void main(String[] args) {
            VirtualTime time = new VirtualTime();
            try (TimerWheel wheel = TimerWheel.builder().virtualTime(time).build()) {
                Running call = thinCallWhoseSweepRanOut(wheel);
                FullHeap.ballast = null;

                time.advance(ofHours(1));

                assertThatExceptionOfType(WheelTimeoutException.class).isThrownBy(() -> call.complete(null));
            }
        }

        static Running thinCallWhoseSweepRanOut(TimerWheel wheel) {
            CallSite site = WheelInternals.of(wheel).guard().unnamed();
            Policy policy = Policy.of(ofHours(1), TimeoutMode.INTERRUPT);
            // Links every step, which takes memory too.
            for (int i = 0; i < 2; i++) {
                Running earlier = site.startThin(policy, 0);
                assertThat(WheelInternals.of(wheel).counters(0).pending()).isOne();
                earlier.complete(null);
            }
            Running call = site.startThin(policy, 0);
            while (FullHeap.fillHeap()) {
                // What the JVM frees only at a later collection would leave room.
            }
            try {
                WheelInternals.of(wheel).counters(0);
            } catch (OutOfMemoryError expected) {
                return call;
            }
            FullHeap.ballast = null;
            throw new AssertionError("The sweep found room");
        }
    }

    static final class FullHeap {

        private static Object[] ballast;

        public static void main(String[] args) {
            Wheel wheel = new CascadingWheel();
            List<Node> armed = new ArrayList<>();
            for (int i = 0; i < 20_000; i++) {
                armed.add(new Node() {});
                wheel.add(armed.get(i), 4096 + i / 10, 0);
            }
            List<Node> fired = new ArrayList<>(armed.size());
            ObjLongConsumer<Node> due = (node, tick) -> fired.add(node);
            wheel.drainDue(0, 10, due);

            boolean ranOut = false;
            while (fillHeap()) {
                // What the JVM frees only at a later collection would leave room.
            }
            try {
                wheel.drainDue(8192, Integer.MAX_VALUE, due);
            } catch (OutOfMemoryError e) {
                ranOut = true;
            }
            ballast = null;
            wheel.drainDue(8192, Integer.MAX_VALUE, due);

            assertThat(ranOut).isTrue();
            assertThat(fired).isEqualTo(armed);
            assertThat(wheel.size()).isZero();
        }

        /** Returns whether there was any room. */
        private static boolean fillHeap() {
            Object[] before = ballast;
            for (int length = 4096; length > 0; ) {
                try {
                    Object[] more = new Object[length];
                    more[0] = ballast;
                    ballast = more;
                } catch (OutOfMemoryError e) {
                    length /= 8;
                }
            }
            return ballast != before;
        }
    }

    static final class FullStack {

        public static void main(String[] args) {
            try (TimerWheel wheel = TimerWheel.builder().build()) {
                TimerTemplate timers = new TimerTemplate(wheel);
                Runnable call = () -> timers.run(ofHours(1), () -> {});
                call.run();

                StackOverflowTest.atTheStackLimit(call);

                assertThat(Deadline.current()).isEmpty();
            }
        }
    }

    /**
     * The call begins with stack to spare, and ends with just enough to take it off its thread. Its timer leaves a chunk
     * that then has to be merged, which takes many frames more on any JVM.
     */
    static final class FullStackAtTheEnd {

        /** Calls of {@link #descend}. Unbinding takes about 4 of them, and merging more than 20. */
        private static final int FRAMES_TO_UNBIND = 10;

        private static int attemptsToEnd;

        public static void main(String[] args) {
            try (TimerWheel wheel =
                    TimerWheel.builder().virtualTime(new VirtualTime()).build()) {
                TimerTemplate timers = new TimerTemplate(wheel);
                // Short, so that the call gets its timer at once.
                Duration limit = Duration.ofMillis(10);
                Supplier<TimerHandle> neighbour = () -> timers.schedule(limit, () -> {});
                timers.run(limit.multipliedBy(2), () -> {});
                Stream.generate(neighbour).limit(16).forEach(staying -> {});
                BlockingCall call = WheelInternals.of(wheel)
                        .guard()
                        .unnamed()
                        .startHere(Policy.of(limit, TimeoutMode.INTERRUPT), 0);
                Stream.generate(neighbour).limit(70).toList().subList(0, 69).forEach(TimerHandle::cancel);

                StackOverflowTest.atTheStackLimit(() -> {
                    descend(FRAMES_TO_UNBIND);
                    if (attemptsToEnd++ == 0) {
                        call.complete(null);
                    }
                });

                assertThat(attemptsToEnd)
                        .as("a second attempt follows an overflow")
                        .isEqualTo(2);
                assertThat(Deadline.current()).isEmpty();
            }
        }

        private static void descend(int frames) {
            if (frames > 0) {
                descend(frames - 1);
            }
        }
    }
}
