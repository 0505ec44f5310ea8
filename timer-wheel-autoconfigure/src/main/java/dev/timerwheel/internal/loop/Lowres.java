package dev.timerwheel.internal.loop;

import java.time.Instant;

/** One reading of both clocks, and the tick at which a context stops serving it. */
record Lowres(long nanoTime, Instant systemTime, long dropTick) {}
