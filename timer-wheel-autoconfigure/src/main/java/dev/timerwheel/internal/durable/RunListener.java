package dev.timerwheel.internal.durable;

import java.time.Duration;

/** Hears of each run on this instance. */
interface RunListener {

    void began(String name, Duration lateness);

    void ended(String name, Duration took, boolean failed);
}
