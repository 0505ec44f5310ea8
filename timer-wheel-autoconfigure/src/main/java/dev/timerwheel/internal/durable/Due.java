package dev.timerwheel.internal.durable;

import java.time.Instant;

/** A committed timer that this instance should wake up for. */
record Due(String name, boolean retry, Instant at) {}
