package dev.timerwheel.internal.loop;

import java.time.Clock;
import java.time.ZoneId;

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
}
