package dev.timerwheel.races;

import static java.time.Duration.ofMillis;

import dev.timerwheel.WheelTimeoutException;
import dev.timerwheel.internal.WheelInternals;
import java.util.concurrent.CompletableFuture;

/** A timed call on this thread, whose limit another thread runs out at any moment after the call has begun. */
final class ExpiringCall {

    final Race race = new Race();

    /** Runs the body, and returns once the call and its expiry are both over. Leaves the interrupt flag as they did. */
    boolean timesOut(Runnable body) {
        return timesOut(body, () -> {});
    }

    /** The same, with something to do as soon as the call is over. */
    boolean timesOut(Runnable body, Runnable afterCall) {
        CompletableFuture<Boolean> advanced = new CompletableFuture<>();
        Thread loop = new Thread(() -> {
            try {
                race.time.advance(ofMillis(1));
                advanced.complete(true);
            } catch (Throwable e) {
                advanced.completeExceptionally(e);
            }
        });
        try {
            race.timers.run(ofMillis(1), () -> {
                loop.start();
                body.run();
            });
            return false;
        } catch (WheelTimeoutException e) {
            return true;
        } finally {
            afterCall.run();
            // Unlike Thread.join, this waits through an interrupt and keeps it.
            advanced.join();
        }
    }

    boolean timerFired() {
        return WheelInternals.of(race.wheel).counters(0).fired() > 0;
    }
}
