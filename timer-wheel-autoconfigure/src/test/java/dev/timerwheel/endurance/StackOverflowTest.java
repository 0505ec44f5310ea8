package dev.timerwheel.endurance;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.timerwheel.TimerTemplate;
import dev.timerwheel.TimerWheel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runaway recursion can overflow the stack at any point inside the wheel. Other threads' timers must not notice. */
@Tag("slow")
class StackOverflowTest {

    private static final Duration PATIENCE = ofSeconds(60);

    @Test
    void overflowWhileArmingLeavesTheLoopServingOthers() throws InterruptedException {
        survives(timers -> timers.schedule(ofMillis(1), () -> {}));
    }

    @Test
    void overflowInsideATimedCallLeavesTheLoopServingOthers() throws InterruptedException {
        survives(timers -> timers.call(ofMinutes(1), () -> "done"));
    }

    private static void survives(Consumer<TimerTemplate> use) throws InterruptedException {
        for (int round = 0; round < 20; round++) {
            warmUp(use, 1 + 5 * round * round);
            try (TimerWheel wheel = TimerWheel.builder().loops(1).build()) {
                TimerTemplate timers = new TimerTemplate(wheel);
                if (round % 2 == 0) {
                    timers.schedule(ofHours(1), () -> {});
                    assertThat(timers.after(ofMillis(1))).succeedsWithin(PATIENCE);
                }
                Thread runaway = new Thread(null, () -> atTheStackLimit(() -> use.accept(timers)), "runaway", 256_000);
                runaway.setDaemon(true);
                runaway.start();
                runaway.join(PATIENCE.toMillis());

                assertThat(runaway.isAlive()).isFalse();
                // On another thread, which would hang if the lock had been left held.
                assertThat(CompletableFuture.completedFuture(ofMillis(5)).thenComposeAsync(timers::after))
                        .succeedsWithin(PATIENCE);
            }
        }
    }

    /** Initializes the classes, which no program could do at the limit, and has more of them compiled in each round. */
    private static void warmUp(Consumer<TimerTemplate> use, int times) {
        try (TimerWheel wheel = TimerWheel.builder().build()) {
            TimerTemplate timers = new TimerTemplate(wheel);
            for (int i = 0; i < times; i++) {
                use.accept(timers);
            }
        }
    }

    /** Runs the task with no stack left, and again with one frame more each time, until it fits. */
    @SuppressWarnings("InfiniteRecursion")
    static void atTheStackLimit(Runnable task) {
        try {
            atTheStackLimit(task);
        } catch (StackOverflowError e) {
            task.run();
        }
    }
}
