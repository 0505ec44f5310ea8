package dev.timerwheel.internal.durable;

import java.time.Duration;

/** Hears of each run of one method on this instance. */
interface RunListener {

    void began(Duration lateness);

    void ended(Duration took, boolean failed);
}
