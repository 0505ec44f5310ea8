package dev.timerwheel;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.timerwheel.internal.loop.TimeSource;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * A timer that shares its slot with the one before relies on the wake-up which that one asked for. It must not once that
 * request has lapsed. The clock stands still, so that all timers here do share a slot.
 */
class SlotSharingTest {

    private static final Duration DELAY = ofMillis(20);

    private volatile long nowNanos;

    private volatile Consumer<Thread> starter = Thread::start;

    private final RiggedEngine rig = new RiggedEngine(new StillTime(), thread -> starter.accept(thread));

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void timerFiresAfterARestartThatFoundItsSlotEmpty() {
        armAndCancelSome();
        rig.engine.stop();
        rig.engine.start();

        assertThatTheNextTimerFires();
    }

    @Test
    void timerFiresThoughItsSlotWasLastUsedWhileStopped() {
        rig.engine.stop();
        armAndCancelSome();
        rig.engine.start();

        assertThatTheNextTimerFires();
    }

    @Test
    void timerRestartsALoopWhoseStartOverflowedAfterOthersHadReliedOnIt() {
        starter = loop -> {
            starter = Thread::start;
            armAndCancelSome();
            throw new StackOverflowError();
        };
        assertThatThrownBy(() -> rig.after(DELAY)).isInstanceOf(StackOverflowError.class);

        assertThatTheNextTimerFires();
    }

    private void armAndCancelSome() {
        for (int i = 0; i < 3; i++) {
            rig.schedule(DELAY, () -> {}).cancel();
        }
    }

    private void assertThatTheNextTimerFires() {
        CompletableFuture<Void> next = rig.after(DELAY);

        nowNanos = DELAY.toNanos();

        assertThat(next).succeedsWithin(ofSeconds(30));
    }

    private final class StillTime implements TimeSource {

        @Override
        public long nanoTime() {
            return nowNanos;
        }

        @Override
        public Clock clock() {
            return Clock.systemUTC();
        }
    }
}
