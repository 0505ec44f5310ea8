package dev.timerwheel.endurance;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.timerwheel.Deadline;
import dev.timerwheel.TimedRun;
import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import dev.timerwheel.VirtualTime;
import dev.timerwheel.internal.wheel.CascadingWheel;
import dev.timerwheel.internal.wheel.Node;
import dev.timerwheel.internal.wheel.Wheel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Running out of heap or stack half way leaves nothing behind. Without a compiler, both run out at the same points. */
@Timeout(300)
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

    /** Ending a call takes more stack than beginning it if its timer leaves a chunk that then has to be merged. */
    static final class FullStackAtTheEnd {

        private static volatile boolean inBody;
        private static volatile boolean mayReturn;
        private static int attemptsAfterTheBody;

        public static void main(String[] args) {
            try (TimerWheel wheel =
                    TimerWheel.builder().virtualTime(new VirtualTime()).build()) {
                TimerTemplate timers = new TimerTemplate(wheel);
                Supplier<TimerHandle> neighbour = () -> timers.schedule(ofHours(1), () -> {});
                TimedRun<RuntimeException> body = () -> {
                    inBody = true;
                    while (!mayReturn) {
                        // There may be no room for a call.
                    }
                };
                timers.run(ofHours(2), () -> {});
                Stream.generate(neighbour).limit(16).forEach(staying -> {});
                CompletableFuture<Void> crowding = CompletableFuture.runAsync(() -> {
                            await().forever().until(() -> inBody);
                            Stream.generate(neighbour)
                                    .limit(70)
                                    .toList()
                                    .subList(0, 69)
                                    .forEach(TimerHandle::cancel);
                        })
                        .whenComplete((done, failure) -> mayReturn = true);

                StackOverflowTest.atTheStackLimit(() -> {
                    if (inBody) {
                        attemptsAfterTheBody++;
                    } else {
                        timers.run(ofHours(1), body);
                    }
                });

                crowding.join();
                assertThat(attemptsAfterTheBody)
                        .as("overflows as the call ended")
                        .isOne();
                assertThat(Deadline.current()).isEmpty();
            }
        }
    }
}
