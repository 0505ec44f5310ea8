package dev.timerwheel.internal.reactor;

import dev.timerwheel.TimerHandle;
import dev.timerwheel.TimerTemplate;
import dev.timerwheel.internal.WheelInternals;
import dev.timerwheel.internal.call.Call;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * The one timer that watches the gaps of a stream, and expires its call when one is too long. Thread-safe. A pause
 * leaves the timer alone, so a firing counts only if the gap is still running.
 */
final class IdleWatch {

    private static final Duration NEVER = ChronoUnit.FOREVER.getDuration();

    private final Call call;
    private final Duration limit;
    private final TimerHandle timer;

    // Guarded by this object's monitor.
    private @Nullable Duration since; // when the present gap began, in the call's own time
    private boolean closed;

    IdleWatch(Call call, Duration limit, TimerTemplate timers) {
        this.call = call;
        this.limit = limit;
        this.timer = WheelInternals.schedule(timers, NEVER, this::fired, call::lostTimer);
    }

    /** Starts a gap, unless one is running. */
    synchronized void resume() {
        if (since == null && !closed) {
            since = call.elapsed();
            timer.reset(limit);
        }
    }

    synchronized void pause() {
        since = null;
    }

    synchronized void close() {
        closed = true;
        timer.cancel();
    }

    private void fired() {
        Duration gap;
        synchronized (this) {
            gap = since == null ? Duration.ZERO : call.elapsed().minus(since);
            // The timer stays pending, since only then does it hear that the wheel has closed.
            if (closed || (gap.compareTo(limit) < 0 && timer.reset(since == null ? NEVER : limit.minus(gap)))) {
                return;
            }
        }
        if (gap.compareTo(limit) >= 0) {
            call.expireIdle(limit, gap);
        } else {
            call.lostTimer(new CancellationException("The timer wheel was closed"));
        }
    }
}
