package dev.timerwheel.aspect;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.WheelInternals;
import dev.timerwheel.internal.guard.Call;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The one timer that watches the gaps of a stream, and expires its call when one is too long. Thread-safe. A pause
 * leaves the timer alone, so a firing counts only if the gap is still running.
 */
final class IdleWatch {

    private final Call call;
    private final Duration limit;
    private final TimerHandle timer;

    /** When the present gap began, in the call's own time, or null between gaps. */
    private volatile @Nullable Duration since;

    IdleWatch(Call call, Duration limit, TimerTemplate timers, Consumer<Throwable> dropped) {
        this.call = call;
        this.limit = limit;
        this.timer = WheelInternals.schedule(timers, ChronoUnit.FOREVER.getDuration(), this::fired, dropped);
    }

    /** Starts a gap, unless one is running. */
    synchronized void resume() {
        if (since == null) {
            since = call.elapsed();
            timer.reset(limit);
        }
    }

    synchronized void pause() {
        since = null;
    }

    void close() {
        pause();
        timer.cancel();
    }

    private void fired() {
        Duration began = since;
        Duration gap = began == null ? Duration.ZERO : call.elapsed().minus(began);
        if (gap.compareTo(limit) >= 0) {
            call.expireIdle(limit, gap);
        }
    }
}
