package dev.timerwheel.internal.loop;

import java.time.Clock;
import java.time.ZoneId;
import java.util.function.BooleanSupplier;

/** Where an engine reads the time. */
public interface TimeSource {

    TimeSource SYSTEM = new TimeSource() {
        @Override
        public long nanoTime() {
            return System.nanoTime();
        }

        @Override
        public Clock clock() {
            return Clock.system(ZoneId.systemDefault());
        }
    };

    /** Monotonic time from any origin. It may wrap, so only differences count. */
    long nanoTime();

    /** Wall time, which no deadline depends on. */
    Clock clock();

    /**
     * Takes a step that a timer would also take, for a thread that has seen the time pass. Whoever moves time by hand
     * counts on seeing all its effects, so the step comes between two moves.
     */
    default boolean inTurn(BooleanSupplier step) throws InterruptedException {
        return step.getAsBoolean();
    }
}
