package dev.timerwheel.internal.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A real loop on a clock that moves only when the test moves it, so that the cache is dropped only then. */
class LowresTest implements TimeSource {

    private static final long MILLI = 1_000_000;

    private final AtomicLong nanoTime = new AtomicLong(-7 * MILLI);
    private final Engine engine =
            new Engine(new EngineSettings(1, 10, 1, null, null, Duration.ofMillis(150), this, false, Thread::start));

    @Override
    public long nanoTime() {
        return nanoTime.get();
    }

    @Override
    public Clock clock() {
        return Clock.systemUTC();
    }

    @AfterEach
    void closeEngine() {
        engine.close();
    }

    @Test
    void firstReadFillsBothClocksUntilTheLoopDropsThem() {
        assertThat(engine.lowresNanoTime()).isEqualTo(-7 * MILLI);
        Instant wall = engine.lowresInstant();
        nanoTime.addAndGet(149 * MILLI);

        assertThat(engine.lowresNanoTime()).isEqualTo(-7 * MILLI);
        assertThat(engine.snapshot(0).lowres()).isEqualTo(new ContextSnapshot.LowresCache(150, true, 149L, wall, 149L));

        nanoTime.addAndGet(MILLI);
        await().until(() -> !engine.snapshot(0).lowres().cached());
        assertThat(engine.lowresNanoTime()).isEqualTo(143 * MILLI);
    }

    @Test
    void timeSinceTheLastFillingOutlastsTheReading() {
        assertThat(engine.snapshot(0).lowres().filledAgoMillis()).isNull();
        engine.lowresNanoTime();
        nanoTime.addAndGet(400 * MILLI);
        await().until(() -> !engine.snapshot(0).lowres().cached());

        assertThat(engine.snapshot(0).lowres())
                .isEqualTo(new ContextSnapshot.LowresCache(150, false, null, null, 400L));
        engine.lowresNanoTime();
        assertThat(engine.snapshot(0).lowres().filledAgoMillis()).isZero();
    }

    @Test
    void itsExpiryIsNoTimer() {
        engine.lowresNanoTime();

        ContextSnapshot context = engine.snapshot(0);
        assertThat(context.pending()).isZero();
        assertThat(context.nextExpiry()).isNull();
        assertThat(context.wheels()).flatMap(ContextSnapshot.WheelState::levels).allMatch(level -> level.timers() == 0);
    }

    @Test
    void unreadItLeavesTheLoopAsleepForGood() {
        engine.lowresNanoTime();
        nanoTime.addAndGet(150 * MILLI);

        await().until(() ->
                !engine.snapshot(0).lowres().cached() && engine.loop(0).thread().getState() == Thread.State.WAITING);
    }

    @Test
    void deadlineNeverComesFromAStaleCache() {
        engine.lowresNanoTime();
        nanoTime.addAndGet(100 * MILLI);

        new Timer(engine.route(false, Runnable::run).lane(), () -> {}) {
            {
                arm(nowNanos(), 20 * MILLI);
            }
        };

        assertThat(engine.snapshot(0).nextExpiry().inMillis()).isEqualTo(20);
    }

    @Test
    void stopClearsItAndReadsThenGoToTheClock() {
        engine.lowresNanoTime();
        engine.stop();

        assertThat(engine.snapshot(0).lowres().cached()).isFalse();
        assertThat(engine.lowresNanoTime()).isEqualTo(nanoTime.get());
        nanoTime.incrementAndGet();
        assertThat(engine.lowresNanoTime()).isEqualTo(nanoTime.get());
        assertThat(engine.loop(0).thread()).isNull();
    }

    @Test
    void cacheOfARestartedLoopExpiresAgain() {
        engine.lowresNanoTime();
        engine.stop();
        engine.start();

        engine.lowresNanoTime();
        assertThat(engine.snapshot(0).lowres().cached()).isTrue();
        nanoTime.addAndGet(150 * MILLI);

        await().until(() -> engine.lowresNanoTime() == nanoTime.get());
    }

    @Test
    void readingNeverGoesBackOnOneThreadWhileOthersRefillAndRestart() throws InterruptedException {
        Thread other = new Thread(() -> {
            for (int i = 0; i < 200; i++) {
                engine.stop();
                nanoTime.incrementAndGet();
                engine.start();
                engine.lowresNanoTime();
                nanoTime.incrementAndGet();
            }
        });
        other.start();

        long previous = Long.MIN_VALUE;
        while (other.isAlive()) {
            long reading = engine.lowresNanoTime();
            assertThat(reading).isGreaterThanOrEqualTo(previous);
            previous = reading;
        }
        other.join();
    }
}
