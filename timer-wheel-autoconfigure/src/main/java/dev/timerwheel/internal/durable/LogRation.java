package dev.timerwheel.internal.durable;

import java.time.Duration;
import java.time.Instant;

/** Lets ten warnings through in each minute. Thread-safe. */
final class LogRation {

    private static final int PER_MINUTE = 10;

    // All guarded by this.
    private Instant minuteBegan = Micros.FIRST;
    private int admitted;
    private long leftOut;

    /** Returns how many warnings were left out before this one, or -1 if this one is to be left out. */
    synchronized long admit(Instant now) {
        if (Duration.between(minuteBegan, now).abs().toMinutes() > 0) {
            minuteBegan = now;
            admitted = 0;
        }
        if (admitted == PER_MINUTE) {
            leftOut++;
            return -1;
        }
        admitted++;
        long before = leftOut;
        leftOut = 0;
        return before;
    }
}
